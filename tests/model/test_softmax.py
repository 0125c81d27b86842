"""The softmax family gives what its formulas give, and the checks see through it."""

import numpy as np
import pytest

M, K, USED = 3, 32, 27
SHAPE = f"SoftMaxTiling{{}}, {{{M}, {K}, {M}, {USED}}}"
SCRATCH = "T_<uint8_t>()"
STEP = "Y(), Y()[128], Y()[256], A(), Y()[384], B(), B()[128]"
PACKED = "static constexpr SoftmaxConfig packed{false, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC};"
PARTLY_WRITTEN = f"for (int r = 0; r < {M}; ++r) Adds(T_()[r * {K}], A()[r * {K}], 0.f, %d);"
STORE_USED = f"for (int r = 0; r < {M}; ++r) Adds(Y()[r * {K}], T_()[r * {K}], 0.f, {USED});"

RESULTS = {
    "plain": f"SoftMax(Y(), A(), {SHAPE});",
    "statistics": f"SoftMax<float>(Y(), Y()[128], Y()[256], A(), {SCRATCH}, {SHAPE});",
    "half": f"SoftMax<half>(Y<half>(), Y()[128], Y()[256], A<half>(), {SHAPE});",
    "simple": f"SimpleSoftMax(Y(), B(), B()[128], A(), {SHAPE});",
    "first step": f"const SoftMaxShapeInfo shape{{{M}, {K}, {M}, {USED}}};"
    f"SoftmaxFlashV2<float, false>({STEP}, SoftMaxFlashV2TilingFunc(shape, 4, 4, 4096), shape);",
    "next step": f"SoftmaxFlashV2<float, true>({STEP}, {SCRATCH}, {SHAPE});",
    "packed step": f"{PACKED} SoftmaxFlashV2<float, true, false, false, false, packed>"
    f"({STEP.replace('Y(), ', 'Y(), Y()[512], ', 1)}, {SHAPE});",
    "gradient": f"SoftmaxGrad(Y(), B(), A(), SoftMaxTiling{{}}, false, {{{M}, {K}, {M}, {USED}}});"
    f"SoftmaxGradFront(Y()[128], B(), A(), {SHAPE});",
}
FAULTS = {
    "stale padding": f"{PARTLY_WRITTEN % USED} SoftMax(T_(), T_(), {SHAPE}); {STORE_USED}",
    "stale element": f"{PARTLY_WRITTEN % (USED - 1)} SoftMax(T_(), T_(), {SHAPE}); {STORE_USED}",
    "short statistics": f"SoftMax(Y(), Y()[1016], Y()[256], A(), {SHAPE});",
    "unaligned rows": f"SoftMax(Y(), A(), SoftMaxTiling{{}}, {{{M}, {USED}, {M}, {USED}}});",
}

A, B = np.random.default_rng(0).uniform(-4, 4, (2, M, K)).astype("f4")
EARLIER_SUM, EARLIER_MAX = np.array([[[2], [3], [5]], [[9], [-1], [3.9]]], "f4")


@pytest.fixture(scope="module")
def bench(new_bench):
    return new_bench({name: f"Load(); {code} Store();" for name, code in (RESULTS | FAULTS).items()}, traced=True)


def outputs(bench, name, a=A, b=()):
    """Five tensors of 128 floats."""
    ran = bench.run(name, a, b)
    assert ran.findings == ()
    return ran.y.view("f4")[:640].reshape(5, 128)


def state(lanes):
    both = np.zeros((2, 128), "f4")
    both[:, : M * lanes] = np.repeat([EARLIER_SUM, EARLIER_MAX], lanes, axis=2).reshape(2, -1)
    return both


def maximum(rows):
    return rows[:, :USED].max(axis=1, keepdims=True)


def total(rows):
    return rows[:, :USED].sum(axis=1, keepdims=True, dtype="f8")


def check(actual, expected, lanes=K, rtol=1e-5):
    np.testing.assert_allclose(actual[: M * lanes].reshape(M, lanes), np.broadcast_to(expected, (M, lanes)), rtol, 1e-6)


@pytest.mark.compares
@pytest.mark.parametrize("name", ["plain", "statistics"])
def test_padding_stays_out_of_the_maximum_and_the_sum(bench, name):
    a = np.where(np.arange(K) < USED, A, 9).astype("f4")
    exp = np.exp(a - maximum(a))
    y, sums, maxima, *_ = outputs(bench, name, a)
    check(y, exp / total(exp))
    if name == "statistics":
        check(sums, total(exp), 8)
        check(maxima, maximum(a), 8)


@pytest.mark.compares
def test_half_rows_may_have_float_statistics(bench):
    a = A.astype("f2").astype("f4")
    exp = np.exp(a - maximum(a))
    y, sums, *_ = outputs(bench, "half", a.astype("f2"))
    check(y.view("f2"), exp / total(exp), rtol=1e-3)
    check(sums, total(exp), 8)


@pytest.mark.compares
def test_simple_softmax_takes_the_statistics_as_given(bench):
    check(outputs(bench, "simple", b=state(8))[0], np.exp(A - EARLIER_MAX) / EARLIER_SUM)


@pytest.mark.compares
def test_the_first_flash_step_does_not_divide_or_rescale(bench):
    y, sums, maxima, rescale, _ = outputs(bench, "first step", b=state(8))
    check(y, np.exp(A - maximum(A)))
    check(sums, total(np.exp(A - maximum(A))), 8)
    check(maxima, maximum(A), 8)
    assert set(rescale.view("u1")) == {bench.UNTOUCHED}


@pytest.mark.compares
@pytest.mark.parametrize(("name", "lanes"), [("next step", 8), ("packed step", 1)])
def test_a_later_flash_step_carries_the_earlier_ones(bench, name, lanes):
    y, sums, maxima, rescale, step_maxima = outputs(bench, name, b=state(lanes))
    peak = np.maximum(maximum(A), EARLIER_MAX)
    check(y, np.exp(A - peak))
    check(maxima, peak, lanes)
    check(rescale, np.exp(EARLIER_MAX - peak), lanes)
    check(sums, np.exp(EARLIER_MAX - peak) * EARLIER_SUM + total(np.exp(A - peak)), lanes)
    if lanes == 1:
        check(step_maxima, maximum(A), lanes)


@pytest.mark.compares
def test_the_gradient_and_its_sums(bench):
    y, sums, *_ = outputs(bench, "gradient", b=B)
    check(y, (B - total(A * B)) * A)
    check(sums, total(A * B), 8)


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("stale padding", set()),
        ("stale element", {"stale-read"}),
        ("short statistics", {"out-of-bounds"}),
        ("unaligned rows", {"invalid-argument"}),
    ],
)
def test_findings(bench, name, kinds):
    assert bench.run(name, A).kinds == kinds
