"""The instructions that move or combine bits, whatever they mean. One row serves for every type."""

import numpy as np

from ci_runner.kernels.conformance.tables import BITS_OF, front, u8

OFFSETS = "Arange(T_<int32_t>(), 49 * int(sizeof(S)), -int(sizeof(S)), 50);"


def chosen(a, b):
    return np.where(np.unpackbits(b.view(u8), bitorder="little")[:128], a[:128], a[128:256])


def woven(a, b):
    return np.stack([a[:64], b[:64]], 1)


MOVES = {
    "And": ("And(y, a, b, 96)", lambda a, b: (a & b)[:96]),
    "Or": ("Or(y, a, b, 96)", lambda a, b: (a | b)[:96]),
    "Not": ("Not(y, a, 96)", lambda a, b: ~a[:96]),
    "Duplicate": ("Duplicate(y, a.GetValue(1), 75)", lambda a, b: np.full(75, a[1])),
    "Copy": ("Copy(y, a, 256 / sizeof(S), 2, {1, 1, 8, 0})", lambda a, b: np.tile(a[: 256 // a.itemsize], 2)),
    "Copy-count": ("Copy(y, a, 96)", lambda a, b: a[:96]),
    "DataCopy": ("DataCopy(y, GB<S>(), 96)", lambda a, b: b[:96]),
    "Brcb": ("Brcb(y, a, 2, {1, 8})", lambda a, b: np.repeat(a[:16], 32 // a.itemsize)),
    "Gather": (f"{OFFSETS} Gather(y, a, T_<uint32_t>(), 0, 50)", lambda a, b: a[49::-1]),
    "Scatter": (f"{OFFSETS} Scatter(y, a, T_<uint32_t>(), 0, 50)", lambda a, b: a[49::-1]),
    "GatherMask": ("uint64_t n; GatherMask(y, a, 2, false, 0, {1, 2, 8, 0}, n)", lambda a, b: a[1 : 512 // a.itemsize : 2]),
    "Select": ("Select(y, B<uint8_t>(), a, a[128], SELMODE::VSEL_TENSOR_TENSOR_MODE, 128)", chosen),
    "Interleave": ("Interleave(y, y[64], a, b, 64)", woven),
    "DeInterleave": ("DeInterleave(y, y[64], a, b, 64)", lambda a, b: np.r_[a[:64], b[:64]].reshape(-1, 2).T),
}  # fmt: skip


def add_rows(table, name, types):
    code, values = MOVES[name]
    for cpp in types:
        table.bits(f"{name}-bits", code, front(values), cpp)


def add_rows_in_words(table, name):
    """npuArch 2201 counts lanes of 16 bits, whatever the type."""
    code, values = MOVES[name]

    def expect(a, b, y):
        y.view("u2")[:96] = values(a.view("u2"), b.view("u2"))

    for cpp in BITS_OF:
        table.bits(f"{name}-counts-16-bit-lanes", code, expect, cpp)
