"""The names of the standards, and their figures by dtype. Importing this needs no numpy."""

from dataclasses import dataclass

STANDARDS = (
    "mixed",
    "stat_rel_err",
    "close",
    "cosine",
    "binary",
    "quant",
    "requant",
    "cross_check",
    "accumulate",
    "hf32",
)

SPEC_KEYS = (
    *("standard", "rtol", "atol", "ptol", "required_matched_ratio", "max_abs_error_limit", "threshold", "k"),
    *("level", "mare_ratio", "mere_ratio", "rmse_ratio", "small_value", "small_value_atol"),
)
"""What a golden's spec may set for a dtype."""

_ALIASES = {
    "mix_tolerance": "mixed",
    "isclose": "close",
    "bin": "binary",
    "binary_equal": "binary",
    "benchmarkcomparestandard": "cross_check",
}


class UnfitStandard(ValueError):
    """The standard does not suit this output: a wrong dtype, a missing figure, or a tolerance that nothing fails."""


def standard_named(name: str) -> str:
    """The standard that a name or one of TTK's aliases stands for."""
    key = name.strip().lower()
    key = _ALIASES.get(key, key)
    if key not in STANDARDS:
        raise UnfitStandard(f"unknown standard {name!r}. Choose one of {', '.join(STANDARDS)}")
    return key


@dataclass(frozen=True)
class Figures:
    mantissa_bits: int
    rtol: float
    atol: float
    cap_floor: float
    """No error may exceed both this and 32 units in the last place."""
    relative_threshold: float
    close_tolerance: float = 1e-4
    small_value: float = 2**-14
    """For values below this, `cross_check` counts the absolute errors that are above `small_error`."""
    small_error: float = 2**-30


_FLOAT32 = Figures(23, 2**-10, 2**-16, 0.01, 2**-13)
_FLOAT16 = Figures(10, 2**-9, 2**-9, 0.1, 2**-10, 1e-3, 2**-11, 2**-16)
_FIGURES = {
    "float16": _FLOAT16,
    "complex32": _FLOAT16,
    "bfloat16": Figures(7, 2**-6, 2**-6, 1, 2**-7, 1e-3, 2**-8, 2**-16),
    "float8_e4m3fn": Figures(3, 2**-2, 2**-4, 1, 2**-3),
    "float8_e5m2": Figures(2, 2**-1, 2**-3, 0.1, 2**-2),
}


def figures(dtype_name: str) -> Figures:
    return _FIGURES.get(dtype_name, _FLOAT32)


CROSS_CHECK_LEVELS = {"L0": (10.0, 2.0, 2.0), "L1": (5.0, 1.5, 1.5), "L2": (2.0, 1.2, 1.2)}
"""How many times the third party's largest relative, mean relative and root-mean-square error is allowed."""
