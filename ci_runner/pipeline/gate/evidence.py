"""What one raw result shows, and how it compares with its twin: the same case's raw result at the base."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from ci_runner.domain.case import Origin
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.status import Ending
from ci_runner.pipeline.protocol import TEST_STAGES, RawResult

Place = tuple[Kind, str | None]

TEST_ENDINGS = (Ending.BAD_TEST, Ending.PLUGIN_RAISED, Ending.PLUGIN_TOO_SLOW)
LONG_RUN_SECONDS = 2.0
"""A run that the time budget cuts off after less than this says nothing."""
FAR_LONGER = 10
_ERROR_GROWTH = 2


def graded(raw: RawResult, origin: Origin, twin: RawResult | None = None) -> RawResult:
    """Gives the findings their severities for a case of this origin, and adds the findings of inference.

    Nobody wrote a borrowed or generated case for this operator, so inference is only compared with the base's.
    """
    if raw.unsteady:
        raw = raw.having(findings=(*raw.findings, _unsteadiness(raw)))
    if origin is Origin.OWN:
        return raw.having(findings=(*raw.findings, *raw.inference)) if raw.inference else raw
    if origin is Origin.BORROWED and any(finding.kind is Kind.MISSING_KERNEL for finding in raw.errors):
        # The other SoC's tiling is linked in too, and takes what this SoC's rejects.
        return raw.having(ending=Ending.REFUSED)
    inference_passed = twin is not None and bool(twin.launches) and not twin.inference

    def severity(finding: Finding) -> Severity:
        # A generated case takes its output shapes from inference, which may only give an upper bound.
        upper_bound = origin is Origin.GENERATED and finding.kind is Kind.UNWRITTEN_OUTPUT
        return Severity.WARNING if upper_bound else finding.severity

    return raw.having(
        findings=(
            *(replace(finding, severity=severity(finding)) for finding in raw.findings),
            *(replace(it, severity=Severity.ERROR if inference_passed else Severity.NOTE) for it in raw.inference),
        )
    )


def _unsteadiness(raw: RawResult) -> Finding:
    """On a device, only atomic adds may change an output, and only within its standard."""
    severity, cause = Severity.NOTE, ""
    if raw.adds_atomically is False:
        severity, cause = Severity.ERROR, ", and the kernel has no atomic add to explain that"
    elif raw.adds_atomically and raw.strays:
        severity, cause = Severity.ERROR, f", and {raw.strays[0].output} beyond its standard"
    return Finding(Kind.NONDETERMINISTIC, severity, f"the outputs differ between launches on the same inputs{cause}")


def is_faulty(raw: RawResult) -> bool:
    return raw.ending is Ending.FAULT or bool(raw.errors or raw.wrong)


def ran_clean(raw: RawResult) -> bool:
    """The operator's code got to its end, and shows no fault. Its golden may not have run."""
    ended = raw.ending in (Ending.COMPARED, Ending.UNCOMPARED, Ending.BUILT)
    return (ended or (raw.ending in TEST_ENDINGS and raw.launches > 0)) and not is_faulty(raw)


def is_silent(raw: RawResult) -> bool:
    """Whether the result says nothing about the operator."""
    return raw.interrupted or raw.ending is Ending.OUR_FAULT


def ran_far_longer(raw: RawResult, twin: RawResult | None) -> bool:
    """For a case that was cut off, in the operator's code or in a plugin."""
    least = LONG_RUN_SECONDS if raw.interrupted else 0
    if twin is not None and twin.stage is not raw.stage and twin.interrupted:
        twin = None  # The twin was stopped at another stage.
    before = 0.0 if twin is None else twin.running
    if twin is not None and raw.stage in TEST_STAGES:
        before = twin.seconds.get(raw.stage, before)
    return raw.running > max(least, FAR_LONGER * before)


def ends_alike(raw: RawResult, twin: RawResult) -> bool:
    """Whether both have the same inputs, the same kinds of finding in the same files, and no larger errors."""
    now, before = _extent(raw.findings), _extent(twin.findings)
    errors = {comparison.output: comparison.max_error for comparison in twin.wrong}
    return (
        (raw.ending, raw.stage, raw.inputs_digest) == (twin.ending, twin.stage, twin.inputs_digest)
        and now.keys() == before.keys()
        and not now - before
        and not _bad_elements(raw) - _bad_elements(twin)
        and bool(raw.wrong) == bool(twin.wrong)
        and all(it.max_error <= _ERROR_GROWTH * errors[it.output] for it in raw.wrong)
        and raw.compile_errors <= twin.compile_errors
    )


def fails_in_a_new_way(raw: RawResult, twin: RawResult) -> bool:
    """Compares only the kinds of fault. Their extent may vary from run to run on a device."""
    if not is_faulty(twin) and twin.ending is not Ending.REFUSED:
        return False
    stopped = raw.ending in (Ending.FAULT, Ending.REFUSED) and raw.ending is not twin.ending
    return stopped or not {it.kind for it in raw.errors} <= {it.kind for it in twin.errors}


def new_warnings(raw: RawResult, twin: RawResult | None, known: Collection[Place]) -> list[Finding]:
    """A case without a twin is not blamed for what the operator's other cases showed already, at `known` places."""
    if twin is None:
        return [warning for warning in raw.warnings if place_of(warning) not in known]
    more = _extent(raw.warnings) - _extent(twin.warnings)
    return [warning for warning in raw.warnings if place_of(warning) in more]


def without_golden(raw: RawResult) -> dict[str, str]:
    """The digests of the outputs that were not compared with a golden."""
    if raw.ending is Ending.COMPARED:
        return {}
    compared = {comparison.output for comparison in raw.comparisons}
    return {name: digest for name, digest in raw.outputs.items() if name not in compared}


def compares_less(raw: RawResult, twin: RawResult) -> bool:
    """Whether an output that was compared with a golden at the base is no longer compared."""
    now, before = without_golden(raw), without_golden(twin)
    pairs = zip(raw.outputs, twin.outputs, strict=False)
    return len(raw.comparisons) < len(twin.comparisons) or any(a in now and b not in before for a, b in pairs)


def changed_outputs(raw: RawResult, twin: RawResult) -> list[str]:
    """The outputs without a golden that differ from the base's. They pair by position: a change may rename one."""
    earlier = dict(zip(raw.outputs, twin.outputs.values(), strict=False))
    return [name for name, digest in without_golden(raw).items() if earlier.get(name, digest) != digest]


def place_of(finding: Finding) -> Place:
    return finding.kind, finding.file


def _extent(findings: Iterable[Finding]) -> Counter[Place]:
    extent: Counter[Place] = Counter()
    for finding in findings:
        if finding.severity is not Severity.NOTE:
            extent[place_of(finding)] += max(finding.elements, 1)
    return extent


def _bad_elements(raw: RawResult) -> Counter[str]:
    # An output can fail as a whole, by its shape or its mean error, with no element counted as bad.
    return Counter({comparison.output: comparison.bad + 1 for comparison in raw.wrong})
