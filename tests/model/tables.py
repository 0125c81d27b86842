"""Tables of snippets, each with what numpy makes of the same inputs."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

f16, f32, f64, c64 = map(np.dtype, ["f2", "f4", "f8", "c8"])
i8, u8, i16, u16, i32, u32, i64, u64 = INTEGERS = tuple(np.dtype(kind + size) for size in "1248" for kind in "iu")
bf16, e4m3, e5m2, truth = map(np.dtype, [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, bool])
CPP = {f16: "half", f32: "float", f64: "double", bf16: "bfloat16_t", c64: "complex64", truth: "bool"}
CPP |= {e4m3: "fp8_e4m3fn_t", e5m2: "fp8_e5m2_t"} | {dtype: f"{dtype}_t" for dtype in INTEGERS}
BYTES = 4096
TAIL = 203


@dataclass(frozen=True)
class Row:
    code: str
    expect: object
    """Takes a, b and y as arrays of their types, and writes into y."""
    source: np.dtype
    target: np.dtype
    domain: tuple
    ulps: int
    b: object

    def check(self, bench, name):
        real = f32 if self.source == c64 else self.source
        drawn = np.random.default_rng(0).uniform(*self.domain, (2, BYTES // real.itemsize))
        a, b = drawn.astype(real).view(self.source)
        if self.b is not None:
            b[: len(self.b)] = self.b
        expected = np.full(BYTES, bench.UNTOUCHED, u8).view(self.target)
        self.expect(a, b, expected)

        ran = bench.run(name, a, b)

        assert ran.findings == ()
        compared = {c64: f32, truth: u8}.get(self.target, self.target)
        actual, expected = ran.y.view(compared), expected.view(compared)
        if self.ulps:
            np.testing.assert_array_max_ulp(actual, expected, self.ulps)
        else:
            exact = compared if compared in INTEGERS else f64
            np.testing.assert_array_equal(actual.astype(exact), expected.astype(exact))


class Table(dict):
    def row(self, name, code, expect, source=f32, target=None, domain=(-4, 4), ulps=0, b=None):
        """In `code`, `a`, `b` and `y` are tensors, and S and D their types."""
        target = target or source
        declare = f"using S = {CPP[source]}; using D = {CPP[target]}; auto a = A<S>(), b = B<S>(); auto y = Y<D>();"
        name = f"{name}-{source}" + (f"-{target}" if target != source else "")
        assert name not in self
        self[name] = Row(f"Load(); {declare} {code}; Store();", expect, source, target, domain, ulps, b)

    @property
    def snippets(self):
        return {name: row.code for name, row in self.items()}


def front(values):
    def expect(a, b, y):
        result = np.asarray(values(a, b))
        y[: result.size] = result.reshape(-1)

    return expect


def lanewise(function):
    """In the widest type of their kind, and then rounded once."""
    widest = {"i": i64, "u": i64, "c": "c16"}
    return front(lambda a, b: function(*(x[:TAIL].astype(widest.get(x.dtype.kind, f64)) for x in (a, b))))


def each(function):
    return np.vectorize(function, otypes="d")
