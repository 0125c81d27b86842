"""What a launch must respect beyond its own instructions: the chip's cores, the block count and the definition."""

import pytest

OP = "math/scaled_add"
TILING = f"{OP}/op_host/scaled_add_tiling.cpp"
ENTRY = f"{OP}/op_kernel/scaled_add.cpp"
DEFINITION = f"{OP}/op_host/scaled_add_def.cpp"
CASE = "tiles_fp32"


@pytest.mark.parametrize(("soc", "cores"), [("ascend910b", 48), ("Ascend910B2", 48), ("ascend910b3", 40)])
def test_a_chip_gives_tiling_its_own_cores(examples, run_example, soc, cores):
    examples.replace(TILING, "GetWorkspaceSizes(1)[0] = 0", "GetWorkspaceSizes(1)[0] = platform.GetCoreNumAiv()")
    code, result = run_example(OP, CASE, soc=soc)
    assert (code, result["soc"], result["profile"]["workspace_bytes"]) == (0, "ascend910b", cores)


def test_two_chips_of_one_soc_need_two_runs(cli, examples):
    done = cli("run", "--repo", examples, "--all", "--soc", "Ascend910B1", "--soc", "Ascend910B3")
    assert done.exit_code == 2
    assert "Give each chip its own run" in done.stderr


def test_a_barrier_of_more_blocks_than_the_smallest_chip_has_is_a_deadlock(examples, run_example, blames):
    examples.replace(ENTRY, "op.Process();", "op.Process();\n  AscendC::SyncAll();")
    examples.replace(ENTRY, "KERNEL_TYPE_AIV_ONLY", "KERNEL_TYPE_MIX_AIV_1_0")
    assert run_example(OP, CASE)[0] == 0

    examples.replace(TILING, "platform.GetCoreNumAiv()", "48")
    code, result = run_example(OP, CASE)
    assert code == 1
    assert blames(result, "deadlock", ENTRY, "SyncAll")
    assert "Ascend910B3, which has 40 vector cores" in result["reason"]
    assert run_example(OP, CASE, soc="Ascend910B1")[0] == 0
    code, result = run_example(OP, CASE, soc="Ascend910B4")
    assert code == 1
    assert "--soc Ascend910B4" in result["reproduce"]


def test_a_fixed_block_count_is_harmless_where_no_block_waits(examples, run_example):
    examples.replace(TILING, "platform.GetCoreNumAiv()", "48")
    code, result = run_example(OP, CASE)
    assert (code, result["findings"]) == (0, [])


def test_more_than_65535_blocks_fail_where_tiling_sets_them(examples, run_example, blames):
    examples.replace(TILING, "SetBlockDim(split.cores)", "SetBlockDim(65536)")
    code, result = run_example(OP, CASE)
    assert code == 1
    assert blames(result, "invalid-argument", TILING, "SetBlockDim")


@pytest.mark.parametrize(("formats", "code"), [("formats", 0), ("{ge::FORMAT_ND}", 1)])
def test_unknown_shape_formats_pair_with_the_dtypes(examples, run_example, blames, formats, code):
    examples.replace(DEFINITION, 'Output("y")', f'Output("y").UnknownShapeFormat({formats})')
    done, result = run_example(OP, "tail_fp32")
    assert (done, blames(result, "definition", DEFINITION, "UnknownShapeFormat")) == (code, bool(code))
    assert [comparison["passed"] for comparison in result["comparisons"]] == [True]


def test_a_generated_case_takes_the_shape_that_the_kernel_reports(examples, run_example):
    for rows in (examples.root / OP).rglob("*.csv"):
        rows.unlink()
    examples.replace(DEFINITION, 'Output("y")', 'Output("y").OutputShapeDependOnCompute()')
    examples.replace(TILING, "tiling->total = shape.GetShapeSize();", "tiling->total = 1;")
    examples.replace(TILING, "SetBlockDim(split.cores)", "SetBlockDim(1)")
    examples.replace(ENTRY, "GM_ADDR y,", "GM_ADDR y, GM_ADDR shapes,")
    report = "auto* words = reinterpret_cast<__gm__ uint64_t*>(shapes); words[0] = 1; words[1] = 1;"
    examples.replace(ENTRY, "op.Process();", f"op.Process(); {report}")
    examples.replace(f"{OP}/tests/assets/golden.py", "y.astype(x1.dtype)", "y.astype(x1.dtype).ravel()[:1]")
    code, results = run_example(OP, None, "--max-cases", 3)
    assert (code, {result["status"] for result in results}) == (0, {"passed"})
