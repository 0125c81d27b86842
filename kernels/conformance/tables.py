"""Tables of snippets, each with what numpy makes of the same inputs."""

import re
from dataclasses import dataclass
from functools import cached_property

import ml_dtypes
import numpy as np

f16, f32, f64, c64 = map(np.dtype, ["f2", "f4", "f8", "c8"])
i8, u8, i16, u16, i32, u32, i64, u64 = INTEGERS = tuple(np.dtype(kind + size) for size in "1248" for kind in "iu")
bf16, e4m3, e5m2, truth = map(np.dtype, [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, bool])
c32 = np.dtype([("real", f16), ("imag", f16)])
CPP = {f16: "half", f32: "float", f64: "double", bf16: "bfloat16_t", c64: "complex64", truth: "bool"}
CPP |= {c32: "complex32", e4m3: "fp8_e4m3fn_t", e5m2: "fp8_e5m2_t"} | {dtype: f"{dtype}_t" for dtype in INTEGERS}
FLOATS, REALS, COMPLEXES = (f16, f32), (f16, bf16, f32), (c32, c64)
SIGNED_INTEGERS, INT64S, WIDE_INTEGERS = INTEGERS[::2], (i64, u64), INTEGERS[2:]
BITS_OF = {cpp: np.dtype(f"u{dtype.itemsize}") for dtype, cpp in CPP.items()}
BITS_OF |= dict.fromkeys(["int4b_t", "fp4x2_e2m1_t", "fp4x2_e1m2_t", "hifloat8_t", "fp8_e8m0_t"], u8)
"""Every element type by its name in C++, with the integer that holds its bits."""
BYTES = 4096
TAIL = 203
COMPARISONS = {"LT": np.less, "GT": np.greater, "EQ": np.equal, "LE": np.less_equal, "GE": np.greater_equal, "NE": np.not_equal}  # fmt: skip
ROUNDINGS = {"RINT": np.rint, "FLOOR": np.floor, "CEIL": np.ceil, "TRUNC": np.trunc, "ROUND": lambda a: np.trunc(a + np.copysign(0.5, a))}  # fmt: skip

# A mask with holes, and for the destination and each source the strides of its blocks and of its repeats.
BITS = 0x1_F0F0_0000_0000_00A5
HOLES = f"uint64_t bits[] = {{{BITS % 2**64}u, sizeof(S) < 4 && sizeof(D) < 4}};"
STRIDES = ((2, 17), (1, 9), (3, 25))
OF_ONE, OF_TWO = "bits, 2, {2, 1, 17, 9}", "bits, 2, {2, 1, 3, 17, 9, 25}"
PARTS = {c32: f16, c64: f32}


def spelled(*dtypes):
    return [CPP[dtype] for dtype in dtypes]


def all_but(*types):
    return set(BITS_OF) - {CPP.get(dtype, dtype) for dtype in types}


def drawn(dtype, domain, shape):
    random = np.random.default_rng(0)
    if isinstance(domain, range):
        return random.choice(domain, shape).astype(dtype)
    if domain is None and dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = random.integers(limits.min + 1, limits.max, shape, dtype, endpoint=True)
        values >>= random.integers(0, limits.bits, shape, dtype) * random.integers(0, 2, shape, dtype)
        return values + (values == 0)
    return random.uniform(*(domain or (-9, 9)), shape).astype(dtype)


def typed(values, dtype):
    values = np.asarray(values)
    return (
        values.astype("c16").view(f64).astype(f16).view(c32) if dtype == c32 != values.dtype else values.astype(dtype)
    )


@dataclass(frozen=True)
class Row:
    code: str
    expect: object
    """Takes a, b and y as arrays of their types, and writes into y."""
    source: np.dtype
    target: np.dtype
    domain: tuple | range | None
    """The bounds of the inputs, or a range of whole ones. With none, integers have any size but 0."""
    ulps: int
    b: object

    def inputs(self):
        real = PARTS.get(self.source, self.source)
        a, b = drawn(real, self.domain, (2, BYTES // real.itemsize)).view(self.source)
        if self.b is not None:
            b[: len(self.b)] = typed(self.b, self.source)
        return a, b

    @property
    def compared(self):
        """The type in which its output is compared."""
        return (PARTS | {truth: u8}).get(self.target, self.target)


class Table(dict):
    """The rows that the vendor's compiler takes, by name."""

    def __init__(self, preamble="", rejected=None):
        """`rejected` gives, by instruction, the types that the model takes and the vendor's implementation does not."""
        self._preamble, self._rejected = preamble, rejected or {}
        self.model_only = {}

    def add(self, name, cpp, row):
        """A name begins with the instruction, and `cpp` is the type that it is given."""
        assert name not in self and name not in self.model_only, name
        rejected = cpp in self._rejected.get(re.match(r"\w*", name)[0], ())
        (self.model_only if rejected else self)[name] = row

    def row(self, name, code, expect, source=f32, target=None, domain=(-4, 4), ulps=0, b=None):
        """In `code`, `a`, `b` and `y` are tensors, and S and D their types."""
        target = target or source
        row = Row(self._around(code, CPP[source], CPP[target]), expect, source, target, domain, ulps, b)
        self.add(named(name, source, target), CPP[source], row)

    def bits(self, name, code, expect, cpp):
        """A row of any type, which `expect` sees as unsigned integers."""
        # npuArch 2201 has no short names for these.
        spelling = {"complex32": "Complex<half>", "complex64": "Complex<float>"}.get(cpp, cpp)
        row = Row(self._around(code, spelling, spelling), expect, BITS_OF[cpp], BITS_OF[cpp], any_bits(cpp), 0, None)
        self.add(f"{name}-{cpp}", cpp, row)

    def _around(self, code, source, target):
        declare = f"using S = {source}; using D = {target}; auto a = A<S>(), b = B<S>(); auto y = Y<D>();"
        return f"Load(); {declare} {self._preamble} {code}; Store();"

    @cached_property
    def on_the_model(self):
        return self | self.model_only

    @property
    def snippets(self):
        return {name: row.code for name, row in self.on_the_model.items()}


def named(name, source, target):
    return "-".join([name, *("complex32" if dtype == c32 else str(dtype) for dtype in dict.fromkeys([source, target]))])


def any_bits(cpp):
    return range(2) if cpp == "bool" else None


def front(values):
    def expect(a, b, y):
        result = np.asarray(values(a, b))
        y[: result.size] = typed(result.reshape(-1), y.dtype)

    return expect


def exact(values):
    """In the widest type of their kind, so that a result is rounded once."""
    if values.dtype == c32:
        return values.view(f16).astype(f64).view("c16")
    return values.astype({"i": i64, "u": i64 if values.itemsize < 8 else u64, "c": "c16"}.get(values.dtype.kind, f64))


def quotient(a, b):
    """One of integers is rounded toward zero."""
    return (a - np.fmod(a, b)) // b if np.result_type(a, b).kind in "iu" else a / b


def lanewise(function):
    return front(lambda a, b: function(exact(a[:TAIL]), exact(b[:TAIL])))


def places(array, lanes, strides):
    """Where the documentation puts these pairs of a repeat and a lane."""
    (repeat, lane), per_block = np.transpose(lanes), 32 // array.itemsize
    return (repeat * strides[1] + lane // per_block * strides[0]) * per_block + lane % per_block


def with_holes(*arrays):
    return [(repeat, lane) for repeat in (0, 1) for lane in range(256 // max(x.itemsize for x in arrays)) if BITS >> lane & 1]  # fmt: skip


def strided(function, lanes=with_holes, strides=STRIDES):
    """By default, of a call that ends in `OF_ONE` or `OF_TWO`."""

    def expect(a, b, y):
        at_y, at_a, at_b = (places(x, lanes(a, y), each) for x, each in zip((y, a, b), strides, strict=True))
        y[at_y] = function(exact(a[at_a]), exact(b[at_b]))

    return expect


def converted(values, target, mode, saturate=False):
    """Rounds to the spacing that the type has there. A long double holds each value, and each step is exact."""
    integral = (ROUNDINGS | {"NONE": np.rint, "ODD": lambda a: np.where(np.floor(a) % 2, np.floor(a), np.ceil(a))})[
        mode
    ]
    values = (values if values.dtype.kind in "iuO" or values.dtype == np.longdouble else values.astype(f64)).astype(
        np.longdouble
    )
    if target.kind in "iu":
        return np.nan_to_num(integral(values)).clip(np.iinfo(target).min, np.iinfo(target).max).astype(target)
    limits = ml_dtypes.finfo(target)
    step = 2.0 ** (np.maximum(np.frexp(values)[1] - 1, limits.minexp) - limits.nmant)
    rounded = (integral(values / step) * step).astype(f64)
    return (np.nan_to_num(rounded).clip(float(limits.min), float(limits.max)) if saturate else rounded).astype(target)


def packed(truths):
    return np.packbits(np.asarray(truths, bool), bitorder="little")


def tree(rows):
    """The sums of rows whose length is a power of two, added as the hardware adds them."""
    return rows[..., 0] if rows.shape[-1] == 1 else tree(rows[..., ::2] + rows[..., 1::2])


def with_index(values, indices):
    return np.stack([values, np.asarray(indices).astype(f"u{values.itemsize}").view(values.dtype)], axis=-1)


def each(function):
    return np.vectorize(function, otypes="d")
