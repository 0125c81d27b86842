"""What one attempt shows, and what two attempts at one case show beside each other."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from ci_runner.domain.case import Origin
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.status import Ending
from ci_runner.pipeline.protocol import TEST_STAGES, Attempt

Place = tuple[Kind, str | None]

TEST_ENDINGS = (Ending.BAD_TEST, Ending.PLUGIN_RAISED, Ending.PLUGIN_TOO_SLOW)
LONG_RUN_SECONDS = 2.0
"""A run that the time budget cuts off after less than this says nothing."""
FAR_LONGER = 10
_ERROR_GROWTH = 2


def graded(attempt: Attempt, origin: Origin, twin: Attempt | None = None) -> Attempt:
    """With the severities that its findings have for a case of this origin, and those of inference among them.

    Nobody wrote a borrowed or generated case for this operator, so inference is only held to what it did at the base.
    """
    if attempt.unsteady:
        attempt = attempt.having(findings=(*attempt.findings, _unsteadiness(attempt)))
    if origin is Origin.OWN:
        return attempt.having(findings=(*attempt.findings, *attempt.inference)) if attempt.inference else attempt
    if origin is Origin.BORROWED and any(finding.kind is Kind.MISSING_KERNEL for finding in attempt.errors):
        # The other SoC's tiling is linked in too, and takes what this SoC's turns down.
        return attempt.having(ending=Ending.REFUSED)
    inference_held = twin is not None and bool(twin.launches) and not twin.inference

    def severity(finding: Finding) -> Severity:
        # A generated case takes its output shapes from inference, which may only give an upper bound.
        upper_bound = origin is Origin.GENERATED and finding.kind is Kind.UNWRITTEN_OUTPUT
        return Severity.WARNING if upper_bound else finding.severity

    return attempt.having(
        findings=(
            *(replace(finding, severity=severity(finding)) for finding in attempt.findings),
            *(replace(it, severity=Severity.ERROR if inference_held else Severity.NOTE) for it in attempt.inference),
        )
    )


def _unsteadiness(attempt: Attempt) -> Finding:
    """On a device, only atomic adds may change an output, and only within its standard."""
    severity, cause = Severity.NOTE, ""
    if attempt.adds_atomically is False:
        severity, cause = Severity.ERROR, ", and the kernel has no atomic add to explain that"
    elif attempt.adds_atomically and attempt.strays:
        severity, cause = Severity.ERROR, f", and {attempt.strays[0].output} beyond its standard"
    return Finding(Kind.NONDETERMINISTIC, severity, f"the outputs differ between launches on the same inputs{cause}")


def is_faulty(attempt: Attempt) -> bool:
    return attempt.ending is Ending.FAULT or bool(attempt.errors or attempt.wrong)


def ran_clean(attempt: Attempt) -> bool:
    """The operator's code got to its end, and nothing speaks against it. Its golden may not have run."""
    ended = attempt.ending in (Ending.COMPARED, Ending.UNCOMPARED, Ending.BUILT)
    return (ended or (attempt.ending in TEST_ENDINGS and attempt.launches > 0)) and not is_faulty(attempt)


def is_silent(attempt: Attempt) -> bool:
    """It says nothing about the operator."""
    return attempt.interrupted or attempt.ending is Ending.OUR_FAULT


def ran_far_longer(attempt: Attempt, twin: Attempt | None) -> bool:
    """For a case that was cut off, in the operator's code or in a plugin."""
    least = LONG_RUN_SECONDS if attempt.interrupted else 0
    if twin is not None and twin.stage is not attempt.stage and twin.interrupted:
        twin = None  # It had not got that far.
    before = 0.0 if twin is None else twin.running
    if twin is not None and attempt.stage in TEST_STAGES:
        before = twin.seconds.get(attempt.stage, before)
    return attempt.running > max(least, FAR_LONGER * before)


def ends_alike(attempt: Attempt, twin: Attempt) -> bool:
    """On the same inputs, with the same kinds of finding in the same files, and with errors that have not grown."""
    now, before = _extent(attempt.findings), _extent(twin.findings)
    errors = {comparison.output: comparison.max_error for comparison in twin.wrong}
    return (
        (attempt.ending, attempt.stage, attempt.inputs_digest) == (twin.ending, twin.stage, twin.inputs_digest)
        and now.keys() == before.keys()
        and not now - before
        and not _bad_elements(attempt) - _bad_elements(twin)
        and bool(attempt.wrong) == bool(twin.wrong)
        and all(it.max_error <= _ERROR_GROWTH * errors[it.output] for it in attempt.wrong)
        and attempt.compile_errors <= twin.compile_errors
    )


def fails_in_a_new_way(attempt: Attempt, twin: Attempt) -> bool:
    """Whatever the extent, which may vary from run to run on a device."""
    if not is_faulty(twin) and twin.ending is not Ending.REFUSED:
        return False
    stopped = attempt.ending in (Ending.FAULT, Ending.REFUSED) and attempt.ending is not twin.ending
    return stopped or not {it.kind for it in attempt.errors} <= {it.kind for it in twin.errors}


def new_warnings(attempt: Attempt, twin: Attempt | None, known: Collection[Place]) -> list[Finding]:
    """A case without a twin is not blamed for what the operator's other cases showed already, at `known` places."""
    if twin is None:
        return [warning for warning in attempt.warnings if place_of(warning) not in known]
    more = _extent(attempt.warnings) - _extent(twin.warnings)
    return [warning for warning in attempt.warnings if place_of(warning) in more]


def without_golden(attempt: Attempt) -> dict[str, str]:
    """The digests of the outputs that no golden has judged."""
    if attempt.ending is Ending.COMPARED:
        return {}
    compared = {comparison.output for comparison in attempt.comparisons}
    return {name: digest for name, digest in attempt.outputs.items() if name not in compared}


def compares_less(attempt: Attempt, twin: Attempt) -> bool:
    """Whether an output that a golden judged at the base is no longer judged."""
    now, before = without_golden(attempt), without_golden(twin)
    pairs = zip(attempt.outputs, twin.outputs, strict=False)
    return len(attempt.comparisons) < len(twin.comparisons) or any(a in now and b not in before for a, b in pairs)


def changed_outputs(attempt: Attempt, twin: Attempt) -> list[str]:
    """Those without a golden that differ from the base's in any bit. They go by position: a change may rename one."""
    earlier = dict(zip(attempt.outputs, twin.outputs.values(), strict=False))
    return [name for name, digest in without_golden(attempt).items() if earlier.get(name, digest) != digest]


def place_of(finding: Finding) -> Place:
    return finding.kind, finding.file


def _extent(findings: Iterable[Finding]) -> Counter[Place]:
    extent: Counter[Place] = Counter()
    for finding in findings:
        if finding.severity is not Severity.NOTE:
            extent[place_of(finding)] += max(finding.elements, 1)
    return extent


def _bad_elements(attempt: Attempt) -> Counter[str]:
    # An output can fail as a whole, by its shape or its mean error, with no element counted as bad.
    return Counter({comparison.output: comparison.bad + 1 for comparison in attempt.wrong})
