"""A case's tensors as an operator's entry takes them: in buffers of a device, and in the order of its arguments."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ci_runner.backends.cpu.device.device import ModelDevice
from ci_runner.backends.cpu.device.request import DeviceBuffer
from ci_runner.backends.cpu.device.tables import SYSTEM_WORKSPACE_BYTES, Role
from ci_runner.backends.cpu.kernel.plan import LaunchPlan
from ci_runner.cases.data import array_shape
from ci_runner.cases.device_form import SHAPE_WORDS, cut_to_reported, from_device, to_device
from ci_runner.domain.case import Array, ArraySlot, Case, Slot, TensorSpec, members
from ci_runner.domain.signature import Parameter, Signature

_TILING_SLACK_BYTES = 4096


@dataclass(frozen=True)
class Region:
    name: str
    role: Role
    size: int
    content: Array | None
    """Bytes. None leaves it poisoned."""


class CaseBuffers:
    """A case's memory regions, referred to by index. They can be placed on any number of devices."""

    def __init__(
        self, signature: Signature, case: Case, inputs: Sequence[ArraySlot], plan: LaunchPlan, *, zeroed: bool
    ) -> None:
        """With `zeroed`, outputs and workspace start as zeros that a kernel may rely on."""
        self._case, self._zeroed = case, zeroed
        self.regions: list[Region] = []
        self.arguments: list[int | None] = []
        self._parameters: dict[str, str] = {}
        self._links: list[tuple[int, int, int]] = []
        """A list's descriptor, an offset in it, and the region whose address goes there."""
        of_inputs = [
            self._pass(parameter, slot, self._add_input(parameter, slot, arrays, index in case.inplace.values()))
            for index, (parameter, slot, arrays) in enumerate(zip(signature.inputs, case.inputs, inputs, strict=True))
        ]
        self._of_outputs: list[list[int]] = []
        for index, (parameter, slot) in enumerate(zip(signature.results(case.inplace), case.outputs, strict=True)):
            regions = of_inputs[case.inplace[index]] if index in case.inplace else self._add_output(parameter, slot)
            self._of_outputs.append(self._pass(parameter, slot, regions) if signature.outputs else regions)
        self.shapes_depend_on_data = {
            self.regions[region].name for index in case.unknown_shapes for region in self._of_outputs[index]
        }
        shapes = np.zeros(len(case.outputs) * SHAPE_WORDS * 8, np.uint8)
        self._shapes = self._add("the output shapes", Role.IN_OUT, shapes.size, shapes)
        workspace_bytes = max(plan.workspace_bytes - SYSTEM_WORKSPACE_BYTES, 0)
        workspace = self._add("the workspace after the system's 16 MiB", Role.WORKSPACE, workspace_bytes, None)
        data = self._add_constant("the tiling data", plan.data + bytes(_TILING_SLACK_BYTES))
        self.optional_argument = len(self.arguments)
        self.arguments += [self._shapes, workspace, data]

    def place(self, device: ModelDevice) -> list[DeviceBuffer]:
        """Gives a buffer for each region."""
        buffers = [self._allocate(device, region) for region in self.regions]
        for descriptor, offset, target in self._links:
            device.write_address(buffers[descriptor], offset, buffers[target])
        return buffers

    def outputs(self, device: ModelDevice, buffers: Sequence[DeviceBuffer]) -> tuple[ArraySlot, ...]:
        wanted = [self._shapes, *(region for regions in self._of_outputs for region in regions)]
        content = dict(zip(wanted, device.read(*(buffers[region] for region in wanted)), strict=True))
        reported = iter(content[self._shapes].view(np.uint64).reshape(-1, SHAPE_WORDS))
        outputs: list[ArraySlot] = []
        for index, (slot, regions) in enumerate(zip(self._case.outputs, self._of_outputs, strict=True)):
            arrays = [
                from_device(content[region], tensor) for region, tensor in zip(regions, members(slot), strict=True)
            ]
            if index in self._case.unknown_shapes and isinstance(slot, TensorSpec):
                arrays = [cut_to_reported(arrays[0], next(reported))]
            outputs.append(tuple(arrays) if isinstance(slot, tuple) else next(iter(arrays), None))
        return tuple(outputs)

    def _allocate(self, device: ModelDevice, region: Region) -> DeviceBuffer:
        parameter = self._parameters.get(region.name)
        if region.role is Role.WORKSPACE:
            return device.allocate_scratch(region.name, region.size, zeroed=self._zeroed)
        if region.content is None:
            return device.allocate(region.name, region.size, zeroed=self._zeroed, parameter=parameter)
        # An input's array is also what the golden reads, so no kernel may change it.
        data = region.content[: region.size]
        return device.upload(region.name, data, private=region.role is Role.INPUT, parameter=parameter)

    def _add(self, name: str, role: Role, size: int, content: Array | None) -> int:
        self.regions.append(Region(name, role, size, content))
        return len(self.regions) - 1

    def _add_constant(self, name: str, data: bytes) -> int:
        return self._add(name, Role.CONSTANT, len(data), np.frombuffer(data, np.uint8))

    def _add_input(self, parameter: Parameter, slot: Slot, arrays: ArraySlot, overwritten: bool) -> list[int]:
        role, word = (Role.IN_OUT, "output") if overwritten else (Role.INPUT, "input")
        return [
            self._add(name, role, tensor.device_bytes, to_device(array, tensor))
            for (name, tensor), array in zip(self._named(word, parameter, slot), members(arrays), strict=True)
        ]

    def _add_output(self, parameter: Parameter, slot: Slot) -> list[int]:
        def initial(tensor: TensorSpec) -> Array | None:
            if parameter.initial_value is None:
                return None
            return to_device(np.full(array_shape(tensor), parameter.initial_value).astype(tensor.dtype.numpy), tensor)

        named = self._named("output", parameter, slot)
        return [self._add(name, Role.OUTPUT, tensor.device_bytes, initial(tensor)) for name, tensor in named]

    def _pass(self, parameter: Parameter, slot: Slot, regions: list[int]) -> list[int]:
        """Makes the regions the kernel's next argument."""
        argument = regions[0] if regions else None
        if parameter.kind == "dynamic":
            words = [
                word
                for tensor in members(slot)
                for word in (len(tensor.shape) | len(regions) << 32, *(tensor.shape or (0xFFFFFFFF,)))
            ] or [0]
            table = 8 * (1 + len(words))
            descriptor = struct.pack(f"<{1 + len(words)}Q", table, *words) + bytes(8 * len(regions))
            argument = self._add_constant(f"the list {parameter.name}", descriptor)
            for position, region in enumerate(regions):
                self._links.append((argument, table + 8 * position, region))
        self.arguments.append(argument)
        return regions

    def _named(self, word: str, parameter: Parameter, slot: Slot) -> Iterator[tuple[str, TensorSpec]]:
        whole = f"{word} {parameter.name}"
        for index, tensor in enumerate(members(slot)):
            name = f"{whole}[{index}]" if isinstance(slot, tuple) else whole
            self._parameters[name] = whole
            yield name, tensor
