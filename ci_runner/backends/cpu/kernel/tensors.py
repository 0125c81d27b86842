"""A launch's global memory: one file in memory that the runtime maps, and the words that describe it."""

import mmap
import os
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ci_runner.backends.cpu.host import Tiling
from ci_runner.backends.device_form import SHAPE_WORDS, cut_to_reported, from_device, to_device
from ci_runner.domain.case import Array, ArraySlot, Case, Slot, TensorSpec, members
from ci_runner.domain.signature import Parameter, Signature
from ci_runner.process.sharing import HUGE_PAGE_BYTES, file_of

SYSTEM_WORKSPACE_BYTES = 16 << 20

_TILING_SLACK_BYTES = 4096


class Role(IntEnum):
    """As in the runtime's memory.h."""

    INPUT = 0
    OUTPUT = 1
    IN_OUT = 2
    WORKSPACE = 3
    CONSTANT = 4
    MODULE = 5
    LOCAL = 6


@dataclass(frozen=True)
class Region:
    name: str
    role: Role
    size: int
    offset: int
    """In the file, or -1 for memory that is the runtime's own."""
    content: Array | None
    """Bytes. None leaves it poisoned."""
    own_file: int | None = None
    """Where an input lies already. The runtime maps inputs privately, so no kernel can change it there."""


class Layout:
    def __init__(
        self, signature: Signature, case: Case, inputs: Sequence[ArraySlot], tiling: Tiling, *, zeroed: bool
    ) -> None:
        """With `zeroed`, outputs and workspace start as zeros that a kernel may rely on."""
        self._case, self._zeroed = case, zeroed
        self.regions: list[Region] = []
        self.parameters: dict[str, str] = {}
        """For the name of each tensor, that of its parameter: they differ in a list."""
        self._size = 0
        self._links: list[object] = []
        self._arguments: list[object] = []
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
        workspace = max(tiling.workspace_bytes - SYSTEM_WORKSPACE_BYTES, 0)
        self.regions.append(Region("the workspace after the system's 16 MiB", Role.WORKSPACE, workspace, -1, None))
        data = self._add_constant("the tiling data", tiling.data + bytes(_TILING_SLACK_BYTES))
        self._arguments += ["optional-argument", self._shapes, "argument", data - 1, "argument", data]

    @property
    def own_files(self) -> list[int]:
        return [region.own_file for region in self.regions if region.own_file is not None]

    def words(self, file: int) -> Iterator[object]:
        yield from ("reserve", len(self.regions), max(region.size for region in self.regions))
        for region in self.regions:
            yield from ("data", file if region.own_file is None else region.own_file)
            yield from (
                "tensor",
                region.name,
                int(region.role),
                region.size,
                region.offset,
                int(region.content is None and not self._zeroed),
            )
        yield from (*self._links, *self._arguments)

    def fill(self, file: int) -> None:
        os.ftruncate(file, self._size)
        for region in self.regions:
            done = 0
            while region.content is not None and region.own_file is None and done < region.size:
                done += os.pwrite(file, region.content[done:].data, region.offset + done)

    def outputs(self, file: int) -> tuple[ArraySlot, ...]:
        """The arrays share the file's memory."""
        memory = np.frombuffer(mmap.mmap(file, self._size), np.uint8)

        def content(index: int) -> Array:
            region = self.regions[index]
            return memory[region.offset : region.offset + region.size]

        reported = iter(content(self._shapes).view(np.uint64).reshape(-1, SHAPE_WORDS))
        outputs: list[ArraySlot] = []
        for index, (slot, regions) in enumerate(zip(self._case.outputs, self._of_outputs, strict=True)):
            arrays = [
                from_device(content(region), tensor) for region, tensor in zip(regions, members(slot), strict=True)
            ]
            if index in self._case.unknown_shapes and isinstance(slot, TensorSpec):
                arrays = [cut_to_reported(arrays[0], next(reported))]
            outputs.append(tuple(arrays) if isinstance(slot, tuple) else arrays[0] if arrays else None)
        return tuple(outputs)

    def _add(self, name: str, role: Role, size: int, content: Array | None) -> int:
        own_file = file_of(content) if role is Role.INPUT and content is not None else None
        if own_file is None:
            # The runtime can give a tensor huge pages only where it starts on one.
            offset = self._size + -self._size % (HUGE_PAGE_BYTES if size >= HUGE_PAGE_BYTES else mmap.PAGESIZE)
            self.regions.append(Region(name, role, size, offset, content))
            self._size = offset + size + -size % mmap.PAGESIZE
        else:
            self.regions.append(Region(name, role, size, 0, content, own_file))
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
            return to_device(np.full(tensor.shape, parameter.initial_value).astype(tensor.dtype.numpy), tensor)

        named = self._named("output", parameter, slot)
        return [self._add(name, Role.OUTPUT, tensor.device_bytes, initial(tensor)) for name, tensor in named]

    def _pass(self, parameter: Parameter, slot: Slot, regions: list[int]) -> list[int]:
        """Makes the regions the kernel's next argument."""
        argument = regions[0] if regions else -1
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
                self._links += ["link", argument, table + 8 * position, region]
        self._arguments += ["argument", argument]
        return regions

    def _named(self, word: str, parameter: Parameter, slot: Slot) -> Iterator[tuple[str, TensorSpec]]:
        whole = f"{word} {parameter.name}"
        for index, tensor in enumerate(members(slot)):
            name = f"{whole}[{index}]" if isinstance(slot, tuple) else whole
            self.parameters[name] = whole
            yield name, tensor
