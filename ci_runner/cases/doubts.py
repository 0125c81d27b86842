"""Whether a failure may be the case's fault, for a case that the operator's author never wrote for this SoC."""

from collections.abc import Sequence

import numpy as np

from ci_runner.domain.case import Array, Case, Guess, Origin, TensorSpec, flatten
from ci_runner.domain.findings import Finding, Kind, Severity, Trait
from ci_runner.precision.judge import judge

_TIES = 0.01
"""The share of quantised values that may lie so close to a tie that the order of operations decides."""


def guess_behind(case: Case, findings: Sequence[Finding], *, wrong: bool) -> str | None:
    """The guesses that could explain a failure. `wrong` says that an output differs from the golden."""
    kinds = {finding.kind for finding in findings if finding.severity is Severity.ERROR}
    if kinds and all(Trait.ANY_CASE in kind.traits for kind in kinds):
        return None

    overruns = [finding for finding in findings if finding.kind is Kind.OUT_OF_BOUNDS]
    guessed = {guess.tensor for guess in case.guesses}
    # A guess about one tensor does not explain an access past another.
    if any(it.severity is Severity.ERROR and not _tensors_in(it) <= guessed for it in overruns):
        overruns = []

    def explains(guess: Guess) -> bool:
        if guess.reach == "anything" or (guess.reach == "result" and wrong and not kinds):
            return True
        return any(
            guess.tensor in _tensors_in(it) and (it.severity is Severity.ERROR or guess.reach == "result")
            for it in overruns
        )

    suspects = dict.fromkeys(guess.what for guess in case.guesses if explains(guess))
    return f"this generated case guesses {', '.join(suspects)}" if suspects else None


def _tensors_in(finding: Finding) -> set[str]:
    return {finding.buffer.tensor} if finding.buffer and finding.buffer.tensor else set()


def is_undefined(case: Case, expected: Array | None) -> bool:
    """Whether a golden has no finite answer at all, as when it lacks a branch for a generated case's dtype."""
    if case.origin is not Origin.GENERATED or expected is None:
        return False
    return expected.size > 1 and not np.isfinite(expected).any()


def mismatch_excuse(case: Case, tensor: TensorSpec, actual: Array, expected: Array) -> str | None:
    """Why a golden that was written for other cases may not hold for this output."""
    if actual.shape != expected.shape:
        return None
    if case.origin is Origin.GENERATED and tensor.dtype.kind == "float":
        defined = ~np.isnan(expected)
        if not defined.all() and judge(actual[defined], expected[defined]).passed:
            return "this generated case has inputs for which the golden gives NaN, and the outputs differ only there"
    floats = [it.dtype for it in flatten(case.inputs) if it.dtype.kind == "float"]
    if case.origin is Origin.BORROWED and floats and _rounds_apart(tensor, floats[0].numpy, actual, expected):
        return "this row is for another SoC, whose kernel may round at another step"
    return None


def _rounds_apart(tensor: TensorSpec, precision: np.dtype[np.generic], actual: Array, expected: Array) -> bool:
    if tensor.dtype.kind == "int" and tensor.dtype.bits <= 8:
        return judge(actual, expected, "quant").passed and bool(np.mean(actual != expected) <= _TIES)
    if tensor.dtype.kind == "float" and precision.itemsize == 2 < actual.itemsize:
        with np.errstate(all="ignore"):
            return judge(actual.astype(precision), expected).passed
    return False
