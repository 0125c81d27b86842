"""Cases for an operator without rows. A case that may be invalid for the operator is never made."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ci_runner.cases.binding import Infer
from ci_runner.cases.drafts import Draft, ReferenceDraft, Variant, drafts, plain_variants, unknowns, with_outputs
from ci_runner.cases.references.matching import find_reference
from ci_runner.cases.sizes import ALIGNED, TAIL, Size, sizes
from ci_runner.cases.unrunnable import Unrunnable
from ci_runner.domain.case import Case, Origin, TensorSpec, flatten, members
from ci_runner.domain.errors import OperatorFault, Refused
from ci_runner.domain.operator import Operator
from ci_runner.domain.signature import Signature
from ci_runner.domain.socs import Chip, Soc
from ci_runner.domain.status import SkipKind, Status

Probe = Callable[[Case], None]


def generate(
    operator: Operator, soc: Soc, signature: Signature, infer: Infer, probe: Probe
) -> tuple[Case | Unrunnable, ...]:
    def nothing(cause: str) -> tuple[Unrunnable]:
        reason = (
            f"no case file for {soc.name}, and no cases can be generated: {cause}. "
            f"`npu-kernel-ci init {operator.path}` writes a case file and a golden to start from"
        )
        return (Unrunnable("generated", Status.SKIPPED, reason, SkipKind.NO_CASES, Origin.GENERATED),)

    variants, match = plain_variants(signature), find_reference(operator, signature)
    if operator.bare is not None:
        return nothing("a bare kernel has no tiling that would tell which shapes it takes")
    if soc.chip is None:
        return nothing("the SoC table lacks its core count and buffer sizes")
    if not signature.outputs or (not match and all(parameter.scalar for parameter in signature.inputs)):
        return nothing("it has no input whose shape could vary" if signature.outputs else "it has no output")
    if not variants:
        return nothing("each of its variants needs a blocked format, or a dtype that no array holds")
    if not match and (unknown := list(unknowns(signature))):
        return nothing(f"the definition does not say what is valid for {' and '.join(unknown)}")
    candidates: Sequence[Draft | ReferenceDraft] = (
        [ReferenceDraft(rank, match) for rank in match.reference.ranks] if match else list(drafts(signature))
    )
    search = _Search(list(candidates), soc.chip, infer, probe)
    planned = [case for label, variant in variants.items() for case in search.cases(label, variant)]
    if any(isinstance(case, Case) for case in planned):
        return tuple(planned)
    return nothing(planned[0].reason if isinstance(planned[0], Unrunnable) else "")


@dataclass
class _Search:
    candidates: list[Draft | ReferenceDraft]
    chip: Chip
    infer: Infer
    probe: Probe

    def cases(self, label: str, variant: Variant) -> Iterator[Case | Unrunnable]:
        try:
            draft, accepted = self._suiting(variant)
        except Refused as refused:
            yield Unrunnable.stopped(f"{TAIL.name}_{label}", refused, Origin.GENERATED)
            return
        # What suits one variant suits the others, or nothing does.
        self.candidates = [draft]
        for turn, size in enumerate(self._sizes(draft, variant, accepted is ALIGNED)):
            name = f"{size.name}_{label}"
            try:
                case = self._inferred(draft, variant, draft.case(variant, name, size, turn))
                if accepted is ALIGNED:
                    # Known now, the sizes that it turns down take no place under --max-cases.
                    self.probe(case)
                yield case
            except OperatorFault as fault:
                yield Unrunnable.stopped(name, fault, Origin.GENERATED)

    def _sizes(self, draft: Draft | ReferenceDraft, variant: Variant, aligned: bool) -> Sequence[Size]:
        sample = draft.case(variant, "", TAIL, 0)
        full = [t for t in flatten((*sample.inputs, *sample.outputs)) if t.elements >= TAIL.rows * TAIL.columns]
        bits = [tensor.dtype.bits for tensor in full] or [variant.dtypes[0].bits]
        every = sizes(self.chip, bits[0], sum(bits), aligned=aligned)
        last = draft.match.reference.largest if isinstance(draft, ReferenceDraft) else every[-1].name
        return every[: [size.name for size in every].index(last) + 1]

    def _suiting(self, variant: Variant) -> tuple[Draft | ReferenceDraft, Size]:
        """The first draft that the operator accepts, and at which size. Some accept only whole blocks."""
        reasons = []
        for draft in self.candidates:
            for size in (TAIL, ALIGNED):
                try:
                    case = self._inferred(draft, variant, draft.case(variant, size.name, size, 0))
                    self.probe(case)
                except OperatorFault as fault:
                    reasons.append(fault.reason)
                    continue
                if isinstance(draft, Draft) and (unchecked := self._unchecked(draft, variant.signature, case)):
                    raise Refused(f"the input {unchecked} has a shape of its own, which the tiling does not check")
                return draft, size
        # Most refusals are about the rank. The rarest comes from the draft that got furthest.
        kinds = [re.sub(r"[\W\d]", "", reason) for reason in reasons]
        telling = reasons[kinds.index(min(kinds, key=kinds.count))] if reasons else "none fits its inputs"
        raise Refused(f"it turns down every shape that was tried: {telling.rstrip('.')}")

    def _unchecked(self, draft: Draft, signature: Signature, case: Case) -> str | None:
        """Flat inputs that go element by element are safe. Any other guess counts only if the tiling would object."""
        if draft.rank == 1 or sum(role not in ("absent", "one") for role in draft.roles) < 2:
            return None
        for position, (slot, parameter) in enumerate(zip(case.inputs, signature.inputs, strict=True)):
            if position and isinstance(slot, TensorSpec) and slot.elements > 1:
                wrong = replace(slot, shape=tuple(size + 2 for size in slot.shape))
                inputs = (*case.inputs[:position], wrong, *case.inputs[position + 1 :])
                if self._accepts(replace(case, inputs=inputs)):
                    return parameter.name
        return None

    def _accepts(self, case: Case) -> bool:
        try:
            self.infer(case)
            self.probe(case)
        except OperatorFault:
            return False
        return True

    def _inferred(self, draft: Draft | ReferenceDraft, variant: Variant, case: Case) -> Case:
        shapes = []
        for slot, shape, parameter in zip(case.outputs, self.infer(case), variant.signature.outputs, strict=True):
            drafted = members(slot)[0].shape
            if shape is None:
                shape = drafted
            elif any(size <= 0 for size in shape):
                raise Refused(f"shape inference gives {shape} for the output {parameter.name}")
            elif isinstance(draft, ReferenceDraft) and math.prod(shape) != math.prod(drafted):
                # The project template's inference copies the first input's shape, and callers of aclnn never notice.
                if shape != next(flatten(case.inputs)).shape:
                    raise Refused(f"shape inference gives {shape} for the output {parameter.name}, and torch {drafted}")
                shape = drafted
            shapes.append(shape)
        return with_outputs(case, variant, shapes)
