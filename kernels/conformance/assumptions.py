"""What the model assumes where the documentation is silent or contradicts itself. Only a device can settle these."""

from dataclasses import dataclass

import numpy as np

from ci_runner.kernels.conformance.benches import BARE, BARE_CUBE, CUBE, VECTOR
from ci_runner.kernels.conformance.tables import f16, f32, i32


@dataclass(frozen=True)
class Assumption:
    name: str
    claim: str
    bench: str
    code: str
    a: object = ()
    b: object = ()
    count: int = 8
    """The elements that the output begins with, and that the snippet writes."""
    dtype: np.dtype = f32
    before: str = ""
    """A kernel that every core runs first. The model runs both as one, which is to assume that all state lasts."""
    risky: bool = False
    """It may hang or fault a core."""
    reading: object = None
    """Puts an output into words."""


def on_vectors(name, claim, code, **options):
    return Assumption(name, claim, VECTOR, f"Load(); {code}; Store();", **options)


# HF32. Element i has mantissa bit i + 1 set, and then come ties at each place: below an even and below an odd bit.
PLACES = np.arange(1, 24)
HF32_OPERANDS = np.r_[1 + 2.0**-PLACES, 1 + 3 * 2.0**-PLACES, np.ones(2)].astype(f32)


def hf32_reading(y):
    kept = int(np.cumprod(y[:23] == HF32_OPERANDS[:23]).sum())
    if kept >= 23:
        return "no rounding"
    ups = (bool(y[kept] > 1), bool(y[23 + kept] > HF32_OPERANDS[23 + kept]))
    ties = {(False, True): "to even", (False, False): "toward zero", (True, True): "away from zero", (True, False): "to odd"}[ups]  # fmt: skip
    return f"{kept} mantissa bits, with ties {ties}"


def choice(**meanings):
    """By the output's first element."""
    return lambda y: next((name.replace("_", " ") for name, value in meanings.items() if y[0] == value), "neither")


TINY, ONES = np.full(8, 1e-40, f32), np.ones(8, f32)
SPECIAL = np.float32([np.nan, np.inf, -np.inf, 3e9, -3e9, 0.5, 1.5, -0.0])
SUBNORMALS = "Instructions on tensors keep subnormal values"
HF32_ON, HF32_OFF = "SetHF32Mode(HF32Mode::ENABLE);", "SetHF32Mode(HF32Mode::DISABLE);"
MMAD = "Mmad(C<float>(), A(), B(), Sides(16, 16, 16, 0, false));"
SQUARE = np.ones(256, f16)

# fmt: off
ASSUMPTIONS = [
    *(
        Assumption(
            f"HF32 with {mode}, of the {side} operand", "HF32 keeps 11 mantissa bits on npuArch 2201 and 10 on 3510, with ties to even or toward zero", CUBE,
            f"{HF32_ON} SetHF32TransMode(HF32TransMode::{mode}); Product<float>({shape}, 1); Out({shape}); {HF32_OFF}",
            *operands, count=48, reading=hf32_reading,
        )
        for mode in ("NEAREST_EVEN", "NEAREST_ZERO")
        for side, shape, operands in (("left", "48, 1", (HF32_OPERANDS, ONES)), ("right", "1, 48", (ONES, HF32_OPERANDS)))
    ),
    Assumption("sums of a product", "Mmad adds its terms in order, in float32", CUBE, "Product<float>(16, 16, 8); Out(16, 16);", np.tile(np.float32([2**24, 1, 1, 1, 1, 1, 1, -(2**24)]), 16), np.ones(128, f32), count=256),
    Assumption("small accumulations", "An Mmad of fewer than 10 fractals needs a barrier before the next one. The model warns, and adds all", CUBE, f"Product(16, 16, 16); for (int i = 0; i < 8; ++i) {MMAD} All(); Out(16, 16);", SQUARE, SQUARE, count=256, reading=choice(no_sum_is_lost=144)),
    *(on_vectors(f"subnormals in {name}", SUBNORMALS, f"{name}(Y(), A(), B(), 8)", a=TINY, b=ONES * factor) for name, factor in (("Add", 0), ("Mul", 1), ("Div", 1))),
    on_vectors("subnormals in Sqrt", SUBNORMALS, "Sqrt(Y(), A(), 8)", a=TINY),
    on_vectors("subnormals in Exp", SUBNORMALS, "Exp(Y(), A(), 8)", a=np.full(8, -95, f32)),
    on_vectors("subnormals in Cast", SUBNORMALS, "Cast(Y<half>(), A(), RoundMode::CAST_RINT, 8)", a=ONES * 1e-6, dtype=f16),
    on_vectors("overflow in Add", "A launch starts in the mode that keeps infinities and NaN", "Add(Y<half>(), A<half>(), A<half>(), 8)", a=np.float16([6e4, -6e4, np.inf, np.nan, 1, 1, 1, 1]), dtype=f16),
    on_vectors("overflow in Cast", "A launch starts in the mode that keeps infinities and NaN", "Cast(Y<half>(), A(), RoundMode::CAST_RINT, 8)", a=SPECIAL, dtype=f16),
    on_vectors("NaN and infinities to integers", "A cast to an integer saturates, and gives 0 for NaN", "Cast(Y<int32_t>(), A(), RoundMode::CAST_RINT, 8)", a=SPECIAL, dtype=i32),
    on_vectors("rounding in MulAddDst", "MulAddDst on tensors rounds its product, and then its sum", "Muls(Y(), B(), -1.f, 8); MulAddDst(Y(), A(), A(), 8)", a=ONES + 2**-13, b=ONES + 2**-12, reading=choice(it_rounds_once=2**-26, it_rounds_twice=0)),
    Assumption("leftover UB", "UB keeps its content between kernels, on which the clear helpers rely", BARE, "Out(U(2));", before="Duplicate(U(2), 7.f, 8); All();", reading=choice(it_lasts=7)),
    Assumption("leftover L0C", "L0C keeps its content between kernels, on which the clear helpers rely", BARE_CUBE, "if (GetBlockIdx() == 0) Out(16, 16); All();", SQUARE, SQUARE, count=256, before="Product(16, 16, 16);", reading=choice(it_lasts=16)),
    Assumption("leftover atomic mode", "A kernel without a TPipe inherits the atomic mode of the one before it", BARE, "In(); Out(U(1)); SetAtomicNone();", ONES, 2 * ONES, before="In(); Out(U(0)); SetAtomicAdd<float>();", reading=choice(it_lasts=3, it_is_reset=2)),
    Assumption("leftover HF32 mode", "A kernel inherits the HF32 mode of the one before it", BARE_CUBE, f"Product<float>(48, 1, 1); if (GetBlockIdx() == 0) Out(48, 1); All(); {HF32_OFF}", HF32_OPERANDS, ONES, count=48, before=HF32_ON, reading=hf32_reading),
    on_vectors("a misaligned operand", "A vector operand that is not aligned to 32 bytes faults", "Abs(Y(), A()[1], 8)", a=np.arange(9, dtype=f32), risky=True),
    on_vectors("an integer division by zero", "The scalar unit faults on it", "Y<int32_t>().SetValue(0, A<int32_t>().GetValue(0) / B<int32_t>().GetValue(0))", a=np.int32([7]), count=1, dtype=i32, risky=True),
    Assumption("the flags that a TPipe sets", "A cube core's TPipe sets the M_MTE1 flags 0 to 2", CUBE, "for (int id = 0; id < 3; ++id) WaitFlag<HardEvent::M_MTE1>(id), SetFlag<HardEvent::M_MTE1>(id); Product(16, 16, 16); Out(16, 16);", SQUARE, SQUARE, count=256, risky=True),
    Assumption("a leftover flag", "A flag that is still set at a kernel's end lets the next kernel's wait pass", BARE, "WaitFlag<HardEvent::MTE2_V>(5); In(); Out(U(0));", ONES, before="SetFlag<HardEvent::MTE2_V>(5);", risky=True, reading=choice(it_lasts=1)),
]
# fmt: on
