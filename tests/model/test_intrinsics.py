"""The compiler's bare intrinsics on npuArch 2201 against numpy, and one more thing that only g++ accepts."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

f32, i32 = np.float32, np.int32
A, B = np.random.default_rng(0).integers(1, 200, (2, 128)).astype(f32) / 4
POINTERS = "auto* a = (float*)A().GetPhyAddr(); auto* b = (float*)B().GetPhyAddr(); auto* y = (float*)Y().GetPhyAddr(); auto* t = (uint8_t*)T_().GetPhyAddr();"
ONE, TWO = "2, 1, 1, 8, 8", "2, 1, 1, 1, 8, 8, 8"
COUNT = "set_mask_count(); set_vector_mask(0, {});".format
UNTOUCHED = np.frombuffer(b"\xab" * 4, f32)
COMPARISONS = {"eq": np.equal, "ne": np.not_equal, "lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal}  # fmt: skip

ROWS = {
    **{name: (f"{name}(y, a, {ONE});", value) for name, value in {"vabs": A, "vrelu": A, "vsqrt": np.sqrt(A), "vrec": 1 / A}.items()},
    **{name: (f"{name}(y, a, 9, {ONE});", value) for name, value in {"vadds": A + 9, "vmuls": A * 9, "vmaxs": np.maximum(A, 9), "vmins": np.minimum(A, 9)}.items()},
    **{name: (f"{name}(y, a, b, {TWO});", value) for name, value in {"vadd": A + B, "vsub": A - B, "vmul": A * B, "vdiv": A / B, "vmax": np.maximum(A, B), "vmin": np.minimum(A, B), "vsubrelu": np.maximum(A - B, 0)}.items()},
    **{name: (f"vector_dup(y, 2, {ONE}); {name}(y, a, b, {TWO});", value) for name, value in {"vmla": A * B + 2, "vmadd": A * 2 + B}.items()},
    **{f"vconv {mode}": (f"vconv_f322s32{mode}((int32_t*)y, a, {ONE});", value.astype(i32)) for mode, value in {"r": np.rint(A), "a": np.floor(A + 0.5), "f": np.floor(A), "c": np.ceil(A), "z": np.trunc(A)}.items()},
    **{f"vcmpv_{name}": (f"vcmpv_{name}((uint8_t*)y, a, b, {TWO});", np.packbits(compare(A, B), bitorder="little")) for name, compare in COMPARISONS.items()},
    "narrowing strides": ("vconv_f322bf16r((bfloat16_t*)y, a, 2, 1, 1, 4, 8);", A.astype(bfloat16)),
    "strides of each source": ("vadd(y, a, b, 1, 1, 2, 0, 8, 8, 8);", A.reshape(16, 8)[::2] + B[:8]),
    "a count in the mask": (COUNT(70) + "vadds(y, a, 1, 1, 1, 1, 8, 8);", np.append(A[:70] + 1, UNTOUCHED)),
    "vsel by the register": ("vcmp_lt(a, b, 1, 1, 1, 1, 8, 8, 8); vsel(y, a, b, 1, 1, 1, 1, 8, 8, 8);", np.minimum(A, B)[:64]),
    "vsel with a scalar": (f"vcmpvs_gt(t, a, 20, {ONE}); set_cmpmask(b); vsel(y, a, t, {TWO}, 1);", np.where(A > 20, A, B[0])),
    "vcmax": ("vcmax(y, a, 2, 1, 1, 8, Order_t::ONLY_VALUE);", A.reshape(2, 64).max(1)),
    "vcmin": ("vcmin(y, a, 2, 1, 1, 8, ONLY_INDEX);", A.reshape(2, 64).argmin(1).astype(i32)),
    "vcadd": ("vcadd(y, a, 2, 1, 1, 8, false);", A.reshape(2, 64).sum(1)),
    "vcgadd": ("vcgadd(y, a, 2, 1, 1, 8);", A.reshape(16, 8).sum(1)),
    "vbrcb": ("vbrcb((uint32_t*)y, (uint32_t*)a, 1, 8, 2);", A[:16].repeat(8)),
    "vgather": ("Arange(T_<int32_t>(), 252, -4, 64); vgather((uint32_t*)y, (uint32_t*)t, (uint64_t)b, 8, 1);", B[63::-1]),
    "vreducev2": (COUNT(10) + "vreducev2((uint32_t*)y, (uint32_t*)a, (uint32_t*)a, 1, 1, 2, 8, 0); Y().SetValue(5, get_rsvd_cnt());", np.append(A[1:10:2], f32(5))),
    "copies of blocks": ("copy_gm_to_ubuf(t, memory[0], 0, 2, 1, 1, 0); pipe_barrier(PIPE_ALL); copy_ubuf_to_ubuf(y, t, 0, 1, 2, 0, 0);", A.reshape(16, 8)[:3:2]),
    "a padded copy": ("set_mov_pad_val(0x3F800000); copy_gm_to_ubuf_align_b32(y, memory[0], 0, 1, 20, 1, 2, 0, 0);", np.pad(A[:5], (1, 2), constant_values=1)),
    "a zeroed array of variable length": ("int counts[GetBlockNum() + 2] = {0}; counts[1] = 7; for (int i = 0; i < 3; ++i) Y().SetValue(i, counts[i]);", f32([0, 7, 0])),
}  # fmt: skip


@pytest.fixture(scope="module")
def bench(new_bench):
    return new_bench({name: f"Load(); {POINTERS} {code} Store();" for name, (code, _) in ROWS.items()})


@pytest.mark.parametrize("name", ROWS)
def test_it_computes_what_numpy_does(bench, name):
    expected = ROWS[name][1]
    ran = bench.run(name, A, B)
    assert ran.findings == ()
    np.testing.assert_array_equal(np.frombuffer(ran.y, expected.dtype, expected.size), expected.ravel())
