"""A device of the model, in a process of its own. The other end is `frontends/launcher/`."""

import mmap
import os
from collections.abc import Iterator, Sequence
from functools import cache
from io import FileIO
from itertools import count
from pathlib import Path

import numpy as np

from ci_runner.backends.cpu.device.records import RecordReader
from ci_runner.backends.cpu.device.request import DeviceBuffer, LaunchRequest, Poison
from ci_runner.backends.cpu.device.result import LaunchResult, read_result
from ci_runner.backends.cpu.device.tables import MEMORIES
from ci_runner.domain.case import Array
from ci_runner.domain.machine import usable_memory
from ci_runner.domain.socs import HF32_MANTISSA_BITS, Soc
from ci_runner.ophost.platform_file import bias_table_and_fixpipe_bytes
from ci_runner.process.memory_files import content, memory_file
from ci_runner.process.model_server import Session
from ci_runner.process.shared_arrays import HUGE_PAGE_BYTES, file_of

_OWN_MEMORY_BYTES = 2 << 30
_LONGEST_REPORT_BYTES = 32 << 20
_NONE = -1


class DeviceLost(RuntimeError):
    """The device is closed, or a launch on it did not reach its end."""


class ModelDevice:
    """A device whose memory keeps its bytes and its history from launch to launch.

    A launch that does not reach its end raises, and ends the device's process. Buffers can still be read after that.
    Commands wait for the next launch, so a launch with all its buffers is one exchange.
    """

    def __init__(self, launcher: Path, soc: Soc, *, timeout: float, poison: Poison, home: str = "") -> None:
        self._timeout, self._home = timeout, home
        self._commands: list[object] = list(_device_words(soc, poison))
        self._borrowed: list[int] = []
        """The files of arrays that the waiting commands map."""
        self._numbers = count()
        self._buffers: dict[DeviceBuffer, Array | None] = {}
        """Each buffer that is not freed, with the array that it borrows."""
        self._file_bytes = 0
        self._modules: dict[Path, int] = {}
        self._parameters: dict[str, str] = {}
        self._session = Session(launcher)
        self._memory = FileIO(os.memfd_create("tensors"), "r+")

    def __enter__(self) -> "ModelDevice":
        return self

    def __exit__(self, *_: object) -> None:
        self._memory.close()
        self._session.close()

    @property
    def _file(self) -> int:
        if self._memory.closed:
            raise DeviceLost("the device is closed")
        return self._memory.fileno()

    def allocate(self, name: str, size: int, *, zeroed: bool = False, parameter: str | None = None) -> DeviceBuffer:
        """A buffer that is poisoned and counts as unwritten, unless `zeroed`.

        Findings name `parameter` as its tensor.
        """
        return self._add(name, size, self._file, self._reserve(size), parameter, written=zeroed)

    def allocate_scratch(self, name: str, size: int, *, zeroed: bool = False) -> DeviceBuffer:
        """A buffer that only kernels see. Only the part that they touch takes memory."""
        return self._add(name, size, _NONE, 0, None, written=zeroed)

    def upload(self, name: str, data: Array, *, private: bool = False, parameter: str | None = None) -> DeviceBuffer:
        """A buffer with these bytes. Only kernels see a `private` one, so an array in shared memory needs no copy."""
        if private and (file := file_of(data)) is not None:
            buffer = self._add(name, data.nbytes, file, 0, parameter, written=True, shared=False)
            self._buffers[buffer] = data
            self._borrowed.append(file)
            return buffer
        offset = self._reserve(data.nbytes)
        self._store(data, offset)
        return self._add(name, data.nbytes, self._file, offset, parameter, written=True, shared=not private)

    def write(self, buffer: DeviceBuffer, data: Array, offset: int = 0) -> None:
        self._require_inside(buffer, offset, data.nbytes)
        start = self._offset_of(buffer)
        self._send_commands()  # One of them may poison the buffer.
        self._store(data, start + offset)
        self._commands += ("written", buffer.number, offset, offset + data.nbytes)

    def write_address(self, buffer: DeviceBuffer, offset: int, target: DeviceBuffer) -> None:
        self._require_inside(buffer, offset, 8)
        self._commands += ("address", buffer.number, offset, self._number_of(target))

    def read(self, *buffers: DeviceBuffer) -> list[Array]:
        """The bytes of each. The arrays share the device's memory, and outlive the device. `free` zeroes them."""
        spans = [(self._offset_of(buffer), buffer.size) for buffer in buffers]
        if self._session.is_open:
            self._send_commands()
        begin = min((offset for offset, _ in spans), default=0)
        end = max((offset + size for offset, size in spans), default=0)
        memory = np.frombuffer(mmap.mmap(self._file, end - begin, offset=begin) if end > begin else b"", np.uint8)
        return [memory[offset - begin : offset - begin + size] for offset, size in spans]

    def free(self, buffer: DeviceBuffer) -> None:
        self._commands += ("free", self._number_of(buffer))
        if self._session.is_open:
            self._send_commands()
        del self._buffers[buffer]
        if buffer.offset is not None and buffer.size > 0:
            with mmap.mmap(self._file, buffer.size, offset=buffer.offset) as pages:
                pages.madvise(mmap.MADV_REMOVE)

    def launch(self, request: LaunchRequest) -> LaunchResult:
        """Raises `CaseStopped` unless every core reaches its end."""
        for module in request.kernel.modules:
            if module not in self._modules:
                self._modules[module] = len(self._modules)
                self._commands += ("module", module)
        self._commands += self._launch_words(request)
        return self._exchange()

    def _add(
        self, name: str, size: int, file: int, offset: int, parameter: str | None, *, written: bool, shared: bool = True
    ) -> DeviceBuffer:
        if size < 0:
            raise ValueError(f"{name} cannot have {size} bytes")
        readable = file == self._file and shared
        buffer = DeviceBuffer(next(self._numbers), name, size, offset if readable else None, file == _NONE)
        self._buffers[buffer] = None
        if parameter is not None:
            self._parameters[name] = parameter
        self._commands += ("allocate", buffer.number, name, size, file, offset, int(shared), int(written))
        return buffer

    def _reserve(self, size: int) -> int:
        """Room in the file. The runtime can give a buffer huge pages only where it starts on one."""
        alignment = HUGE_PAGE_BYTES if size >= HUGE_PAGE_BYTES else mmap.PAGESIZE
        offset = _round_up(self._file_bytes, alignment)
        self._file_bytes = offset + _round_up(max(size, 0), mmap.PAGESIZE)
        return offset

    def _store(self, data: Array, offset: int) -> None:
        rest = np.ascontiguousarray(data).reshape(-1).view(np.uint8).data
        while rest:
            done = os.pwrite(self._file, rest, offset)
            rest, offset = rest[done:], offset + done

    def _number_of(self, buffer: DeviceBuffer) -> int:
        if buffer not in self._buffers:
            raise ValueError(f"{buffer.name} is freed, or belongs to another device")
        return buffer.number

    def _offset_of(self, buffer: DeviceBuffer) -> int:
        self._number_of(buffer)
        if buffer.offset is None:
            raise ValueError(f"only kernels see {buffer.name}")
        return buffer.offset

    def _require_inside(self, buffer: DeviceBuffer, offset: int, size: int) -> None:
        self._number_of(buffer)
        if not 0 <= offset <= buffer.size - size:
            raise ValueError(f"{size} bytes at offset {offset} do not fit into {buffer.name} ({buffer.size} bytes)")

    def _launch_words(self, request: LaunchRequest) -> Sequence[object]:
        kernel, optional = request.kernel, request.optional_argument
        arguments = [_NONE if buffer is None else self._number_of(buffer) for buffer in request.arguments]
        roles = [word for buffer, role in request.roles.items() for word in (self._number_of(buffer), role.value)]
        return (
            *("launch", self._modules[kernel.vector], self._modules[kernel.cube] if kernel.cube else _NONE),
            *(request.blocks, kernel.task_type.cube_cores if kernel.cube else 0, kernel.task_type.vector_cores),
            *(request.key, request.declared_ub_bytes, int(request.auto_sync)),
            *(request.order.value, _NONE if optional is None else optional),
            *(len(arguments), *arguments, len(request.roles), *roles),
        )

    def _send_commands(self) -> None:
        if self._commands:
            self._exchange()

    def _exchange(self) -> LaunchResult:
        if not self._session.is_open:
            raise DeviceLost("the device is closed, or an earlier launch did not reach its end")
        commands, borrowed, budget = self._commands, dict.fromkeys(self._borrowed), self._budget()
        self._commands, self._borrowed = [], []
        os.ftruncate(self._file, self._file_bytes)
        with memory_file("report") as report:
            files = (self._file, report, *borrowed)
            done = self._session.run((report, *commands), pass_fds=files, memory_bytes=budget, timeout=self._timeout)
            text = content(report, _LONGEST_REPORT_BYTES)
        reader = RecordReader(tuple(self._modules), self._parameters, self._home)
        return read_result(text, done, reader, timeout=self._timeout, budget=budget)

    def _budget(self) -> int:
        """Tiling may ask for any workspace, and only the part that the kernel touches takes memory."""
        scratch = sum(buffer.size for buffer in self._buffers if buffer.is_scratch)
        tensors = sum(buffer.size for buffer in self._buffers) - scratch
        return _OWN_MEMORY_BYTES + 4 * tensors + min(4 * scratch, _scratch_budget())


def _device_words(soc: Soc, poison: Poison) -> Iterator[object]:
    chip = soc.chip
    assert chip is not None
    yield from ("device", soc.npu_arch, chip.cube_cores, chip.vector_cores)
    yield from (int(soc.capabilities["MIX_KERNEL_SPLIT"]), HF32_MANTISSA_BITS[soc.npu_arch])
    bias_table, fixpipe = bias_table_and_fixpipe_bytes(soc)
    size_and_poison = {
        "GM": (0, poison.gm),
        "UB": (chip.ub, poison.ub),
        "L1": (chip.l1, poison.l1),
        "L0A": (chip.l0a, poison.l0a),
        "L0B": (chip.l0b, poison.l0b),
        "L0C": (chip.l0c, poison.l0c),
        "BIAS": (bias_table, poison.gm),
        "FIXBUF": (fixpipe, poison.gm),
    }
    for memory in MEMORIES:
        yield from size_and_poison[memory]


def _round_up(size: int, unit: int) -> int:
    return size + -size % unit


@cache
def _scratch_budget() -> int:
    return usable_memory() // 2
