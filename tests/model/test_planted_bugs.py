"""A one-line bug in an example operator fails the run, with the right kind of finding at the right line."""

from dataclasses import dataclass

import pytest

ADD = "math/scaled_add/op_kernel/scaled_add.h"
SUM = "math/row_sum/op_kernel/row_sum.h"
TILE_IO = "common/inc/op_kernel/tile_io.h"
STORE = (TILE_IO, "DataCopyPad(target, tile, extent)")
LOAD = (TILE_IO, "DataCopyPad(tile, source, extent, noPadding)")


@dataclass(frozen=True)
class Bug:
    kind: str
    case: str
    file: str
    old: str
    new: str
    at: tuple | None = None
    """The file and a piece of the line that is blamed, if that is not the changed one."""


BUGS = {
    "an accumulator is not zeroed": Bug("stale-read", "long_tail_fp32", SUM, "Duplicate(partial, 0.0f, lanes);", "", (SUM, "Add(partial, partial")),
    "a tail is rounded down": Bug("unwritten-output", "tail_fp32", TILE_IO, STORE[1], "DataCopy(target, tile, length)"),
    "a count is rounded down to nothing": Bug("unwritten-output", "one_element_fp32", TILE_IO, STORE[1], "DataCopy(target, tile, length)"),
    "the output is the input's memory": Bug("input-overwritten", "tail_fp32", ADD, "T*>(y) + first", "T*>(x1) + first", STORE),
    "the last tile is read whole": Bug("out-of-bounds", "tail_fp32", ADD, "x2_[offset], 1, count)", "x2_[offset], 1, perTile_)", LOAD),
    "a buffer is sized for the narrow type": Bug("out-of-bounds", "tiles_fp16", ADD, "wide1_, perTile_ * sizeof(float)", "wide1_, perTile_ * sizeof(T)", (ADD, "Cast(a, x1")),
    "a queue has too many buffers": Bug("buffer-capacity", "tail_fp32", ADD, "yQueue_, kDoubleBuffer,", "yQueue_, 8,"),
    "a result goes to an odd address": Bug("misaligned", "long_tail_fp32", SUM, "ReduceSum(sum, partial, wide_.Get<float>(), lanes)", "Abs(sum, partial, 1)"),
    "the SoC lacks the rounding mode": Bug("unsupported", "cores_bf16", ADD, "Cast(y, a, RoundMode::CAST_RINT", "Cast(y, a, RoundMode::CAST_NONE"),
    "a tile skips its queue": Bug("missing-sync", "long_tail_fp32", SUM, "xQueue_.EnQue(x);\n    return xQueue_.DeQue<T>();", "\n    return x;", (SUM, "Add(partial, partial")),
    "a flag has no wait": Bug("unpaired-flag", "tail_fp32", ADD, "yQueue_.EnQue(y);", "yQueue_.EnQue(y); SetFlag<HardEvent::V_S>(EVENT_ID0);"),
    "a tile is never freed": Bug("deadlock", "long_tail_fp32", SUM, "      xQueue_.FreeTensor(x);", "", (SUM, "xQueue_.AllocTensor")),
    "a tile is freed to the wrong queue": Bug("queue-misuse", "tail_fp32", ADD, "x2Queue_.FreeTensor(x2);", "x1Queue_.FreeTensor(x2);"),
    "the output ignores the core": Bug("core-race", "cores_bf16", ADD, "T*>(y) + first", "T*>(y)", STORE),
    "atomic mode stays on": Bug("mode-left-on", "one_block_fp32", ADD, "yQueue_.FreeTensor(y);", "yQueue_.FreeTensor(y); SetAtomicAdd<T>();"),
    "padding is given in bytes": Bug("invalid-argument", "tail_fp32", TILE_IO, "{false, 0, 0, 0}", "{true, 0, 28, 0}", LOAD),
    "an assertion is off by one": Bug("assertion", "one_block_fp32", ADD, "CopyIn(offset, count);", "ascendc_assert(count < 8); CopyIn(offset, count);"),
    "a name is misspelt": Bug("compile-error", "tail_fp32", ADD, "Add(sum, a, b, count);", "Add(sun, a, b, count);"),
}  # fmt: skip


@pytest.fixture
def run_case(run_example):
    return lambda case, *options: run_example("row_sum" if case.startswith("long") else "scaled_add", case, *options)


@pytest.mark.parametrize("name", BUGS)
def test_the_run_fails_at_the_line(examples, run_case, blames, name):
    bug = BUGS[name]
    examples.replace(bug.file, bug.old, bug.new)

    exit_code, result = run_case(bug.case)

    assert (exit_code, result["status"]) == (1, "failed")
    assert blames(result, bug.kind, *(bug.at or (bug.file, bug.new)))


@pytest.mark.parametrize("name", ["an accumulator is not zeroed", "a tile skips its queue"])
def test_right_numbers_on_zeroed_memory_do_not_hide_it(examples, run_case, name):
    bug = BUGS[name]
    examples.replace(bug.file, bug.old, bug.new)
    examples.replace(SUM, "partial_.Get<float>();", "partial_.Get<float>()[row % 5 * 72];")

    _, result = run_case(bug.case, "--clear-ub", "0")

    assert [comparison["passed"] for comparison in result["comparisons"]] == [True]
    assert (result["status"], {it["kind"] for it in result["findings"]}) == ("failed", {bug.kind})


def test_a_documented_name_that_the_model_lacks_is_not_the_operators_fault(examples, run_case):
    examples.replace(ADD, "Add(sum, a, b, count);", "Add(sum, a, b, count); ProposalConcat(sum, a, 1, 4);")

    exit_code, result = run_case("tail_fp32")

    assert (exit_code, result["status"], result["reason"]) == (4, "skipped", "not modelled: ProposalConcat")


def test_what_only_a_built_in_bfloat16_allows_is_not_the_operators_fault(examples, run_case):
    examples.replace(ADD, "Add(sum, a, b, count);", "Add(sum, a, b, count ? bfloat16_t(1) : 2.f);")

    assert run_case("tail_fp32")[1]["status"] == "skipped"
