"""The instructions on tensors, and the types, that only npuArch 3510 has."""

import numpy as np
import pytest

from ci_runner.domain.errors import NotModelled
from ci_runner.kernels.conformance.tables import (
    f32,
)
from ci_runner.kernels.conformance.vector_3510 import ROWS
from tests.model.simt.snippets import simt

GUARDED = "Mutex::Lock<PIPE_%s>(%d); %s; Mutex::Unlock<PIPE_%s>(%d);"


def guarded(pipe, number, code):
    return GUARDED % (pipe, number, code, pipe, number)


LOAD, STORE = "DataCopy(A(), GA(), 1024)", "DataCopy(GY(), A(), 1024)"
CHECKS = {
    "mutexes-order-pipes": (guarded("MTE2", 1, LOAD) + guarded("V", 1, "Neg(A(), A(), 1024)") + guarded("MTE3", 1, STORE), set()),
    "another-mutex": (guarded("MTE2", 1, LOAD) + guarded("MTE3", 2, STORE), {"missing-sync"}),
    "mutex-left-locked": ("Load(); Store(); Mutex::Lock<PIPE_V>(AllocMutexID());", {"unpaired-flag"}),
    "mutex-not-held": ("Load(); Store(); Mutex::Unlock<PIPE_V>(3);", {"unpaired-flag"}),
    "vector-instructions-need-no-barrier": ("Load(); Neg(Y(), A(), 64); Neg(Y(), Y(), 64); Store();", set()),
    "axes-past-the-input": ("Load(); DataCopy(Y(), GA(), NdDmaParams<float, 1>{{{20}, {1}, {64}}, 0}); Store();", {"out-of-bounds", "stale-read"}),
    "axes-of-stale-memory": ("Load(); DataCopy(Y(), GW(), NdDmaParams<float, 1>{{{2}, {1}, {8}}, 0}); Store();", {"stale-read"}),
    "stale-side-not-chosen": ("Load(); Duplicate(B<bool>(), true, 64); Where(Y(), A(), T_(), B<bool>(), 64); Store();", set()),
    "stale-side-chosen": ("Load(); Duplicate(B<bool>(), false, 64); Where(Y(), A(), T_(), B<bool>(), 64); Store();", {"stale-read"}),
    "unsupported-type": ("Load(); Mul(Y<int8_t>(), A<int8_t>(), B<int8_t>(), 64); Store();", {"unsupported"}),
    "unsupported-cast": ("Load(); Cast(Y(), A<int8_t>(), RoundMode::CAST_NONE, 64); Store();", {"unsupported"}),
    "two-tensors-for-a-scalar": ("Load(); Select(Y(), B<uint8_t>(), A(), B(), SELMODE::VSEL_TENSOR_SCALAR_MODE, 64); Store();", {"invalid-argument"}),
    "a-sum-of-16-bits-is-wider": ("Load(); WholeReduceSum(Y<int16_t>(), A<int16_t>(), 64, 1, 1, 1, 8); Store();", {"unsupported"}),
    "pairs-are-only-added": ("Load(); ReducePairElem<ReduceType::MAX>(Y(), A(), 64, 1, 1, 1, 8); Store();", {"invalid-argument"}),
    "no-register-of-extremes": ("float value, index; GetReduceRepeatMaxMinSpr(value, index);", {"unsupported"}),
    "past-an-allocation": ("Load(); LocalMemAllocator<> memory; Neg(memory.Alloc<float>(8), B(), 64); Store();", {"out-of-bounds"}),
}  # fmt: skip


# By a piece of the reason.
SKIPS = {
    "atomic modes": "SetCtrlSpr<6, 8>(1);",
    "hifloat8_t": "SetCtrlSpr<45, 45>(1);",
    "saturating integer": "SetCtrlSpr<53, 53>(1);",
    "get_buf": "get_buf(PIPE_V, 0, true);",
    "isOnlyOutput": "static constexpr LayerNormConfig c{false, false, true}; LayerNorm<float, float, false, c>(Y(), T_(), T_(), A(), B(), B(), 0.5f, {1, 8, 8}, {});",
    "saturates floats": "SetCtrlSpr<48, 48>(0);" + simt(""),
}


@pytest.fixture(scope="module")
def bench(new_bench):
    return new_bench(
        ROWS.snippets | SKIPS | {name: code for name, (code, _) in CHECKS.items()}, soc="ascend950", traced=True
    )


@pytest.mark.parametrize("reason", SKIPS)
def test_a_mode_that_the_model_lacks_skips_the_case(bench, reason):
    with pytest.raises(NotModelled, match=reason):
        bench.run(reason)


@pytest.mark.compares
@pytest.mark.parametrize("name", ROWS.on_the_model)
def test_it_gives_what_numpy_gives(bench, name):
    bench.check(name, ROWS.on_the_model[name])


@pytest.mark.parametrize("name", CHECKS)
def test_the_checks_reach_it(bench, name):
    assert bench.run(name, np.ones(1024, f32)).kinds == CHECKS[name][1]
