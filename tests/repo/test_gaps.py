"""Changes that no case can test must not pass for tested ones."""

import shutil

import pytest

A, B = "math/a", "math/b"
KERNEL, DEFINITION, CMAKE = f"{A}/op_kernel/a.cpp", f"{A}/op_host/a_def.cpp", f"{A}/CMakeLists.txt"
ENTRY = "__global__ __aicore__ void a() {}\n"


@pytest.fixture
def repo(ops):
    ops.add(A, kernel='#include "used.h"', tiling='#include "../op_kernel/plan.h"', cmake="DEPENDENCIES b")
    ops.add(B)
    for header in ("used.h", "plan.h", "unused.h"):
        ops.write(f"{A}/op_kernel/{header}", "int value;\n")
    ops.write(f"{A}/README.md", "Words.\n")
    ops.write("build.sh", "make\n")
    ops.commit()
    return ops


def gaps(repo):
    selection = repo.selection()
    return {key: selection[key] for key in ("orphans", "unread", "dismantled") if selection[key]}


@pytest.mark.parametrize(
    ("path", "gap"),
    [
        *((f"{A}/op_kernel/{name}", None) for name in ("a.cpp", "used.h", "plan.h")),
        *((f"{A}/op_kernel/{name}", "orphans") for name in ("unused.h", "a_v2.cpp", "arch22/new.h")),
        *((f"{A}/{name}", None) for name in ("op_host/a_tiling.cpp", "tests/ut/test_a.cpp", "examples/use.cpp")),
        *((f"{A}/{name}", "unread") for name in ("op_host/helper.cpp", "op_api/aclnn_a.cpp", "op_graph/a_proto.h")),
        (f"{A}/op_host/config/ascend910b/a_binary.json", "unread"),
        *((path, "unread") for path in ("build.sh", "cmake/func.cmake", "math/CMakeLists.txt", ".gitmodules")),
        *((path, None) for path in ("README.md", "OAT.xml", "npu-kernel-ci.toml.md")),
    ],
)
def test_a_changed_file_is_built_or_reported(repo, path, gap):
    repo.edit(path)
    assert gaps(repo) == ({gap: [path]} if gap else {})


def test_a_header_that_only_a_unit_test_or_a_dead_file_includes_is_not_built(repo):
    repo.write(f"{A}/tests/ut/test_a.cpp", '#include "../../op_kernel/unused.h"')
    repo.write(f"{A}/op_kernel/old.cpp", '#include "unused.h"\n#include "../inc/shared.h"')
    repo.write("common/inc/op_kernel/shared.h", "")
    repo.commit()
    for path in (changed := ["common/inc/op_kernel/shared.h", f"{A}/op_kernel/unused.h"]):
        repo.edit(path)
    assert gaps(repo) == {"orphans": changed}
    repo.append(f"{B}/op_kernel/b.cpp", '#include "../a/old.cpp"')
    assert gaps(repo) == {}


def test_deleting_or_commenting_a_dead_file_is_harmless(repo):
    repo.append(f"{A}/op_kernel/unused.h", "// Unused.\n")
    assert gaps(repo) == {}
    repo.git("rm", "-f", f"{A}/op_kernel/unused.h")
    assert gaps(repo) == {}


@pytest.mark.parametrize(("soc", "unbuilt"), [("ascend950", []), ("ascend310p", [f"{A}/op_kernel/a_other.cpp"])])
def test_an_entry_counts_if_a_modelled_soc_names_it(repo, soc, unbuilt):
    other = f'other.ExtendCfgInfo("opFile.value", "a_other");\nthis->AICore().AddConfig("{soc}", other);\n'
    repo.replace(DEFINITION, "this->AICore()", f"{other}this->AICore()")
    repo.write(f"{A}/op_kernel/a_other.cpp", ENTRY)
    repo.edit(KERNEL)
    assert repo.selection()["orphans"] == unbuilt


def test_kernels_beside_the_operators_are_orphans_with_their_headers(ops):
    ops.add("csrc/moe/a")
    ops.write("csrc/kernels/expand.cpp", f'#include "types.h"\n{ENTRY}')
    ops.write("csrc/kernels/types.h", "using Index = int;\n")
    ops.commit()
    ops.edit("csrc/kernels/types.h")
    ops.edit("csrc/binding.cpp")
    ops.edit("CMakeLists.txt")
    ops.edit("python/model.py")
    assert gaps(ops) == {"orphans": ["csrc/kernels/types.h"], "unread": ["CMakeLists.txt", "csrc/binding.cpp"]}


@pytest.mark.parametrize(
    ("old", "new", "is_followed"),
    [
        ("add_all", "# A comment.\nADD_ALL", True),
        ("b)", "b COMPUTE_UNIT ascend910b TILING_DIR arch22)", True),
        ("b)", "b)\nset(MODE_FLAG -DFAST)\nadd_kernel_sources(OPTIONS ${MODE_FLAG} AUTO_SYNC false)", True),
        ("b)", "b)\nadd_kernel_sources(OPTIONS -O0)", False),
        ("b)", "b)\nif(FAST)\nadd_kernel_sources(OPTIONS -DFAST)\nendif()", False),
        ("b)", "b)\nadd_subdirectory(missing)", False),
        ("b)", "b)\nset(CMAKE_CXX_FLAGS -O0)", False),
        ("OPTYPE a", "OPTYPE typo", False),
        ("aclnn", "aclnn_exclude", False),
        ("DEPENDENCIES b", "", False),
    ],
)
def test_a_cmake_change_is_followed_or_reported(repo, old, new, is_followed):
    repo.replace(CMAKE, old, new)
    assert gaps(repo) == ({} if is_followed else {"unread": [CMAKE]})


def test_a_plain_new_operator_and_a_deleted_one_leave_no_gap(repo):
    repo.add("math/c")
    shutil.rmtree(repo.root / A)
    repo.write(f"{A}/README.md", "It is gone.\n")
    assert gaps(repo) == {}


@pytest.mark.parametrize(
    "change",
    [
        lambda repo: repo.replace(DEFINITION, "OP_ADD", "// OP_ADD"),
        lambda repo: repo.git("rm", DEFINITION),
        lambda repo: repo.git("mv", DEFINITION, f"{DEFINITION}.bak"),
        lambda repo: repo.git("mv", f"{A}/op_host", f"{A}/host"),
        lambda repo: repo.git("rm", "-r", f"{A}/op_kernel"),
        lambda repo: [repo.git("mv", f"{A}/op_{part}", f"{A}/{part}") for part in ("host", "kernel")],
        lambda repo: repo.replace(CMAKE, "add_all", "# add_all"),
        lambda repo: repo.git("rm", CMAKE),
    ],
)
def test_an_operator_that_loses_a_part_is_untested_on_any_soc(repo, change, tmp_path):
    change(repo)
    assert [entry["path"] for entry in gaps(repo)["dismantled"]] == [A]
    done = repo.run("run", "--base", "HEAD", "--soc", "ascend950", "--backend", "cpu", "--out", tmp_path / "out")
    assert done.exit_code == 4


def test_one_operator_of_a_shared_folder_can_go_whole_but_not_in_part(ops):
    for name in ("add", "sub", "mul"):
        ops.write(f"op_host/{name}.cpp", ops.definition(name.title(), 'AICore().AddConfig("ascend910b");'))
        ops.write(f"op_kernel/{name}.cpp", ENTRY)
    ops.commit()
    ops.git("rm", "op_host/sub.cpp")
    assert [entry["path"] for entry in gaps(ops)["dismantled"]] == ["sub"]
    ops.git("rm", "op_kernel/sub.cpp")
    assert gaps(ops) == {}


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_a_file_that_git_is_told_not_to_look_at_still_counts(repo, mark):
    repo.git("update-index", mark, KERNEL)
    index = (repo.root / ".git/index").read_bytes()
    assert repo.selected() == {}
    repo.edit(KERNEL)
    assert set(repo.selected()) == {A}
    assert (repo.root / ".git/index").read_bytes() == index


def test_an_ignored_file_counts_if_a_run_would_read_it(repo):
    repo.write(".gitignore", "*.csv\n*.log\n")
    repo.commit()
    repo.write(f"{A}/tests/st/timings.csv", "kernel,microseconds\n")
    repo.write(f"{A}/op_kernel/build.log", "")
    assert repo.selected() == {}
    repo.write(f"{A}/tests/st/cases.csv", "testcase_name,input_shapes\n")
    assert set(repo.selected()) == {A}
    assert "git ignores" in repo.selection()["notes"][0]


@pytest.mark.parametrize("name", ["table.csv", "table.json", ".table", "docs/table.txt"])
def test_an_included_file_counts_whatever_it_is_called(repo, name):
    repo.append(f"{B}/op_kernel/b.cpp", f'#include "../inc/{name}"')
    repo.write(f"common/inc/op_kernel/{name}", "1,\n")
    repo.commit()
    repo.edit(f"common/inc/op_kernel/{name}")
    assert B in repo.selected()


@pytest.mark.parametrize("name", [".weights", "formula.md", "docs/rows.csv"])
def test_test_data_counts_whatever_it_is_called(repo, name):
    repo.write(f"{A}/tests/golden.py", f'__golden__ = load("{name}")')
    repo.commit()
    repo.edit(f"{A}/tests/{name}")
    assert set(repo.selected()) == {A}


def test_data_selects_the_goldens_that_read_it_through_a_helper_or_from_another_operator(repo):
    repo.write("tools/tables.py", 'TABLE = load("table.npy")')
    repo.write(f"{A}/tests/golden.py", 'import tables\n__golden__ = load("x.npy")')
    repo.write(f"{B}/tests/golden.py", '__golden__ = load("../../a/tests/x.npy")')
    repo.commit()
    for data, selected in (("tools/table.npy", {A}), (f"{A}/tests/x.npy", {A, B}), (f"{B}/tests/x.npy", {B})):
        repo.edit(data)
        assert set(repo.selected()) == selected
        repo.commit()


def test_a_committed_build_file_that_hides_operators_is_reported(repo):
    repo.write("math/CMakeCache.txt", "")
    repo.add("norm/c")
    base = repo.git("rev-parse", "HEAD").strip()
    repo.commit()
    assert [entry["path"] for entry in repo.selection(base=base)["dismantled"]] == [A, B]


def test_the_build_files_of_one_project_among_several_are_parsed_and_reported(repo):
    repo.write(f"{A}/CMakePresets.json", "{")
    repo.write(".ci/options.cmake", "set(")
    assert gaps(repo) == {"unread": [".ci/options.cmake", f"{A}/CMakePresets.json"]}
    assert [rule for rule, *_ in repo.linted("--base", "HEAD")] == ["cmake-syntax", "config-syntax"]


@pytest.mark.parametrize(("place", "is_found"), [("norm/a", True), ("math/.a", False), ("third_party/a", False)])
def test_a_moved_operator_must_still_be_found(repo, place, is_found):
    shutil.move(repo.root / A, repo.root / place)
    assert ("dismantled" not in gaps(repo)) == is_found


def test_shared_host_code_that_nothing_calls_is_not_exercised(repo):
    repo.write("common/src/count.cpp", "long Count() { return 1; }")
    assert gaps(repo) == {"unread": ["common/src/count.cpp"]}
    repo.write("common/inc/op_host/count.h", "long Count();")
    repo.append(f"{A}/op_host/a_tiling.cpp", '#include "op_host/count.h"')
    assert gaps(repo) == {}


def test_a_source_that_leaves_the_index_and_is_ignored_gets_a_note(repo):
    repo.git("rm", "--cached", KERNEL)
    repo.write(".gitignore", "a.cpp")
    assert f"git ignores {KERNEL}" in repo.selection()["notes"][0]


DECLARATION = """[[kernels]]
name = "{}"
file = "bare/two.asc"
entry = "{}"
outputs = {{ y = "float32" }}
arguments = ["y"]
block_dim = 1
"""
FILL, COPY = DECLARATION.format("fill", "fill"), DECLARATION.format("copy", "copy")
COPY_CODE = "__global__ __aicore__ void copy(GM_ADDR y) { y[0] = 2; }\n"


@pytest.fixture
def bare(ops):
    fill = '#include "io.h"\n__global__ __aicore__ void fill(GM_ADDR y) { y[0] = 1; }\n'
    ops.write("bare/two.asc", f'{fill}{COPY_CODE}int main() {{ fill<<<4>>>(Load("y.bin")); }}\n')
    ops.write("bare/io.h", "#include <fstream>\nconstexpr int kTile = 8;\nchar* Load(char* name) { return 0; }\n")
    ops.write("npu-kernel-ci.toml", FILL + COPY)
    ops.commit()
    return ops


def test_a_bare_kernel_that_loses_its_declaration_is_dismantled_unless_it_is_renamed_or_deleted(bare):
    bare.write("npu-kernel-ci.toml", FILL)
    assert [entry["path"] for entry in gaps(bare)["dismantled"]] == ["bare/copy"]
    bare.write("npu-kernel-ci.toml", FILL + DECLARATION.format("clone", "copy"))
    assert gaps(bare) == {}
    bare.write("npu-kernel-ci.toml", FILL)
    bare.replace("bare/two.asc", COPY_CODE, "")
    assert "dismantled" not in gaps(bare)


@pytest.mark.parametrize(
    ("file", "old", "new", "is_host_code"),
    [
        ("bare/two.asc", "<<<4", "<<<8", True),
        ("bare/two.asc", "y.bin", "x.bin", True),
        ("bare/io.h", "return 0;", "return 0", True),
        ("bare/two.asc", "= 2; }", "= 3; }\n// The host.", False),
        ("bare/io.h", "= 8", "= 16", False),
    ],
)
def test_changed_host_code_beside_a_bare_kernel_is_not_exercised(bare, file, old, new, is_host_code):
    bare.replace(file, old, new)
    assert gaps(bare) == ({"unread": [file]} if is_host_code else {})
