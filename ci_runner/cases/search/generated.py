"""Cases for an operator without rows. Each says what about it is a guess."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from ci_runner.cases.goldens.references.table import Match, find_reference
from ci_runner.cases.goldens.references.valid_cases import reference_case
from ci_runner.cases.rows.binding import Infer
from ci_runner.cases.search import audit
from ci_runner.cases.search.choices import choices
from ci_runner.cases.search.draft import Draft
from ci_runner.cases.search.oracle import Accepted, Oracle, Probe
from ci_runner.cases.search.search import search
from ci_runner.cases.search.sizes import ALIGNED, TAIL, Form, Size, sizes
from ci_runner.cases.search.variants import Variant, usable_variants
from ci_runner.cases.unrunnable import Unrunnable
from ci_runner.domain.case import ABSENT, Case, Guess, Origin
from ci_runner.domain.chips import Chip
from ci_runner.domain.errors import OperatorFault, Refused
from ci_runner.domain.operator import Operator
from ci_runner.domain.signature import Signature
from ci_runner.domain.socs import Soc
from ci_runner.domain.status import Ending

_TRIES = (400, 100, 14, 14, 14, 14)
"""The number of tries for each of the first variants.

A later one is searched only in case tiling lacks the dtypes of those before.
"""
_MUTATING_TRIES = 500
_WITH_OPTIONAL_INPUTS = ("tail", "aligned", "tiles")


@dataclass(frozen=True)
class _Recipe:
    """A way to make cases, which the operator has accepted at one size."""

    case: Callable[[Variant, str, Size, int], Case]
    """Makes a case from a variant, the case's name, a size, and that size's position among the sizes."""
    size: Size
    form: Form = "rows"
    largest: str | None = None
    labelled: bool = False
    known: bool = False
    """The recipe comes from a built-in reference."""


def generate(
    operator: Operator, soc: Soc, signature: Signature, infer: Infer, probe: Probe
) -> tuple[Case | Unrunnable, ...]:
    def nothing(cause: str) -> tuple[Unrunnable]:
        reason = (
            f"no case file for {soc.name}, and no cases can be generated: {cause}. "
            f"`npu-kernel-ci init {operator.path}` writes a case file and a golden to start from"
        )
        return (Unrunnable("generated", Ending.NO_CASES, reason, Origin.GENERATED),)

    variants, match = usable_variants(signature), find_reference(operator, signature)
    if operator.bare is not None:
        return nothing("a bare kernel has no tiling that would tell which shapes it takes")
    if soc.chip is None:
        return nothing("the SoC table lacks its core count and buffer sizes")
    if not signature.inputs and not signature.outputs:
        return nothing("it has no tensors")
    if not variants:
        return nothing("each of its variants needs a filter's blocked format, or a dtype that no array holds")
    oracle = Oracle(infer, probe)
    try:
        referenced = _from_reference(match, variants, oracle) if match else None
        recipe = referenced or _from_names(signature, variants, oracle)
    except Refused as refused:
        return nothing(refused.reason)
    return tuple(
        case
        for label, variant in variants.items()
        for case in _cases(recipe, label, replace(variant, labelled=recipe.labelled), soc.chip, oracle)
    )


def _from_reference(match: Match, variants: Mapping[str, Variant], oracle: Oracle) -> _Recipe | None:
    for variant, rank, size in product(variants.values(), match.reference.ranks, (TAIL, ALIGNED)):
        case = partial(reference_case, match, rank)
        with suppress(OperatorFault):
            oracle.accept(variant, case(variant, size.name, size, 0), known=True)
            return _Recipe(case, size, largest=match.reference.largest, known=True)
    return None


def _from_names(signature: Signature, variants: Mapping[str, Variant], oracle: Oracle) -> _Recipe:
    options = choices(signature)
    refusals: dict[bool, Refused] = {}
    first = next(iter(variants.values()))
    # Some operators on images declare `ND`, and still ask which axis holds the channels.
    firsts = (first, replace(first, labelled=True)) if options.form == "volume" else (first,)
    searches = (
        *((variant, _TRIES[0], False) for variant in firsts),
        *((variant, tries, False) for variant, tries in list(zip(variants.values(), _TRIES, strict=False))[1:]),
        # What a convention gives is the better case, so sizes are mutated last.
        *((variant, _MUTATING_TRIES, True) for variant in firsts),
    )
    for variant, tries, mutating in searches:
        try:
            draft = search(signature, options, partial(_accept, oracle, variant), tries, mutating=mutating)
        except Refused as refused:
            refusals.setdefault(mutating, refused)
        else:
            return _audited(draft, variant, oracle)
    raise refusals[True]


def _accept(oracle: Oracle, variant: Variant, draft: Draft) -> Accepted:
    return oracle.accept(variant, draft.case(variant, draft.size.name, draft.size))


def _audited(lean: Draft, searched: Variant, oracle: Oracle) -> _Recipe:
    def guesses(draft: Draft) -> tuple[Guess, ...]:
        return audit.guesses(draft, searched, oracle, _accept(oracle, searched, draft))

    rich = audit.with_optional_inputs(lean, searched, oracle)
    guessed = {draft: guesses(draft) for draft in dict.fromkeys((lean, rich))}

    def case(variant: Variant, name: str, size: Size, turn: int) -> Case:
        draft = rich if size.name in _WITH_OPTIONAL_INPUTS else lean
        return replace(draft.case(variant, name, size), guesses=guessed[draft])

    return _Recipe(case, lean.size, lean.form, labelled=searched.labelled)


def _cases(recipe: _Recipe, label: str, variant: Variant, chip: Chip, oracle: Oracle) -> Iterator[Case | Unrunnable]:
    try:
        sample = oracle.accept(variant, recipe.case(variant, "", recipe.size, 0), known=recipe.known).case
    except OperatorFault as fault:
        yield Unrunnable(f"{TAIL.name}_{label}", Ending.REFUSED, fault.reason, Origin.GENERATED)
        return
    for turn, size in enumerate(_sizes(recipe, sample, variant, chip)):
        case = recipe.case(variant, f"{size.name}_{label}", size, turn)
        absent = [p.name for p, slot in zip(variant.signature.inputs, case.inputs, strict=True) if slot is None]
        if absent:
            omission = Guess(f"that {' and '.join(absent)} may be left out", "overrun", ABSENT)
            case = replace(case, guesses=(*case.guesses, omission))
        unsure = any(guess.reach == "anything" for guess in case.guesses)
        # Sizes that the operator rejects are found now, so that they do not count towards --max-cases.
        ask = oracle.accept if recipe.size is ALIGNED or unsure else oracle.inferred
        try:
            yield ask(variant, case, known=recipe.known).case
        except OperatorFault as fault:
            yield Unrunnable(case.name, Ending.REFUSED if unsure else fault.ending, fault.reason, Origin.GENERATED)


def _sizes(recipe: _Recipe, sample: Case, variant: Variant, chip: Chip) -> Sequence[Size]:
    least = recipe.size.rows * recipe.size.columns
    bits = [t.dtype.bits for t in sample.tensors if t.elements >= least]
    bits = bits or [variant.dtypes[0].bits]
    every = sizes(chip, bits[0], sum(bits), aligned=recipe.size is ALIGNED, form=recipe.form)
    return every[: [size.name for size in every].index(recipe.largest or every[-1].name) + 1]
