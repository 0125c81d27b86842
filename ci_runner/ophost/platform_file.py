"""The entries of a SoC's platform file that tiling code reads."""

from ci_runner.domain.socs import Soc

_INTRINSICS = "AICoreintrinsicDtypeMap"

# By section and key: the value on npuArch 2201, and on 3510. An empty value means that the file lacks the entry.
_ARCHS = ("2201", "3510")
_BY_ARCH: dict[tuple[str, str], tuple[int | str, int | str]] = {
    ("SoCInfo", "core_type_list"): ("CubeCore,VectorCore", "CubeCore,VectorCore"),
    ("SoCInfo", "cube_vector_combine"): ("split", "split"),
    ("SoCInfo", "memory_size"): (64 << 30, 128 << 30),
    ("SoCInfo", "ai_cpu_cnt"): (6, 6),
    ("SoCInfo", "support_bf16"): (1, 1),
    ("SoCInfo", "support_inf_nan"): (1, 1),
    ("AICoreSpec", "bt_size"): (1024, 4096),
    ("AICoreSpec", "cube_freq"): (1850, 1800),
    **{("AICoreSpec", f"cube_{axis}_size"): (16, 16) for axis in "mnk"},
    ("AICoreSpec", "fb0_size"): (2048, 4096),
    ("AICoreSpec", "fb1_size"): (1024, 2048),
    ("AICoreSpec", "load3d_constraints"): ("", ""),
    ("AICoreSpec", "predicate_reg_width"): ("", 32),
    ("AICoreSpec", "support_fixpipe"): (1, 1),
    ("AICoreSpec", "ubbank_group_num"): (16, 8),
    ("AICoreSpec", "ubbank_num"): (64, 16),
    ("AICoreSpec", "ubbank_size"): (4096, 4096),
    ("AICoreSpec", "ubblock_size"): (32, 32),
    ("AICoreSpec", "vec_calc_size"): (128, 128),
    ("AICoreSpec", "vector_reg_width"): ("", 256),
    ("AICoreMemoryRates", "ddr_rate"): (32, 31),
    ("AICoreMemoryRates", "l2_rate"): (110, 100),
    (_INTRINSICS, "Intrinsic_conv_ub_to_ub"): ("", ""),
    (_INTRINSICS, "Intrinsic_data_move_l0c2ub"): ("", ""),
    (_INTRINSICS, "Intrinsic_data_move_l12bt"): ("u8,s8,f16,u16,s16,f32,s32,u32", "u8,s8,f16,bf16,u16,s16,f32,s32,u32"),
    (_INTRINSICS, "Intrinsic_data_move_l12ub"): ("", "u8,s8,f16,u16,s16,f32,s32,u32"),
    (_INTRINSICS, "Intrinsic_data_move_out2l1_dn2nz"): ("", "hif8,f8,u8,s8,f16,bf16,u16,s16,f32,s32,u32"),
    (_INTRINSICS, "Intrinsic_data_move_out2l1_nd2nz"): (
        "u8,s8,f16,bf16,u16,s16,f32,s32,u32",
        "hif8,f8,u8,s8,f16,bf16,u16,s16,f32,s32,u32",
    ),
    (_INTRINSICS, "Intrinsic_fix_pipe_l0c2out"): ("f32,s32,f16", "f32,s32,f16"),
    (_INTRINSICS, "Intrinsic_fix_pipe_l0c2ub"): ("", "f32,s32,f16"),
    (_INTRINSICS, "Intrinsic_matmul_ub_to_ub"): ("", ""),
    (_INTRINSICS, "Intrinsic_mmad"): (
        "u32u8u8,s32s8s8,s32u8s8,f16f16f16,f32f16f16,f16f16u2,u8,s8,f162f16,f162f32,f16u2,u8s8,h322f32,f32f32f32,f322f32",
        "s8,f162f32,s4,bf162f32,f322f32,h322f32,s32s8s8,f16f16f16,f32f16f16,s32u8u2,f16f16u2,s32s4s4,e4m3e4m3,e4m3e5m2,"
        "e5m2e4m3,e5m2e5m2",
    ),
}
_FIXPIPE_BYTES = (7168, 4096)
"""The whole buffer. On npuArch 2201 `fb0_size` is only its first part, and catlass's kernels reserve all of it."""


def bias_table_and_fixpipe_bytes(soc: Soc) -> list[int | str]:
    column = _ARCHS.index(soc.npu_arch)
    return [_BY_ARCH["AICoreSpec", "bt_size"][column], _FIXPIPE_BYTES[column]]


def platform_entries(soc: Soc) -> dict[tuple[str, str], int | str]:
    entries: dict[tuple[str, str], int | str] = {
        ("version", "Short_SoC_version"): soc.short_name,
        ("version", "NpuArch"): soc.npu_arch,
    }
    if soc.npu_arch in _ARCHS:
        entries |= {key: values[_ARCHS.index(soc.npu_arch)] for key, values in _BY_ARCH.items()}
    if chip := soc.chip:
        entries |= {
            ("version", "SoC_version"): chip.name,
            ("SoCInfo", "ai_core_cnt"): chip.cube_cores,
            ("SoCInfo", "cube_core_cnt"): chip.cube_cores,
            ("SoCInfo", "vector_core_cnt"): chip.vector_cores,
            ("SoCInfo", "l2_size"): chip.l2,
            ("AICoreSpec", "l0_a_size"): chip.l0a,
            ("AICoreSpec", "l0_b_size"): chip.l0b,
            ("AICoreSpec", "l0_c_size"): chip.l0c,
            ("AICoreSpec", "l1_size"): chip.l1,
            ("AICoreSpec", "ub_size"): chip.ub,
        }
    return entries
