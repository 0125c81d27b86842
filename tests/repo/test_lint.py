"""`lint`: each rule, the repository's own convention, and what a change introduces."""

import re
from pathlib import Path

import pytest

from ci_runner.repo.lint.rules import RULES

CMAKE, DEFINITION = "math/a/CMakeLists.txt", "math/a/op_host/a_def.cpp"


def test_the_examples_are_clean(examples, cli):
    done = cli("lint", "--repo", examples, "--json")
    assert (done.exit_code, done.json) == (0, {"findings": []})


@pytest.mark.parametrize(
    ("operator", "rule", "file", "exit_code"),
    [
        ({"cmake": "COMPUTE_UNIT ascend910b ascend950 TILING_DIR arch22"}, "unpaired-lists", CMAKE, 1),
        ({"cmake": "NPU_ARCH dav_2201 TILING_DIR arch22 arch35"}, "unpaired-lists", CMAKE, 1),
        ({"cmake": "aclnn_inner"}, "unpaired-lists", CMAKE, 1),
        ({"cmake": "DEPENDENCIES nothing"}, "unknown-dependency", CMAKE, 1),
        ({"socs": ["ascend910_55"]}, "unknown-soc", DEFINITION, 1),
        ({"cmake": "COMPUTE_UNIT ascend910b mc62cm12a TILING_DIR arch22 arch35"}, "unknown-soc", CMAKE, 1),
        ({"body": "AddConfigByArch(AICore(), DAV_1234);"}, "unknown-arch", DEFINITION, 1),
        ({"cmake": ")\nadd_kernel_sources(KERNEL_SRC gone.cpp"}, "missing-kernel-source", CMAKE, 1),
        ({"socs": ["ascend910_95"]}, "soc-spelling", DEFINITION, 0),
        ({"cmake": "COMPUTE_UNIT ascend950 TILING_DIR arch35"}, "no-shared-soc", CMAKE, 0),
        ({"cmake": "NPU_ARCH dav_3510 TILING_DIR arch35"}, "no-shared-soc", CMAKE, 0),
        ({"cmake": "COMPUTE_UNIT ascend910b TILING_DIR arch35"}, "other-generation", CMAKE, 0),
        ({"cmake": "COMPUTE_UNIT ascend910b TILING_DIR gone"}, "missing-tiling-dir", CMAKE, 0),
    ],
)
def test_each_fault_gives_its_own_finding_and_only_an_error_fails(ops, operator, rule, file, exit_code):
    ops.add("math/a", **operator)
    for folder in ("arch22", "arch35"):
        ops.write(f"math/a/op_host/{folder}/a_tiling.cpp", "")
    assert [finding[:2] for finding in ops.linted()] == [(rule, file)]
    assert ops.run("lint").exit_code == exit_code


def test_what_the_build_accepts_is_no_finding(ops):
    ops.add("math/a", body="AddConfigByArch(AICore(), DAV_2201);")
    ops.write("math/a/op_host/arch22/a_tiling.cpp", "// was arch32")
    ops.write("math/a/op_host/config/ascend910_93/a_binary.json", "{}")
    ops.write(
        CMAKE,
        "# TILING_DIR arch32\nset(UNITS ascend910b)\nlist(APPEND UNITS mc62)\nset(DIRS arch22 .)\n"
        "add_all_modules_sources(ACLNNTYPE aclnn COMPUTE_UNIT ${UNITS} TILING_DIR ${DIRS} DEPENDENCIES ${FROM_ABOVE})",
    )
    assert ops.linted() == []


def test_a_config_for_a_soc_that_is_not_registered_is_a_finding(ops):
    ops.add("math/a")
    ops.write("math/a/op_host/config/ascend310b/a_binary.json", "{}")
    assert ops.linted() == [("unregistered-config", "math/a/op_host/config/ascend310b", 1)]


@pytest.fixture
def arch32(ops):
    ops.add("math/a")
    ops.write(CMAKE, "\nset(DIRS arch32)\nadd_all_modules_sources(COMPUTE_UNIT ascend910b TILING_DIR ${DIRS})")
    ops.write("math/a/op_host/arch32/a_tiling.cpp", "")
    ops.write("cmake/func.cmake", "# For example: arch32\n")
    return ops


def test_arch32_is_wrong_where_the_convention_is_arch22(arch32):
    assert arch32.linted() == [("arch-folder", CMAKE, 2), ("arch-folder", "math/a/op_host/arch32", 1)]
    done = arch32.run("lint")
    assert done.exit_code == 1
    assert f"{CMAKE}:2: error: this repository says arch22, not arch32." in done.stdout


def test_arch32_is_right_where_the_build_uses_it(arch32):
    arch32.write("CMakeLists.txt", "set(SOC_VERSION_LIST ascend910b ascend950)\nset(ARCH_DIRECTORY_LIST arch32 arch35)")
    assert arch32.linted() == []


def test_arch32_is_right_where_most_operators_use_it(arch32):
    arch32.write("math/b/op_kernel/arch32/b.h", "")
    assert arch32.linted() == []


def test_an_alias_is_right_where_the_build_spells_it_so(ops):
    ops.add("math/a", ["ascend910_95"])
    ops.write("build.sh", 'SUPPORT_COMPUTE_UNIT_SHORT=("ascend910b" "ascend910_95")\n')
    assert ops.linted() == []


def test_soc_tables_that_disagree_are_findings(ops):
    ops.add("math/a", body="AddConfigByArch(AICore(), DAV_3510);")
    ops.write(
        "cmake/socs.cmake",
        "set(ASCEND_ALL_COMPUTE_UNIT ascend910b ascend5162)\nset(SOC_TO_ARCH_VALUES dav_2002 dav_5162)",
    )
    ops.write("build.sh", '\nSUPPORT_COMPUTE_UNIT=("ascend910b" "ascend310p")\n')
    ops.write("scripts/socs.py", 'SOCS = {\n  "ascend5162a": 1,\n}')
    assert ops.linted() == [
        ("soc-tables-disagree", "build.sh", 2),
        ("soc-tables-disagree", "cmake/socs.cmake", 2),
        ("unknown-arch", DEFINITION, 5),
        ("soc-tables-disagree", "scripts/socs.py", 2),
    ]


def test_with_a_base_a_fault_that_only_moves_is_not_new(arch32):
    arch32.commit()
    arch32.replace(CMAKE, "set(", "\n\nset(X 1)\nset(")
    arch32.write("math/a/op_host/arch32/more.h", "")
    assert arch32.linted("--base", "HEAD") == []
    arch32.git("mv", "math/a", "math/renamed")
    assert arch32.run("lint", "--base", "HEAD").exit_code == 0


def test_with_a_base_the_same_fault_in_another_operator_is_new(ops):
    ops.add("math/a", cmake="DEPENDENCIES nothing")
    ops.add("math/b")
    ops.commit()
    ops.add("math/a")
    ops.add("math/b", cmake="DEPENDENCIES nothing")
    assert ops.linted("--base", "HEAD") == [("unknown-dependency", "math/b/CMakeLists.txt", 1)]


def test_with_a_base_a_deletion_is_blamed_for_the_dependency_that_it_breaks(ops):
    ops.add("math/a", cmake="DEPENDENCIES b")
    ops.add("math/b")
    ops.commit()
    ops.git("rm", "-qr", "math/b")
    assert ops.linted("--base", "HEAD") == [("unknown-dependency", CMAKE, 1)]


def test_the_manual_lists_every_rule_with_its_severity():
    manual = (Path(__file__).parents[2] / "docs/lint.md").read_text(encoding="utf-8")
    assert dict(re.findall(r"^\| `([a-z-]+)` \| (\w+) \|", manual, re.MULTILINE)) == RULES


@pytest.mark.parametrize("header", ["math/a/op_kernel/a_impl.h", "common/inc/op_kernel/a_impl.h"])
def test_a_new_include_of_a_header_that_git_ignores_is_an_error(ops, header):
    kernel = "math/a/op_kernel/a.cpp"
    ops.add("math/a", kernel='#include "generated_impl.h"')
    ops.write(".gitignore", "*_impl.h\n")
    ops.commit()
    for path in (header, "math/a/op_kernel/generated_impl.h"):
        ops.write(path, "int value;\n")
    ops.append(kernel, '#include "a_impl.h"\n')
    assert ops.linted("--base", "HEAD") == [("ignored-header", kernel, 3)]
    ops.git("add", "-f", header)
    assert ops.linted("--base", "HEAD") == []


def test_taking_an_included_header_out_of_git_is_an_error(ops):
    ops.add("math/a", kernel='#include "a.h"')
    ops.write("math/a/op_kernel/a.h", "int value;\n")
    ops.commit()
    ops.write(".gitignore", "a.h\n")
    assert ops.linted("--base", "HEAD") == []
    ops.git("rm", "-q", "--cached", "math/a/op_kernel/a.h")
    assert ops.linted("--base", "HEAD") == [("ignored-header", "math/a/op_kernel/a.cpp", 1)]


PARSE = "namespace optiling {\nint Parse(gert::Context* context, const int n) { return 0; }\n}"


@pytest.mark.parametrize(
    ("path", "soc", "tiling", "clashes"),
    [
        ("math/b", "ascend910b", PARSE, True),
        ("math/b", "ascend910b", PARSE.replace("* context", " *other"), True),
        ("math/b", "ascend950", PARSE, False),
        ("experimental/math/a", "ascend910b", PARSE, False),
        *(("math/b", "ascend910b", PARSE.replace("int P", f"{it} int P"), False) for it in ("static", "inline")),
        *(("math/b", "ascend910b", PARSE.replace("optiling", it), False) for it in ("", "optiling::b")),
        ("math/b", "ascend910b", PARSE.replace("int n", "long n"), False),
        ("math/b", "ascend910b", PARSE.replace("{ return 0; }", ";"), False),
        ("math/b", "ascend910b", f"#ifdef ALONE\n{PARSE}\n#endif", False),
    ],
)
def test_a_host_function_that_another_operator_defines_too_is_an_error(ops, path, soc, tiling, clashes):
    ops.add("math/a", tiling=PARSE)
    ops.commit()
    ops.add(path, socs=[soc], tiling=tiling)
    expected = [("duplicate-function", "math/b/op_host/b_tiling.cpp", 2)] if clashes else []
    assert ops.linted("--base", "HEAD") == expected


@pytest.mark.parametrize(
    ("path", "soc", "clashes"),
    [("math/b", "ascend910b", True), ("math/b", "ascend950", False), ("experimental/math/b", "ascend910b", False)],
)
def test_a_copy_that_keeps_its_type_is_an_error(ops, path, soc, clashes):
    ops.add("math/a")
    ops.commit()
    ops.add(path, socs=[soc])
    definition = f"{path}/op_host/b_def.cpp"
    ops.replace(definition, "OP_ADD(B)", "OP_ADD(A)")
    assert ops.linted("--base", "HEAD") == ([("duplicate-type", definition, 1)] if clashes else [])
    ops.commit()
    ops.append(definition, "constexpr int kMore = 1;\n")
    assert ops.linted("--base", "HEAD") == []


def test_a_duplicate_function_that_only_moves_is_not_new(ops):
    for path in ("math/a", "math/b"):
        ops.add(path, tiling=PARSE)
    ops.commit()
    ops.git("mv", "math/b/op_host/b_tiling.cpp", "math/b/op_host/b_tiling_main.cpp")
    assert ops.linted("--base", "HEAD") == []
