"""Whether a guess in a generated case could explain its failure."""

from collections.abc import Sequence

from ci_runner.domain.case import Guess
from ci_runner.domain.findings import Finding, Kind, Severity, Trait


def guess_behind(guesses: Sequence[Guess], findings: Sequence[Finding], *, wrong: bool) -> str | None:
    """The guesses that could explain a failure. `wrong` says that an output differs from the golden."""
    kinds = {finding.kind for finding in findings if finding.severity is Severity.ERROR}
    if kinds and all(Trait.ANY_CASE in kind.traits for kind in kinds):
        return None

    overruns = [finding for finding in findings if finding.kind is Kind.OUT_OF_BOUNDS]
    guessed = {guess.tensor for guess in guesses}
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

    suspects = dict.fromkeys(guess.what for guess in guesses if explains(guess))
    return f"this generated case guesses {', '.join(suspects)}" if suspects else None


def _tensors_in(finding: Finding) -> set[str]:
    return {finding.buffer.tensor} if finding.buffer and finding.buffer.tensor else set()
