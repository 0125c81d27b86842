"""Compares a launch's outputs with the golden, by the case's standards or by the plugin's own comparison."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import repeat
from types import SimpleNamespace

import numpy as np

from ci_runner.cases.context import CaseContext
from ci_runner.cases.goldens import custom_comparison
from ci_runner.cases.goldens.arguments import as_arguments
from ci_runner.cases.goldens.criteria import compare_output
from ci_runner.cases.goldens.doubts import is_undefined, mismatch_excuse
from ci_runner.cases.goldens.golden import Golden
from ci_runner.cases.goldens.plugins import Plugin
from ci_runner.cases.goldens.references.evaluation import nearest
from ci_runner.cases.rows.cells import parse_printed
from ci_runner.domain.case import Array, ArraySlot, Origin, TensorSpec, each, flatten
from ci_runner.domain.comparison import Comparison
from ci_runner.precision.tolerances import UnfitStandard

_MAX_SAVED_BYTES = 8 << 20


class OutputComparer:
    """Does not change the outputs. Raises `CaseStopped`."""

    def __init__(self, context: CaseContext, outputs: Sequence[ArraySlot], golden: Golden) -> None:
        self._context, self._golden = context, golden
        self._actual = list(flatten(outputs))
        self._expected = list(map(self._expected_at, range(len(self._actual))))

    def _expected_at(self, position: int) -> Array | None:
        array, actual = self._golden.outputs[position], self._actual[position]
        if array is None:
            return None
        if self._context.outputs[position].dtype.name == "complex32" and array.dtype.kind == "c":
            array = np.stack((array.real, array.imag), axis=-1)
        elif self._golden.alternatives and array.size == actual.size:
            array = nearest(self._golden.alternatives[position], actual)
        return array.reshape(actual.shape) if array.size == actual.size else array

    @cached_property
    def comparisons(self) -> tuple[Comparison, ...]:
        """Never empty. An output that the golden skips gets no comparison."""
        context, case, count = self._context, self._context.case, len(self._actual)
        arrays: Sequence[Array | None] = [*self._actual, *self._expected]
        plugin = context.plugin if context.earlier is None or context.earlier.own_comparison else Plugin()
        if hook := plugin.pre_compare:
            given = custom_comparison.as_slots(arrays, case)
            arrays = custom_comparison.pre_compared(context.call(hook, given, {}), given, case, hook.source)
        if hook := plugin.compare:
            answer = context.call(
                hook, custom_comparison.as_slots(arrays, case), {"compare_context": self._compare_context()}
            )
            if answer is not None:
                return custom_comparison.verdicts(answer, case, context.output_names, hook.source)
        triples = zip(arrays[:count], arrays[count:], self._golden.third_party or (None,) * count, strict=True)
        return tuple(
            self._compare(position, actual, expected, third_party)
            for position, (actual, expected, third_party) in enumerate(triples)
            if actual is not None and expected is not None
        )

    def _compare(self, position: int, actual: Array, expected: Array, third_party: Array | None) -> Comparison:
        name = self._context.output_names[position]
        try:
            return compare_output(self._context.criteria[position], name, actual, expected, third_party)
        except UnfitStandard as error:
            raise self._context.row_fault(f"output {name}: {error}") from None

    def _compare_context(self) -> SimpleNamespace:
        case = self._context.case
        return SimpleNamespace(
            api_name=case.op_name or self._context.operator.name,
            testcase_name=case.name,
            input_tensors=as_arguments(each(self._golden.inputs, np.copy)),
            input_scalars=(),
            attributes=parse_printed(case.arguments),
            csv_fields={},
        )

    def _failed(self) -> Iterator[tuple[str, TensorSpec, Array, Array | None]]:
        failed = {comparison.output for comparison in self.comparisons if not comparison.passed}
        every = zip(self._context.output_names, self._context.outputs, self._actual, self._expected, strict=True)
        return (output for output in every if output[0] in failed)

    def doubt(self) -> str | None:
        """A reason why the borrowed or generated case itself may cause all the failed comparisons, or None."""
        case = self._context.case
        if case.origin is Origin.OWN or self._golden.alternatives:
            return None
        if any(is_undefined(case, array) for array in self._golden.outputs):
            return "the golden gives no finite value for an output of this generated case"
        reasons = [
            None if expected is None else mismatch_excuse(case, tensor, actual, expected)
            for _, tensor, actual, expected in self._failed()
        ]
        return reasons[0] if reasons and all(reasons) else None

    def failed_arrays(self) -> dict[str, bytes]:
        """Each failed output and its golden, as the content of `.npy` files by file stem, up to 8 MiB in all."""
        room = _MAX_SAVED_BYTES
        files: dict[str, bytes] = {}
        for name, _, actual, expected in self._failed():
            if expected is not None and actual.nbytes + expected.nbytes <= room:
                room -= actual.nbytes + expected.nbytes
                stem = re.sub(r"\W+", "_", name).strip("_")
                files |= {f"{stem}.actual": _as_npy(actual), f"{stem}.golden": _as_npy(expected)}
        return files


def compare_with_base(
    context: CaseContext, outputs: Sequence[ArraySlot], earlier: Sequence[Array]
) -> tuple[Comparison, ...]:
    """Compares the outputs with the base's outputs. This works even if the golden does not load."""
    criteria = context.comparison_rules.criteria
    try:
        return tuple(map(compare_output, criteria, context.output_names, flatten(outputs), earlier, repeat(None)))
    except UnfitStandard as error:
        raise context.row_fault(str(error)) from None


def _as_npy(array: Array) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()
