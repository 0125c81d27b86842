"""`select`: what each kind of change selects, and why."""

import json
import shutil

import pytest

from ci_runner.repo.repository import Repository
from ci_runner.repo.selection.selector import select
from ci_runner.repo.vendor_build.kernel_table import KERNEL_TABLE

A, B, C, USER, TOP = "math/a", "math/b", "norm/c", "norm/user", "norm/top"
ALL = {A, B, C, USER, TOP}
KERNEL = "math/a/op_kernel/a.cpp"


@pytest.fixture
def repo(ops):
    """`b` includes a header of `a`. `user` and `top` depend on each other, and `user` on `c` and on shared code."""
    ops.add(A, kernel='#include "a.h"', tiling='#include "op_host/split.h"')
    ops.add(B, ["ascend950"], kernel='#include "../a/a.h"')
    ops.add(C, kernel='#include "../common/tile.h"')
    ops.add(USER, cmake="DEPENDENCIES c top norm.common")
    ops.add(TOP, cmake="DEPENDENCIES user")
    ops.write("math/a/op_kernel/a.h", '#include "../inc/io.h"\nint a = 1; // one\n#define F(x) "// s"\n')
    ops.write("math/a/op_api/aclnn_a.cpp", '#include "op_api/check.h"\n')
    ops.write("common/src/op_host/split.cpp", '#include "op_host/split.h"\n')
    for header in ("inc/op_kernel/io.h", "inc/op_host/split.h", "inc/op_api/check.h", "inc/op_host/unused.h"):
        ops.write(f"common/{header}", "int shared;\n")
    ops.write("norm/common/op_kernel/tile.h", "int tile;\n")
    ops.write("norm/common/op_host/norm_tiling.cpp", "int shared;\n")
    ops.write("build.sh", "make\n")
    ops.commit()
    return ops


def on_cpu(repo):
    affected = select(Repository(repo.root), "HEAD", "cpu").affected
    return {it.operator.path: "edited" if it.edited else "reached" if it.exercised else "idle" for it in affected}


@pytest.mark.parametrize(
    ("path", "selected"),
    [
        (KERNEL, {A}),
        ("math/a/tests/st/cases.csv", {A}),
        ("math/a/examples/sample.cpp", {A}),
        ("math/a/op_kernel/arch35/new.h", {A}),
        ("math/a/op_kernel/a.h", {A, B}),
        ("common/inc/op_kernel/io.h", {A, B}),
        ("common/inc/op_host/split.h", {A}),
        ("common/inc/op_host/unused.h", set()),
        ("norm/c/op_kernel/c.cpp", {C, USER, TOP}),
        ("norm/c/tests/st/cases.csv", {C}),
        ("norm/top/op_kernel/top.cpp", {USER, TOP}),
        ("norm/common/op_kernel/tile.h", {C, USER, TOP}),
        ("norm/common/op_host/norm_tiling.cpp", {USER, TOP}),
        ("math/CMakeLists.txt", {A, B}),
        *((path, ALL) for path in ("build.sh", "CMakeLists.txt", "cmake/func.cmake", "scripts/gen.py", "tests/ut/x.h")),
        ("common/src/op_host/split.cpp", ALL),
        ("common/src/framework/plugin.cpp", set()),
        *((path, set()) for path in ("README.md", "math/a/README.md", "math/a/docs/x.txt", "math/a/figure.PNG")),
        *((path, set()) for path in ("docs/sample.cpp", "scripts/README.md", ".github/ci.yml", "LICENSE", "OAT.xml")),
    ],
)
def test_a_change_selects_what_it_affects_and_no_more(repo, path, selected):
    repo.edit(path)
    assert set(repo.selected()) == selected


def test_each_operator_carries_its_chain_of_reasons(repo):
    repo.edit("common/inc/op_kernel/io.h")
    repo.edit("norm/c/op_kernel/c.cpp")
    selected = repo.selected()
    assert selected[B] == ["common/inc/op_kernel/io.h -> math/a/op_kernel/a.h -> math/b/op_kernel/b.cpp"]
    assert selected[TOP] == [
        "norm/c/op_kernel/c.cpp -> norm/user (depends on norm/c) -> norm/top (depends on norm/user)"
    ]
    assert f"  {selected[B][0]}\n" in repo.run("select", "--base", "HEAD").stdout


@pytest.mark.parametrize("file", ["CMakeLists.txt", "op_host/CMakeLists.txt", "op_kernel/CMakeLists.txt"])
@pytest.mark.parametrize(
    "command", ["ADD_DEPENDENT_OPS(c)", "set(ASCEND_OP_NAME ${ASCEND_OP_NAME} c PARENT_SCOPE)", "set(b_depends norm/c)"]
)
def test_each_way_to_declare_a_dependency_selects_the_dependent(repo, file, command):
    repo.write(f"math/b/{file}", command)
    repo.commit()
    repo.edit("norm/c/op_kernel/c.cpp")
    assert on_cpu(repo)[B] == "reached"


@pytest.mark.parametrize("cell", ["('../../../../data/y.npy',)", "../../../../data/y.npy"])
def test_a_shared_data_file_selects_the_rows_that_name_it(repo, cell):
    repo.write("math/a/tests/st/cases.csv", f'testcase_name,manual_golden_binaries\nfirst,"{cell}"\n')
    repo.commit()
    repo.edit("data/y.npy")
    repo.edit("data/my.npy")
    assert repo.selected() == {A: ["data/y.npy -> math/a/tests/st/cases.csv"]}


def test_the_soc_filters_after_selection(repo):
    repo.edit("math/a/op_kernel/a.h")
    assert set(repo.selected("--soc", "ascend950")) == {B}


@pytest.mark.parametrize(
    ("old", "new", "is_code"),
    [
        ("// one", "/* uno\n */ // eins", False),
        ("int a = 1;", "int\n\ta=1 ;", False),
        ("\n", "\r\n", False),
        ("#define F(x) ", "#  define F( x ) \\\n  ", False),
        ("int a", "inta", True),
        ('"// s"', '"// t"', True),
        ('"// s"', '"//  s"', True),
        ("F(x)", "F (x)", True),
        ("F(x) ", "F(x)\n", True),
        ("// one", "// one \\", True),
        ("// one", "// one \\ ", True),
        ("// one", "// one \\ two", False),
        ("#include", "// #include", True),
    ],
)
def test_comments_and_layout_are_not_code(repo, old, new, is_code):
    repo.replace("math/a/op_kernel/a.h", old, new)
    assert set(repo.selected()) == ({A, B} if is_code else set())


def test_comments_and_layout_in_cmake_are_not_code(repo):
    repo.replace("math/a/CMakeLists.txt", " ACLNNTYPE", " # the type\n  #[[ of\n the API ]] ACLNNTYPE")
    assert repo.selected() == {}
    repo.append("math/a/CMakeLists.txt", 'set(X "# no comment")')
    assert set(repo.selected()) == {A}


@pytest.mark.parametrize("new_name", [None, "common/inc/op_kernel/renamed.h"])
def test_a_deleted_or_renamed_header_selects_those_that_included_it(repo, new_name):
    repo.git(*(["mv", "common/inc/op_kernel/io.h", new_name] if new_name else ["rm", "common/inc/op_kernel/io.h"]))
    assert set(repo.selected()) == {A, B}


def test_a_file_that_moves_selects_both_its_owners(repo):
    repo.git("mv", "math/a/op_api", "norm/top/op_api")
    assert set(repo.selected()) == {A, TOP, USER}


def test_a_deleted_operator_is_reported_and_selects_those_that_needed_it(repo):
    shutil.rmtree(repo.root / A)
    shutil.rmtree(repo.root / C)
    assert set(repo.selected()) == {B, USER, TOP}
    assert repo.selection()["unregistered"] == [{"path": it, "socs": ["ascend910b"], "deleted": True} for it in (A, C)]


def test_an_operator_that_leaves_a_soc_is_reported_for_that_soc(repo):
    repo.replace("math/a/op_host/a_def.cpp", "ascend910b", "ascend950")
    selection = repo.selection("--soc", "ascend910b")
    assert selection["operators"] == []
    assert selection["unregistered"] == [{"path": A, "socs": ["ascend910b"], "deleted": False}]


def test_an_operator_that_loses_its_definition_is_edited(repo):
    repo.replace("math/b/op_host/b_def.cpp", "OP_ADD", "// OP_ADD")
    assert on_cpu(repo) == {B: "edited"}


def test_a_kernel_source_that_no_operator_can_run_is_an_orphan(repo):
    repo.write("kernels/loose.cpp", "__global__ __aicore__ void loose() {}")
    repo.write("kernels/host.cpp", "int host; // calls __aicore__ code")
    repo.write("math/library/op_kernel/used.h", "")
    repo.write("math/library/op_kernel/unused.h", "")
    repo.append(KERNEL, '#include "../library/used.h"')
    assert repo.selection()["orphans"] == ["kernels/loose.cpp", "math/library/op_kernel/unused.h"]
    assert on_cpu(repo) == {A: "edited", "math/library": "idle"}


def test_a_python_helper_selects_the_goldens_that_import_it(repo):
    repo.write("norm/common/tests/st/rounding.py", "")
    repo.write("norm/common/tests/st/reference.py", "from rounding import (\n  up,\n)")
    repo.write("norm/c/tests/assets/golden.py", "sys.path.append(shared)\nimport os, reference as ref")
    repo.write("math/a/tests/assets/golden.py", "import reference")
    repo.write("math/a/tests/assets/reference.py", "")
    repo.write("math/b/tests/assets/golden.py", 'load(root / "a" / "tests/assets/golden.py")')
    repo.write("norm/top/tests/assets/golden.py", '"""golden.py"""\n# import rounding')
    repo.commit()
    repo.edit("norm/common/tests/st/rounding.py")
    assert set(repo.selected()) == {C}
    repo.commit()
    repo.edit("math/a/tests/assets/golden.py")
    assert on_cpu(repo) == {A: "edited", B: "reached"}


def test_an_included_file_may_have_any_suffix_and_lie_anywhere(repo):
    repo.append(KERNEL, '#include "table.def"')
    repo.write("math/a/op_kernel/table.def", '#include "vendor/lib.h"')
    repo.write("libs/x/include/vendor/lib.h", "")
    repo.commit()
    repo.edit("libs/x/include/vendor/lib.h")
    assert set(repo.selected()) == {A}


@pytest.mark.parametrize("path", ["a_tiling.cpp", "more_tiling.cpp", "private.h"])
def test_host_code_selects_the_includers_of_the_header_that_it_implements(repo, path):
    repo.write("math/a/op_host/a_tiling.h", "")
    repo.write("math/a/op_host/private.h", "")
    repo.write("math/a/op_host/more_tiling.cpp", '#include "a_tiling.h"')
    repo.append("math/a/op_host/a_tiling.cpp", '#include "a_tiling.h"\n#include "private.h"')
    repo.append("math/b/op_host/b_tiling.cpp", '#include "math/a/op_host/a_tiling.h"')
    repo.commit()
    repo.edit(f"math/a/op_host/{path}")
    assert set(repo.selected()) == {A, B}


def test_a_row_of_the_kernel_table_selects_its_operator_alone(repo):
    repo.write(KERNEL_TABLE, json.dumps([{"name": "A", "auto_sync": True}, {"name": "B", "auto_sync": True}]))
    repo.commit()
    repo.write(
        KERNEL_TABLE, json.dumps([{"auto_sync": True, "name": "B"}, {"name": "A", "auto_sync": False}], indent=1)
    )
    assert on_cpu(repo) == {A: "reached"}
    repo.write(KERNEL_TABLE, "[{")
    assert set(repo.selected()) == ALL


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("math/a/op_kernel/a.h", {A: "edited", B: "reached"}),
        ("math/a/tests/assets/golden.py", {A: "edited"}),
        ("math/a/tests/assets/photo.png", {A: "edited"}),
        ("math/a/CMakeLists.txt", {A: "edited"}),
        ("math/a/op_api/aclnn_a.cpp", {A: "idle"}),
        ("math/a/tests/ut/test_a.cpp", {A: "idle"}),
        ("common/inc/op_api/check.h", {A: "idle"}),
        ("norm/c/op_graph/c_proto.h", dict.fromkeys((C, USER, TOP), "idle")),
        ("build.sh", dict.fromkeys(ALL, "idle")),
        ("common/src/op_host/split.cpp", dict.fromkeys(ALL, "idle") | {A: "reached"}),
    ],
)
def test_the_cpu_back_end_is_exercised_by_what_it_reads(repo, path, expected):
    repo.edit(path)
    assert on_cpu(repo) == expected


@pytest.mark.parametrize(
    ("header", "source"),
    [
        ("common/inc/op_host/count.h", "common/src/deep/sizes.cpp"),
        ("norm/common/op_host/count.h", "norm/common/op_host/sizes.cpp"),
        ("norm/c/op_host/count.h", "norm/c/op_host/arch22/sizes.cpp"),
        ("math/b/op_api/count.h", "math/b/op_api/sizes.cpp"),
    ],
)
@pytest.mark.parametrize(
    ("declaration", "definition"),
    [
        ("long Count(long n);", "long Count(long n)\n{\n    return n;\n}"),
        ("struct Counter { Counter(); };", "Counter::Counter() = default;"),
        ("extern const int LIMITS[];", "const int LIMITS[] = {1};"),
    ],
)
def test_what_is_linked_by_symbol_selects_its_callers(repo, header, source, declaration, definition):
    """The source neither includes its header nor is named after it."""
    repo.write(header, declaration)
    repo.write("common/inc/op_host/inner.h", "")
    repo.write(source, f'#include "op_host/split.h"\n#include "op_host/inner.h"\n{definition}\n')
    repo.append("math/b/op_host/b_tiling.cpp", f'#include "../../../{header}"')
    repo.commit()
    for changed in (source, "common/inc/op_host/inner.h"):
        repo.edit(changed)
        assert on_cpu(repo).get(B) in ("edited", "reached")
        repo.commit()
    (repo.root / source).unlink()
    assert on_cpu(repo).get(B) in ("edited", "reached")


def test_a_shared_source_reaches_the_callers_of_its_callers_and_no_others(repo):
    repo.write("common/inc/op_host/count.h", "long Count();")
    repo.write("common/src/outer.cpp", "long Inner();\nlong Count() { return Inner(); }")
    repo.write("common/src/inner.cpp", "long Inner() { return 1; }")
    repo.append("math/b/op_host/b_tiling.cpp", '#include "op_host/count.h"')
    repo.commit()
    repo.edit("common/src/inner.cpp")
    assert on_cpu(repo) == dict.fromkeys(ALL, "idle") | {B: "reached"}


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("math/a/tests/ut/golden.py", "__input__ = {}", "edited"),
        ("math/a/tests/ut/rows.csv", "testcase_name,input_shapes", "edited"),
        ("math/a/tests/ut/timings.csv", "kernel,microseconds", "idle"),
        ("math/a/tests/assets/table.json", "{}", "edited"),
        ("math/a/tests/st/other_tool.json", "{}", "idle"),
        ("data/table.json", "{}", "reached"),
    ],
)
def test_what_cases_and_goldens_come_from_is_read_wherever_it_lies(repo, path, text, expected):
    repo.write("math/a/tests/assets/golden.py", 'TABLE = load(FOLDER / "table.json")')
    repo.write(path, text)
    repo.commit()
    repo.edit(path)
    assert on_cpu(repo) == {A: expected}


def test_an_interface_header_that_the_tiling_includes_is_read(repo):
    repo.write("math/a/op_api/limits.h", "")
    repo.append("math/a/op_host/a_tiling.cpp", '#include "../op_api/limits.h"')
    repo.commit()
    repo.edit("math/a/op_api/limits.h")
    assert on_cpu(repo) == {A: "edited"}


def test_everything_counts_only_under_the_operators_own_root(ops):
    ops.add("csrc/moe/a")
    ops.add("csrc/attention/b")
    ops.append("csrc/attention/b/CMakeLists.txt", 'set(b_depends moe/a CACHE INTERNAL "")')
    ops.commit()
    for path in ("CMakeLists.txt", "cmake/x.cmake", "tests/test_x.py", "setup.py", "csrc/torch_binding.cpp"):
        ops.edit(path)
    assert ops.selected() == {}
    ops.commit()
    for path in ("csrc/cmake/x.cmake", "csrc/moe/a/op_kernel/a.cpp"):
        ops.edit(path)
        assert len(ops.selected()) == 2
        ops.commit()


@pytest.mark.parametrize(
    ("path", "selected"),
    [
        ("op_kernel/add.cpp", {"add"}),
        ("op_kernel/add_relu.cpp", {"add_relu"}),
        ("op_kernel/only_add.h", {"add"}),
        ("op_kernel/add_math.h", {"add", "add_relu"}),
        ("CMakePresets.json", {"add", "add_relu"}),
    ],
)
def test_in_a_shared_folder_names_and_includes_decide(ops, path, selected):
    for name, op_type, header in (("add", "Add", "only_add.h"), ("add_relu", "AddRelu", "add_math.h")):
        ops.write(f"op_host/{name}.cpp", ops.definition(op_type, 'AICore().AddConfig("ascend910b");'))
        ops.write(f"op_kernel/{name}.cpp", f'#include "{header}"')
        ops.write(f"op_kernel/{header}", "")
    ops.commit()
    ops.edit(path)
    assert set(ops.selected()) == selected


def test_the_settings_add_rules_and_what_they_leave_out_is_reported(repo):
    repo.write(
        "npu-kernel-ci.toml",
        '[selection]\nalways = ["top"]\nnever = ["math/b"]\nignore = ["scripts/ci"]\n'
        '[[selection.paths]]\nfiles = ["data/*.npy"]\noperators = ["norm/c"]\n',
    )
    for path in ("math/a/op_kernel/a.h", "scripts/ci/x.sh", "data/weights.npy"):
        repo.edit(path)
    selection = repo.selection()
    assert [entry["path"] for entry in selection["operators"]] == [A, C, TOP]
    assert (selection["excluded"], selection["ignored"]) == ([B], ["scripts/ci/x.sh"])


@pytest.mark.parametrize(("line", "cause"), [('always = ["nothing"]', "matches no operator"), ("alwys = []", "alwys")])
def test_a_mistaken_rule_is_refused(repo, line, cause):
    repo.write("npu-kernel-ci.toml", f"[selection]\n{line}\n")
    done = repo.run("select", "--base", "HEAD")
    assert done.exit_code == 2
    assert cause in done.stderr


def test_a_selection_carries_the_base_and_the_lint_findings_since_it(repo):
    repo.replace("norm/top/CMakeLists.txt", "user", "usr")
    selection = select(Repository(repo.root), "HEAD")
    assert [finding.rule for finding in selection.lint] == ["unknown-dependency"]
    assert selection.base.dependencies(TOP) == [USER]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ('library = ["third_party/new"]', {"math/direct", "math/indirect", "math/later"}),
        ("", {"math/direct", "math/indirect"}),
        ('library = ["./third_party/old/"]\nseed = 3', set()),
    ],
    ids=["switched", "removed", "the same"],
)
def test_a_change_of_the_libraries_selects_the_operators_that_include_them(ops, settings, expected):
    for header in ("old/include/lib/op.h", "new/include/lib/op.h", "new/include/lib/more.h"):
        ops.write(f"third_party/{header}", "int value;\n")
    ops.write("common/inc/op_kernel/shared.h", "#include <lib/op.h>\n")
    for name, header in {"direct": "lib/op.h", "indirect": "../inc/shared.h", "later": "lib/more.h"}.items():
        ops.add(f"math/{name}", kernel=f'#include "{header}"')
    ops.add("math/other", kernel='#include "elsewhere/op.h"')
    ops.write("npu-kernel-ci.toml", 'library = ["third_party/old"]')
    ops.commit()
    ops.write("npu-kernel-ci.toml", settings)
    assert set(ops.selected()) == expected
