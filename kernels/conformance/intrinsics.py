"""The compiler's bare intrinsics on npuArch 2201, and one more thing that only g++ accepts."""

import numpy as np

from ci_runner.kernels.conformance.tables import (
    COMPARISONS,
    HOLES,
    Table,
    bf16,
    converted,
    f16,
    f32,
    front,
    i8,
    i16,
    i32,
    i64,
    packed,
    strided,
    tree,
    u8,
    u16,
    u32,
)

ROWS = Table(
    "auto *pa = (__ubuf__ S*)a.GetPhyAddr(), *pb = (__ubuf__ S*)b.GetPhyAddr(); auto* py = (__ubuf__ D*)y.GetPhyAddr(); auto* t = (__ubuf__ uint8_t*)T_().GetPhyAddr();"
)
row = ROWS.row

FLOATS, POSITIVE = (f16, f32), (0.01, 9)
ONE, TWO = "2, 1, 1, 8, 8", "2, 1, 1, 1, 8, 8, 8"
MASK = f"{HOLES} set_vector_mask(bits[1], bits[0]);"
COUNT = "set_mask_count(); set_vector_mask(0, {});".format
FROM_2 = "vector_dup(py, 2, 2, 2, 1, 17, 9);"

# fmt: off
for sources, lanes, rows in [
    ("pa", "2, 2, 1, 17, 9", [
        ("vabs", FLOATS, (-4, 4), 0, lambda a, b: abs(a)), ("vrelu", (f16, i32), (-4, 4), 0, lambda a, b: np.maximum(a, 0)),
        ("vsqrt", FLOATS, POSITIVE, 0, lambda a, b: np.sqrt(a)), ("vrec", FLOATS, POSITIVE, 0, lambda a, b: 1 / a),
        ("vrsqrt", FLOATS, POSITIVE, 2, lambda a, b: a**-0.5), ("vexp", FLOATS, (-4, 4), 1, lambda a, b: np.exp(a)),
        ("vln", FLOATS, POSITIVE, 1, lambda a, b: np.log(a)), ("vnot", (i16,), (-999, 999), 0, lambda a, b: ~a),
        ("vcopy", (u16, u32), (0, 999), 0, lambda a, b: a),
    ]),
    ("pa, 3", "2, 2, 1, 17, 9", [
        ("vadds", (f16, i32), (-9, 9), 0, lambda a, b: a + 3), ("vmuls", (f32, i16), (-9, 9), 0, lambda a, b: a * 3),
        ("vmaxs", (f16, i32), (-9, 9), 0, lambda a, b: np.maximum(a, 3)), ("vmins", (f32, i16), (-9, 9), 0, lambda a, b: np.minimum(a, 3)),
        ("vlrelu", FLOATS, (-9, 9), 0, lambda a, b: np.where(a < 0, a * 3, a)), ("vaxpy", FLOATS, POSITIVE, 1, lambda a, b: a * 3 + 2),
    ]),
    ("pa, pb", "2, 2, 1, 3, 17, 9, 25", [
        ("vadd", (f16, i32), (-9, 9), 0, np.add), ("vsub", (f32, i16), (-9, 9), 0, np.subtract), ("vmul", (f16, i32), (-9, 9), 0, np.multiply),
        ("vdiv", FLOATS, POSITIVE, 0, np.divide), ("vmax", (f32, i16), (-9, 9), 0, np.maximum), ("vmin", (f16, i32), (-9, 9), 0, np.minimum),
        ("vand", (u16,), (0, 999), 0, np.bitwise_and), ("vor", (i16,), (0, 999), 0, np.bitwise_or),
        ("vaddrelu", FLOATS, (-9, 9), 0, lambda a, b: np.maximum(a + b, 0)), ("vsubrelu", FLOATS, (-9, 9), 0, lambda a, b: np.maximum(a - b, 0)),
        ("vmla", FLOATS, POSITIVE, 1, lambda a, b: a * b + 2), ("vmadd", FLOATS, (-9, 9), 0, lambda a, b: a * 2 + b),
        ("vmaddrelu", FLOATS, (-9, 9), 0, lambda a, b: np.maximum(a * 2 + b, 0)),
    ]),
]:
    for name, types, domain, ulps, function in rows:
        for dtype in types:
            row(name, f"{MASK} {FROM_2} {name}(py, {sources}, {lanes})", strided(function), dtype, domain=domain, ulps=ulps)

TYPES = {"bf16": bf16, "f16": f16, "f32": f32, "s8": i8, "u8": u8, "s16": i16, "s32": i32, "s64": i64}
MODES = {"_": "NONE", "r": "RINT", "a": "ROUND", "f": "FLOOR", "c": "CEIL", "z": "TRUNC", "o": "ODD"}
# The steps are such that some values are ties.
for source, target, suffixes, first, step in [
    ("bf16", "f32", "_", -8, 0.25), ("f16", "f32", "_", -8, 0.25), ("s8", "f16", "_", -64, 1), ("u8", "f16", "_", 99, 1),
    ("s16", "f32", "_", -999, 9), ("s32", "s16", "_", -60000, 999), ("s32", "s64", "_", -60000, 999), ("s64", "s32", "_", -(1 << 32), 1 << 27),
    ("bf16", "s32", "rafcz", -8, 0.25), ("f16", "s16", "rafcz", -8, 0.25), ("f16", "s32", "rafcz", -8, 0.25),
    ("f16", "s8", "_rafcz", -150, 2.25), ("f16", "u8", "_rafcz", -9, 2.25),
    *(("f32", target, "rafcz", -8, 0.25) for target in ("f32", "s16", "s32", "s64")),
    ("f32", "bf16", "rafcz", -999, 15.5), ("f32", "f16", "_rafczo", -4000, 62.5),
    ("s16", "f16", "_rafcz", -16000, 251), ("s32", "f32", "_rafcz", -(1 << 27), (1 << 21) + 1), ("s64", "f32", "rafcz", -(1 << 27), (1 << 22) + 1),
]:
    for suffix in suffixes:
        name, to = f"vconv_{source}2{target}{suffix.strip('_')}", TYPES[target]
        widest = max(to.itemsize, TYPES[source].itemsize)
        strides = ", ".join(str(8 * each.itemsize // widest) for each in (to, TYPES[source]))
        through = i32 if source == target else to
        expect = front(lambda a, b, through=through, mode=MODES[suffix], count=512 // widest: converted(b[:count], through, mode))
        row(name, f"{name}(py, pb, 2, 1, 1, {strides})", expect, TYPES[source], to, (0, 4), b=first + step * np.arange(256 // widest * 2))

for mode, holds in COMPARISONS.items():
    suffix, options = mode.lower(), {"source": f16, "target": u8, "domain": (1000, 1004)}
    row(f"vcmpv_{suffix}", f"vcmpv_{suffix}(py, pa, pb, {TWO})", front(lambda a, b, f=holds: packed(f(a, b)[:256])), **options)
    row(f"vcmpvs_{suffix}", f"vcmpvs_{suffix}(py, pa, 1002, {ONE})", front(lambda a, b, f=holds: packed(f(a, 1002)[:256])), **options)
    row(f"vcmp_{suffix}", f"vcmp_{suffix}(pa, pb, 1, 1, 1, 1, 8, 8, 8); get_cmpmask(py)", front(lambda a, b, f=holds: packed(f(a, b)[:128])), **options)

for dtype in FLOATS:
    for name, rest, size, function in [
        ("vcadd", ", false", 256, tree), ("vcmax", ", Order_t::ONLY_VALUE", 256, lambda rows: rows.max(1)),
        ("vcgadd", "", 32, tree), ("vcgmax", "", 32, lambda rows: rows.max(1)), ("vcgmin", "", 32, lambda rows: rows.min(1)),
        ("vcpadd", "", 2 * dtype.itemsize, tree),
    ]:
        row(name, f"{name}(py, pa, 2, 1, 1, 16{rest})", front(lambda a, b, f=function, size=size: f(a.reshape(8, 2, -1)[:2, 0].reshape(-1, size // a.itemsize))), dtype)

for dtype in (u8, u16, u32):
    bits, options = 8 * dtype.itemsize, {"source": dtype, "domain": (0, 200)}
    row(
        "a padded copy",
        f"set_mov_pad_val(7); copy_gm_to_ubuf_align_b{bits}(py, memory[0], 0, 1, 32 - 3 * sizeof(S), 1, 2, 0, 0)",
        front(lambda a, b: np.pad(a[: 32 // a.itemsize - 3], (1, 2), constant_values=7)),
        **options,
    )
    row(
        "a copy of short rows",
        f"copy_ubuf_to_gm_align_b{bits}(memory[3], pa, 0, 8, 12, 0, 0, 1, 0); pipe_barrier(PIPE_ALL);"
        " DataCopy(y, GW<S>(), 96 / sizeof(S))",
        front(lambda a, b: a.reshape(64, -1)[:8, : 12 // a.itemsize]),
        **options,
    )

for name, code, function in [
    ("a count in the mask", COUNT(70) + "vadds(py, pa, 1, 1, 1, 1, 8, 8)", lambda a, b: a[:70] + 1),
    ("vsel by the register", "vcmp_lt(pa, pb, 1, 1, 1, 1, 8, 8, 8); vsel(py, pa, pb, 1, 1, 1, 1, 8, 8, 8)", lambda a, b: np.minimum(a, b)[:64]),
    ("vsel with a scalar", f"vcmpvs_gt(t, pa, 1, {ONE}); set_cmpmask(pb); vsel(py, pa, t, {TWO}, 1)", lambda a, b: np.where(a > 1, a, b[0])[:128]),
    ("vcmin", "vcmin(py, pa, 2, 1, 1, 8, ONLY_INDEX)", lambda a, b: a[:128].reshape(2, 64).argmin(1).astype(i32).view(f32)),
    ("vbrcb", "vbrcb((__ubuf__ uint32_t*)py, (__ubuf__ uint32_t*)pa, 1, 8, 2)", lambda a, b: a[:16].repeat(8)),
    ("vgather", "Arange(T_<int32_t>(), 252, -4, 64); vgather((__ubuf__ uint32_t*)py, (__ubuf__ uint32_t*)t, (uint64_t)pb, 8, 1)", lambda a, b: b[63::-1]),
    ("vreducev2", COUNT(10) + "vreducev2((__ubuf__ uint32_t*)py, (__ubuf__ uint32_t*)pa, (__ubuf__ uint32_t*)pa, 1, 1, 2, 8, 0); y.SetValue(5, get_rsvd_cnt())", lambda a, b: np.r_[a[1:10:2], 5]),
    (
        "copies of blocks",
        "copy_ubuf_to_gm(memory[3], pa, 0, 3, 1, 1, 0); pipe_barrier(PIPE_ALL);"
        " copy_gm_to_ubuf(t, memory[3], 0, 2, 1, 1, 0); pipe_barrier(PIPE_ALL);"
        " copy_ubuf_to_ubuf(py, t, 0, 1, 2, 0, 0)",
        lambda a, b: a.reshape(-1, 8)[:5:4],
    ),
    ("a zeroed array of variable length", "int counts[GetBlockNum() + 2] = {0}; counts[1] = 7; for (int i = 0; i < 3; ++i) y.SetValue(i, counts[i])", lambda a, b: [0, 7, 0]),
]:
    row(name, code, front(function))
# fmt: on
