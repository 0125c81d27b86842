"""Which standard an output is compared by, and with which figures."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from difflib import get_close_matches
from typing import Any

import ml_dtypes
import numpy as np

from ci_runner.cases.goldens.references.evaluation import nearest
from ci_runner.cases.rows.cells import parse_printed
from ci_runner.cases.rows.columns import DEFAULT_RANGE
from ci_runner.domain.case import Array, Case, Origin, TensorSpec, flatten
from ci_runner.domain.comparison import Comparison
from ci_runner.domain.dtypes import find_dtype
from ci_runner.precision.comparator import compare_arrays, default_standard, exact, fits
from ci_runner.precision.standards import Operands
from ci_runner.precision.tolerances import SPEC_KEYS, UnfitStandard, standard_named

PROMOTING = frozenset({"mixed", "cross_check", "accumulate"})
"""The standards whose golden is computed in a wider dtype."""
_PROMOTED_FLOATS = ("float16", "bfloat16", "float32")
_MISSPELLING_SIMILARITY = 0.85


@dataclass(frozen=True)
class Criterion:
    standard: str
    options: Mapping[str, Any]
    forced: bool = False
    """A flag or a setting names the standard."""
    or_default: bool = False
    """The standard comes from a borrowed row, tuned to another SoC's kernel. So passing the default is enough too."""
    named: bool = True
    """A flag, a setting, a spec or a row chose the standard, so it keeps the vendor's formula."""
    operands: Operands = field(default_factory=Operands)


@dataclass(frozen=True)
class ComparisonRules:
    """How a case's outputs are compared."""

    criteria: tuple[Criterion, ...]
    own_comparison: bool
    """A plugin's `pre_compare` or `compare` takes part."""

    @property
    def summary(self) -> str:
        """Equal for two sets of rules that compare in the same way."""
        return repr(([(it.standard, sorted(it.options.items(), key=str)) for it in self.criteria], self.own_comparison))


def asks_for_hf32(case: Case) -> bool:
    given = parse_printed(case.arguments)
    asked = case.attributes.get("enable_hf32", given.get("enable_hf32")) or given.get("cubeMathType") in (1, 3)
    return bool(asked) and any(tensor.dtype.name == "float32" for tensor in list(flatten(case.inputs))[:2])


def criterion(case: Case, output: TensorSpec, forced: str | None, tolerance: Mapping[str, Any]) -> Criterion:
    """`forced` comes from the settings, and `tolerance` from the plugin's spec. Raises `UnfitStandard`."""
    if unknown := [name for name in tolerance if find_dtype(name) is None]:
        raise UnfitStandard(f"unknown dtype {unknown[0]!r}. Use a name such as float16")
    spec = next((entry for name, entry in tolerance.items() if find_dtype(name) == output.dtype), None) or {}
    if not isinstance(spec, Mapping):
        raise UnfitStandard(f"the spec's tolerance for {output.dtype} must be a dict, not {spec!r:.80}")
    _refuse_misspelling(spec)
    specified = standard_named(str(spec["standard"])) if spec.get("standard") else None
    discrete = exact(output.dtype)
    candidates = (
        standard_named(forced) if forced else None,
        specified,
        "binary" if discrete else None,
        "hf32" if asks_for_hf32(case) else None,
        "close" if output.tolerance and output.dtype.bits > 8 else None,
        default_standard(output.dtype),
    )
    standard = next(name for name in candidates if name and fits(name, output.dtype))
    options = {key: spec[key] for key in spec if key in SPEC_KEYS and specified in (standard, None)}
    if standard in ("close", "cosine") and output.tolerance:
        options.update((name, value) for name, value in asdict(output.tolerance).items() if value is not None)
    if standard == "accumulate":
        options.setdefault("k", _terms(case, output))
    from_row = standard == "close" and standard not in candidates[:2]
    return Criterion(
        standard,
        options,
        forced=standard == candidates[0],
        or_default=from_row and case.origin is Origin.BORROWED,
        named=from_row or standard in candidates[:2],
        operands=_operands(case),
    )


def _operands(case: Case) -> Operands:
    floats = [tensor for tensor in flatten(case.inputs) if tensor.dtype.kind in ("float", "complex")]
    ranges = (tensor.values or (tensor.data_range or DEFAULT_RANGE)[:2] for tensor in floats)
    sizes = (max((abs(value) for value in values if math.isfinite(value)), default=0) for values in ranges)
    halves = {tensor.dtype.numpy for tensor in floats if tensor.dtype.name in ("float16", "bfloat16", "complex32")}
    return Operands(tuple(halves), min(filter(None, sizes), default=0))


def compare_output(chosen: Criterion, name: str, actual: Array, golden: Array, third_party: Array | None) -> Comparison:
    """Raises `UnfitStandard`."""
    if chosen.standard == "cross_check" and third_party is None and not chosen.forced:
        chosen = replace(chosen, standard="mixed", options={}, named=False)
    if golden.size == actual.size:
        golden = golden.reshape(actual.shape)
        if chosen.standard in ("close", "stat_rel_err") and actual.itemsize == 2 and golden.itemsize > 2:
            # Rows state tolerances finer than their dtype, which a correctly rounded result must still meet.
            golden = nearest((golden, golden.astype(actual.dtype).astype(golden.dtype)), actual)
    operands = None if chosen.named else chosen.operands
    result = compare_arrays(
        actual, golden, chosen.standard, output=name, options=chosen.options, third_party=third_party, operands=operands
    )
    if result.passed:
        return result
    if chosen.standard in PROMOTING and (narrowed := _with_extremes_of(actual.dtype, golden)) is not None:
        return compare_output(chosen, name, actual, narrowed, third_party)
    if chosen.or_default and (usual := compare_arrays(actual, golden, output=name, operands=chosen.operands)).passed:
        return usual
    return result


def _with_extremes_of(dtype: np.dtype[Any], golden: Array) -> Array | None:
    """The golden, with the extreme values of its wide dtype replaced by the extreme values of the output's dtype.

    A promoted golden gives such a value for the minimum of an empty tensor, for example. None if it has no such value.
    """
    if golden.dtype.kind != "f" or dtype.name not in _PROMOTED_FLOATS or golden.itemsize <= dtype.itemsize:
        return None
    extreme = np.abs(golden) == np.finfo(golden.dtype).max
    largest = golden.dtype.type(ml_dtypes.finfo(dtype).max)
    return np.where(extreme, np.copysign(largest, golden), golden) if extreme.any() else None


def _refuse_misspelling(spec: Mapping[str, Any]) -> None:
    """A spec may hold figures for other tools. A misspelled key would silently leave the default in use."""
    for key in (key for key in spec if key not in SPEC_KEYS):
        for close in get_close_matches(str(key).lower(), SPEC_KEYS, n=1, cutoff=_MISSPELLING_SIMILARITY):
            raise UnfitStandard(f"no standard reads {key!r}. Did you mean {close!r}?")


def _terms(case: Case, output: TensorSpec) -> int:
    """How many terms each output element sums: a matmul's k, or what a reduction folds away."""
    shapes = [tensor.plain_shape for tensor in flatten(case.inputs)]
    if len(shapes) > 1 and min(len(shapes[0]), len(shapes[1]), len(output.shape)) > 1:
        rows = output.plain_shape[-2]
        return max(shapes[0][-1] if shapes[0][-2] == rows else shapes[0][-2], 1)
    return max(max((tensor.elements for tensor in flatten(case.inputs)), default=1) // max(output.elements, 1), 1)
