"""An operator's sources and options are those of the repository's own build, for one SoC."""

import json

import pytest

from ci_runner.repo.repository import Repository
from ci_runner.repo.vendor_build.kernel_table import KERNEL_TABLE
from ci_runner.repo.vendor_build.sources import operator_sources


def sources_of(ops, soc, op="a"):
    repository = Repository(ops.root)
    return operator_sources(repository, repository.find(op), repository.socs.require(soc))


def host_of(ops, soc, op="a"):
    return [str(file).partition("op_host/")[2] for file in sources_of(ops, soc, op).host]


@pytest.mark.parametrize(
    "pairing",
    [
        "COMPUTE_UNIT ascend950 ascend910b TILING_DIR arch35 arch22",
        'NPU_ARCH "dav_3510;dav_2201" TILING_DIR arch35 arch22',
        "NPU_ARCH ascend910b dav_2201 ascend950 TILING_DIR other arch22 arch35",
    ],
)
def test_a_soc_gets_its_own_tiling_and_no_other(ops, pairing):
    ops.add("math/a", cmake=pairing)
    for name in ("a_infershape", "arch22/a_tiling", "arch35/a_tiling", "op_tiling/sub/x", "op_api/a_tiling", "unused"):
        ops.write(f"math/a/op_host/{name}.cpp", "")
    for soc, folder in (("ascend910b", "arch22"), ("ascend950", "arch35")):
        expected = ["a_def.cpp", "a_infershape.cpp", "a_tiling.cpp", f"{folder}/a_tiling.cpp", "op_tiling/sub/x.cpp"]
        assert host_of(ops, soc) == expected


def test_a_build_with_a_table_of_folders_chooses_tiling_by_it(ops):
    ops.add("csrc/moe/a")
    ops.write(
        "csrc/CMakeLists.txt", "set(SOC_VERSION_LIST ascend910b ascend950)\nset(ARCH_DIRECTORY_LIST arch32 arch35)"
    )
    for folder in ("arch32", "arch35"):
        ops.write(f"csrc/moe/a/op_host/{folder}/a_tiling.cpp", "")
    assert host_of(ops, "ascend910b") == ["a_def.cpp", "a_tiling.cpp", "arch32/a_tiling.cpp"]


def test_a_source_that_cmake_adds_by_name_is_compiled(ops):
    ops.add("math/a")
    ops.write("math/a/op_host/checks.cpp", "")
    ops.write(
        "math/a/op_host/CMakeLists.txt",
        "target_sources(${X}_tiling_obj PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/checks.cpp)",
    )
    assert host_of(ops, "ascend910b")[-1] == "checks.cpp"


def test_cmake_names_the_entry_and_the_options_for_a_soc(ops):
    ops.add("math/a")
    ops.write("math/a/op_kernel/arch35/a.cpp", "")
    ops.append(
        "math/a/CMakeLists.txt",
        'add_kernel_sources(KERNEL_SRC arch35/a.cpp COMPUTE_UNITS ascend950 AUTO_SYNC false OPTIONS "-O2 -DFAST=1")',
    )
    new, old = sources_of(ops, "ascend950"), sources_of(ops, "ascend910b")
    assert (new.kernel_entry, new.auto_sync, new.kernel_defines) == (
        new.kernel_dir / "arch35/a.cpp",
        False,
        ("FAST=1",),
    )
    assert (old.kernel_entry, old.auto_sync, old.kernel_defines) == (None, True, ())


def test_the_repositorys_table_gives_options_by_soc(ops):
    ops.add("math/a")
    row = {"auto_sync": {"ascend910b": False}, "name": "A", "compile_options": {"ascend950": ["-DX"]}}
    ops.write(KERNEL_TABLE, json.dumps([{"name": "AB", "auto_sync": False}, row]))
    new, old = sources_of(ops, "ascend950"), sources_of(ops, "ascend910b")
    assert (new.auto_sync, new.kernel_defines, old.auto_sync, old.kernel_defines) == (True, ("X",), False, ())


@pytest.mark.parametrize(
    ("rows", "on_950", "on_910b"),
    [
        ([("ascend950", False)], False, True),
        ([("ascend910_93", False)], True, True),
        ([("ascend950", False), ("ascend950", True)], True, True),
        ([("ascend950", True), ("ascend910b", True), ("ascend950", False)], False, True),
    ],
)
def test_auto_sync_follows_the_last_row_that_names_the_soc(ops, rows, on_950, on_910b):
    ops.add("math/a")
    ops.write(KERNEL_TABLE, json.dumps([{"name": "A", "compute_units": [soc], "auto_sync": on} for soc, on in rows]))
    assert [sources_of(ops, soc).auto_sync for soc in ("ascend950", "ascend910b")] == [on_950, on_910b]


@pytest.mark.parametrize(
    ("recipe", "auto_sync"),
    [
        ("{}", False),
        ("if(ENABLE_EXPERIMENTAL)\nif(X)\nendif()\nelse()\n{}\nendif()", True),
        ("if(NOT ENABLE_EXPERIMENTAL)\n{}\nendif()", True),
        ("if(ENABLE_EXPERIMENTAL)\n{}\nendif()", False),
    ],
)
def test_an_experimental_build_may_never_read_the_table(ops, recipe, auto_sync):
    ops.add("experimental/math/a")
    ops.write("cmake/options.cmake", recipe.format("add_custom_command(COMMAND bash ${ROOT}/gen_compile_option.sh)"))
    ops.write(KERNEL_TABLE, json.dumps([{"name": "A", "compute_units": ["ascend950"], "auto_sync": False}]))
    assert sources_of(ops, "ascend950").auto_sync is auto_sync


def test_dependencies_are_operators_or_shared_code(ops):
    ops.add("experimental/math/a", cmake="DEPENDENCIES b c matmul.common")
    for path in ("math/b", "experimental/math/b", "matmul/c"):
        ops.add(path)
    ops.write("matmul/common/op_host/shared_tiling.cpp", "")
    sources = sources_of(ops, "ascend910b")
    assert [operator.path for operator in sources.dependencies] == ["experimental/math/b", "matmul/c"]
    assert [file.name for file in sources.shared_host] == ["shared_tiling.cpp"]


@pytest.mark.parametrize(
    "command",
    ["add_dependent_ops(b", 'set(MORE ${ASCEND_OP_NAME} b)\nset(ASCEND_OP_NAME "${MORE}" CACHE STRING "names" FORCE'],
)
def test_an_operator_that_cmake_adds_to_the_build_is_a_dependency(ops, command):
    ops.add("math/a", cmake=f")\n{command}")
    ops.add("math/b")
    assert [operator.path for operator in sources_of(ops, "ascend910b").dependencies] == ["math/b"]


def test_operators_that_share_a_folder_get_their_own_sources(ops):
    for name, op_type in (("add", "Add"), ("add_relu", "AddRelu")):
        ops.write(f"op_host/{name}.cpp", ops.definition(op_type, 'AICore().AddConfig("ascend910b");'))
        ops.write(f"op_host/{name}_shapes.cpp", "")
    ops.write("op_host/helpers.cpp", "")
    ops.write("op_kernel/fused/main.cpp", "")
    ops.write(
        "op_kernel/CMakeLists.txt", "npu_op_kernel_sources(k OP_TYPE AddRelu KERNEL_DIR fused KERNEL_FILE main.cpp)"
    )
    assert host_of(ops, "ascend910b", "add") == ["add.cpp", "add_shapes.cpp", "helpers.cpp"]
    assert sources_of(ops, "ascend910b", "add").kernel_entry is None
    assert sources_of(ops, "ascend910b", "add_relu").kernel_entry == ops.root / "op_kernel/fused/main.cpp"
