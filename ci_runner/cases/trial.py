"""One case from its inputs to its judgement. It runs the operator's own Python, so it belongs in a worker."""

import math
import random
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from ci_runner.cases import calling, custom, data
from ci_runner.cases.calling import as_arguments, nested, returned_arrays
from ci_runner.cases.cells import parse_printed
from ci_runner.cases.criteria import PROMOTING, Criterion, Yardstick, compare_output, criterion
from ci_runner.cases.doubts import is_undefined, mismatch_excuse
from ci_runner.cases.plugin_scope import PluginRaised
from ci_runner.cases.plugins import Hook, Plugin, find_plugin, may_prepare_inputs
from ci_runner.cases.references.evaluation import NotCovered, evaluate, nearest
from ci_runner.cases.references.table import find_reference
from ci_runner.cases.tensors import to_torch
from ci_runner.domain.case import Array, ArraySlot, Case, Origin, TensorSpec, each, flatten, members
from ci_runner.domain.comparison import Comparison
from ci_runner.domain.errors import CaseFault
from ci_runner.domain.operator import Operator
from ci_runner.domain.signature import Signature
from ci_runner.domain.socs import HF32_MANTISSA_BITS, Soc
from ci_runner.precision.hf32 import to_hf32
from ci_runner.precision.tolerances import UnfitStandard

_MAX_SAVED_BYTES = 8 << 20


@dataclass(frozen=True)
class Golden:
    source: str
    """The plugin, the data files or the built-in reference."""
    outputs: tuple[Array | None, ...]
    """One for each output tensor of the case, with lists flattened. None where the golden skips it."""
    inputs: tuple[ArraySlot, ...] = ()
    third_party: tuple[Array | None, ...] | None = None
    alternatives: tuple[tuple[Array, ...], ...] | None = None
    """For each output, all the answers that a built-in reference takes as right."""

    @property
    def complete(self) -> bool:
        return all(array is not None for array in self.outputs)


class Trial:
    """Its methods raise `CaseStopped`."""

    def __init__(
        self,
        root: Path,
        operator: Operator,
        soc: Soc,
        signature: Signature,
        case: Case,
        *,
        seed: int,
        standard: str | None,
        known_as: str | None = None,
        earlier: Yardstick | None = None,
        find_plugin: Callable[[Path, Operator, str | None], Plugin] = find_plugin,
    ) -> None:
        """The inputs are those of the operator at the path `known_as`, to which a change moves this one.

        With `earlier`, the outputs are judged as they were at the base.
        """
        self._earlier = earlier
        self._find_plugin, self._path = find_plugin, known_as or operator.path
        self._root, self._operator, self._soc, self._signature = root, operator, soc, signature
        self._case, self._seed, self._standard = case, seed, standard
        self._why_none: str | None = None
        self._place = f"{case.file}, row {case.row}: " if case.file else ""
        self._outputs = tuple(flatten(case.outputs))
        self._defaults = {a.name: a.default for a in signature.attributes if a.default is not None}

    @cached_property
    def _plugin(self) -> Plugin:
        return self._find_plugin(self._root, self._operator, self._case.op_name)

    @cached_property
    def _criteria(self) -> tuple[Criterion, ...]:
        return self._chosen(self._plugin.tolerance)

    @cached_property
    def yardstick(self) -> Yardstick:
        """The defaults stand in for a plugin that does not load."""
        try:
            return Yardstick(self._criteria, bool(self._plugin.pre_compare or self._plugin.compare))
        except CaseFault:
            return Yardstick(self._chosen({}), False)

    def _chosen(self, tolerance: Mapping[str, Any]) -> tuple[Criterion, ...]:
        try:
            chosen = tuple(criterion(self._case, tensor, self._standard, tolerance) for tensor in self._outputs)
        except UnfitStandard as error:
            raise CaseFault(f"the tolerance in the golden's spec: {error}") from None
        if self._earlier is None:
            return chosen
        # Naming a standard is the way to ask for the vendor's formula, so that takes effect at once.
        pairs = zip(self._earlier.criteria, chosen, strict=True)
        return tuple(replace(old, named=old.named or new.named) for old, new in pairs)

    @property
    def why_uncompared(self) -> str:
        """What to report if `golden` gives None."""
        usual = f"{self._operator.folder}/tests/assets/golden.py"
        if self._why_none is None and (self._root / usual).is_file():
            line = f'__golden__ = {{"kernel": {{"{self._operator.name}": "FUNCTION"}}}}'
            return f"no golden: {usual} registers none for this kernel. Add `{line}`"
        return self._why_none or f"no golden. `npu-kernel-ci init {self._operator.path}` writes one to start from"

    def inputs(self, *, prepared: bool = True) -> tuple[ArraySlot, ...]:
        """Unless they are `prepared`, they are as drawn, and no plugin has seen them."""
        tensors = list(flatten(self._case.inputs))
        arrays = [self._input(tensor, position) for position, tensor in enumerate(tensors)]
        if prepared and (hook := self._input_hook()):
            given = {**self._keywords(), "input_ranges": calling.input_ranges(self._case)}
            seeded = "torch" in sys.modules
            answer = self._call(hook, nested(arrays, self._case.inputs), given)
            if not seeded and "torch" in sys.modules:  # The plugin has only now imported it.
                return self.inputs()
            # A plugin that returns nothing has edited the arrays in place.
            changed = arrays if answer is None else returned_arrays(answer, self._case.inputs, hook.source, "input")
            arrays = [_as_input(*both, hook.source) for both in zip(changed, tensors, strict=True)]
        return nested(arrays, self._case.inputs)

    @cached_property
    def inputs_are_drawn(self) -> bool:
        """Whether they follow from the seed alone."""
        files = any(tensor.data_file for tensor in flatten(self._case.inputs))
        return not files and not may_prepare_inputs(self._root, self._operator)

    def _input_hook(self) -> Hook | None:
        try:
            return self._plugin.customize_inputs
        except CaseFault:
            if may_prepare_inputs(self._root, self._operator):
                raise
            return None  # `golden` reports it, after the launch.

    def _input(self, tensor: TensorSpec, position: int) -> Array:
        if tensor.data_file:
            return _as_input(self._read(tensor), tensor, tensor.data_file)
        return data.make_input(tensor, self._generator(position))

    def _generator(self, purpose: object) -> np.random.Generator:
        return data.generator(self._seed, self._path, self._case.name, purpose)

    def _read(self, tensor: TensorSpec) -> Array:
        path = (self._root / (self._case.file or "")).parent / (tensor.data_file or "")
        try:
            return data.read_data(path, tensor)
        except CaseFault as fault:
            raise CaseFault(f"{self._place}{fault.reason}") from None

    def _keywords(self, promote: bool = False) -> dict[str, Any]:
        return calling.keywords(self._case, self._signature, self._soc, promote=promote)

    def _call(self, hook: Hook, slots: Sequence[Any], keywords: dict[str, Any]) -> Any:
        seed = int(self._generator("plugin").integers(1 << 32))
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            torch.default_generator.manual_seed(seed)
        return hook(as_arguments(each(slots, calling.as_ttk_passes)), keywords, self._defaults)

    def golden(self, inputs: Sequence[ArraySlot]) -> Golden | None:
        """None if nothing gives one. `inputs` is left as it was."""
        if any(tensor.data_file for tensor in self._outputs):
            files = ", ".join(tensor.data_file for tensor in self._outputs if tensor.data_file)
            return Golden(files, tuple(self._read(t) if t.data_file else None for t in self._outputs), tuple(inputs))
        if hook := self._plugin.golden:
            outputs = self._returned(self._ask(hook, inputs), hook.source)
            if any(array is not None for array in outputs):
                self._require_sizes(outputs, hook.source)
                return Golden(hook.source, tuple(outputs), tuple(inputs), self._third_party(inputs))
            self._why_none = f"{hook.source} returns None for every output"
        return self._reference(inputs)

    def _returned(self, answer: Any, source: str) -> list[Array | None]:
        try:
            return returned_arrays(answer, self._case.outputs, source, "output")
        except CaseFault as fault:
            if self._case.file is None and not self._signature.outputs:
                raise PluginRaised(f"no row says which inputs are updated, and {fault.reason}") from None
            raise

    def golden_has_its_sizes(self) -> bool:
        golden = self.golden(self.inputs())
        pairs = zip(golden.outputs, self._outputs, strict=True) if golden else ()
        return golden is not None and all(array is not None and _fits(array, tensor) for array, tensor in pairs)

    def _require_sizes(self, outputs: Sequence[Array | None], source: str) -> None:
        """A row and a golden that disagree on a shape are the test's fault, whatever the kernel does."""
        if self._case.file is None or self._case.unknown_shapes or self._plugin.pre_compare or self._plugin.compare:
            return
        for name, array, tensor in zip(self.output_names, outputs, self._outputs, strict=True):
            if array is not None and not _fits(array, tensor):
                raise CaseFault(
                    f"{self._place}output {name} has shape {tensor.shape}, but {source} gives {array.shape}. "
                    "Correct one of them"
                )

    def _reference(self, inputs: Sequence[ArraySlot]) -> Golden | None:
        match = find_reference(self._operator, self._signature)
        if match is None:
            return None
        source = f"built-in reference {match.name}"
        try:
            answers = evaluate(match, self._signature, self._case, self._operands(inputs))
        except NotCovered as why:
            self._why_none = f"no golden, and the {source} {why}"
            return None
        return Golden(source, tuple(first for first, *_ in answers), tuple(inputs), alternatives=tuple(answers))

    def _operands(self, inputs: Sequence[ArraySlot]) -> Sequence[ArraySlot]:
        """Under `hf32`, the matmul's operands as this npuArch rounds them."""
        if all(criterion.standard != "hf32" for criterion in self._criteria):
            return inputs
        bits = HF32_MANTISSA_BITS.get(self._soc.npu_arch, 10)
        return (
            *each(inputs[:2], lambda array: to_hf32(array, bits) if array.dtype == np.float32 else array),
            *inputs[2:],
        )

    def _ask(self, hook: Hook, inputs: Sequence[ArraySlot]) -> Any:
        def ask(promote: bool) -> Any:
            given = calling.promoted_inputs(operands, self._case.inputs) if promote else each(operands, np.copy)
            return self._call(
                hook, given, {**self._keywords(promote), "golden_mode": "Promote" if promote else "Enable"}
            )

        operands = self._operands(inputs)
        promote = any(criterion.standard in PROMOTING for criterion in self._criteria)
        # Some goldens know only the operator's own dtypes, and some only those that torch takes from numpy.
        stops = {}
        for wide in (promote, not promote):
            try:
                return ask(wide)
            except PluginRaised as stop:
                stops[wide] = stop
        raise stops[False]

    def _third_party(self, inputs: Sequence[ArraySlot]) -> tuple[Array | None, ...] | None:
        hook = self._plugin.third_party
        if hook is None or all(criterion.standard != "cross_check" for criterion in self._criteria):
            return None
        try:
            with hook.scope.running(hook.source):
                tensors = each(inputs, lambda array: to_torch(array.copy()))
            answer = self._call(hook, tensors, self._keywords())
            return tuple(returned_arrays(answer, self._case.outputs, hook.source, "output"))
        except CaseFault:
            # Third parties are written for a GPU. Where one cannot run here, `mixed` judges.
            if self._standard == "cross_check":
                raise
            return None

    def compare(self, outputs: Sequence[ArraySlot], golden: Golden) -> tuple[Comparison, ...]:
        """Never empty. An output that the golden skips gets no comparison. `outputs` is left as it was."""
        actual: Sequence[Array | None] = list(flatten(outputs))
        expected: Sequence[Array | None] = self._expected(outputs, golden)
        plugin = self._plugin if self._earlier is None or self._earlier.own_comparison else Plugin()
        if hook := plugin.pre_compare:
            given = custom.as_slots([*actual, *expected], self._case)
            both = custom.pre_compared(self._call(hook, given, {}), given, self._case, hook.source)
            actual, expected = both[: len(actual)], both[len(actual) :]
        if hook := plugin.compare:
            given = custom.as_slots([*actual, *expected], self._case)
            answer = self._call(hook, given, {"compare_context": self._compare_context(golden)})
            if answer is not None:
                return custom.verdicts(answer, self._case, self.output_names, hook.source)
        thirds = golden.third_party or (None,) * len(expected)
        return tuple(
            self._judge(position, left, right, third)
            for position, (left, right, third) in enumerate(zip(actual, expected, thirds, strict=True))
            if left is not None and right is not None
        )

    def compare_with(self, outputs: Sequence[ArraySlot], earlier: Sequence[Array]) -> tuple[Comparison, ...]:
        """With the base's outputs in the place of a golden, which may be one that does not even load."""
        criteria = self.yardstick.criteria
        try:
            return tuple(map(compare_output, criteria, self.output_names, flatten(outputs), earlier, repeat(None)))
        except UnfitStandard as error:
            raise CaseFault(f"{self._place}{error}") from None

    def excuse(self, outputs: Sequence[ArraySlot], golden: Golden, comparisons: Sequence[Comparison]) -> str | None:
        """Why every failed comparison may be the fault of a borrowed or generated case."""
        if self._case.origin is Origin.OWN or golden.alternatives:
            return None
        if any(is_undefined(self._case, array) for array in golden.outputs):
            return "the golden gives no finite value for an output of this generated case"
        pairs = zip(self._outputs, flatten(outputs), self._expected(outputs, golden), strict=True)
        failed = {comparison.output for comparison in comparisons if not comparison.passed}
        excuses = [
            None if expected is None else mismatch_excuse(self._case, tensor, actual, expected)
            for name, (tensor, actual, expected) in zip(self.output_names, pairs, strict=True)
            if name in failed
        ]
        return excuses[0] if excuses and all(excuses) else None

    @cached_property
    def output_names(self) -> list[str]:
        return [
            f"{parameter.name}[{member}]" if isinstance(slot, tuple) else parameter.name
            for slot, parameter in zip(self._case.outputs, self._signature.results(self._case.inplace), strict=True)
            for member in range(len(members(slot)))
        ]

    def _judge(self, position: int, actual: Array, expected: Array, third_party: Array | None) -> Comparison:
        name = self.output_names[position]
        try:
            return compare_output(self._criteria[position], name, actual, expected, third_party)
        except UnfitStandard as error:
            raise CaseFault(f"{self._place}output {name}: {error}") from None

    def _expected(self, outputs: Sequence[ArraySlot], golden: Golden) -> list[Array | None]:
        expected = []
        for position, (actual, tensor) in enumerate(zip(flatten(outputs), self._outputs, strict=True)):
            array = golden.outputs[position]
            if array is not None and tensor.dtype.name == "complex32" and array.dtype.kind == "c":
                array = np.stack((array.real, array.imag), axis=-1)
            elif array is not None and golden.alternatives and array.size == actual.size:
                array = nearest(golden.alternatives[position], actual)
            expected.append(array.reshape(actual.shape) if array is not None and array.size == actual.size else array)
        return expected

    def _compare_context(self, golden: Golden) -> SimpleNamespace:
        return SimpleNamespace(
            api_name=self._case.op_name or self._operator.name,
            testcase_name=self._case.name,
            input_tensors=as_arguments(each(golden.inputs, np.copy)),
            input_scalars=(),
            attributes=parse_printed(self._case.arguments),
            csv_fields={},
        )

    def save_failure(
        self, folder: Path, outputs: Sequence[ArraySlot], golden: Golden, comparisons: Sequence[Comparison]
    ) -> tuple[Path, ...]:
        """Writes each failed output and its golden as `.npy` files for `compare`, as far as 8 MiB reach."""
        failed = {comparison.output for comparison in comparisons if not comparison.passed}
        room, saved = _MAX_SAVED_BYTES, []
        for name, actual, expected in zip(
            self.output_names, flatten(outputs), self._expected(outputs, golden), strict=True
        ):
            if name in failed and expected is not None and actual.nbytes + expected.nbytes <= room:
                room -= actual.nbytes + expected.nbytes
                folder.mkdir(parents=True, exist_ok=True)
                stem = re.sub(r"\W+", "_", name).strip("_")
                for side, array in (("actual", actual), ("golden", expected)):
                    saved.append(folder / f"{stem}.{side}.npy")
                    np.save(saved[-1], array)
        return tuple(saved)


def _fits(array: Array, tensor: TensorSpec) -> bool:
    return array.size in (tensor.elements, math.prod(data.array_shape(tensor)))


def _as_input(array: Array | None, tensor: TensorSpec, source: str) -> Array:
    """Kernels read flat memory, so any array with the right number of elements will do."""
    shape = data.array_shape(tensor)
    if array is None or array.size != math.prod(shape):
        found = "None" if array is None else f"shape {array.shape}"
        raise CaseFault(f"{source} gives {found} for an input of shape {shape}. Make it agree with the row")
    with np.errstate(all="ignore"):
        return np.array(array.reshape(shape), data.numpy_dtype(tensor.dtype), order="C")
