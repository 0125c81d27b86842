"""A case as TTK replays it: a row of its table, our inputs as files, and the raw outputs that it dumps.

The names and sizes of the files are those of ttk:core_modules/manual_data.py.
"""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ci_runner.backends.npu.outputs.fills import OutputFill
from ci_runner.backends.npu.packages.package import Packaged
from ci_runner.cases.device_form import SHAPE_WORDS, cut_to_reported, from_device, to_device
from ci_runner.domain.case import Array, ArraySlot, Case, Shape, Slot, TensorSpec, members
from ci_runner.domain.errors import ToolFault
from ci_runner.domain.signature import Signature


def table_row(packaged: Packaged, signature: Signature, case: Case, inputs: Sequence[ArraySlot]) -> dict[str, str]:
    """The columns of ttk:core_modules/testcase_manager/testcase_op.py, but for the case's name."""
    cells: dict[str, object] = {}
    for side, slots in (("input", case.inputs), ("output", case.outputs)):
        cells |= {
            f"{side}_shapes": _column(slots, lambda it: it.shape, None),
            f"{side}_ori_shapes": _column(slots, lambda it: it.plain_shape, None),
            f"{side}_dtypes": _column(slots, lambda it: it.dtype.name, "float32"),
            f"{side}_formats": _column(slots, lambda it: it.format, "ND"),
            f"{side}_ori_formats": _column(slots, lambda it: it.plain_format, "ND"),
        }
    # Tiling gets an input's values from this cell alone (ttk:core_modules/operator/op_interface.py).
    values = {
        parameter.name: array.tolist()
        for parameter, slot, array in zip(signature.inputs, case.inputs, inputs, strict=True)
        if isinstance(slot, TensorSpec) and isinstance(array, np.ndarray) and parameter.value_dependent
    }
    starts = _starts(case.inputs)
    shared = tuple(
        starts[case.inplace[index]] + member if index in case.inplace else None
        for index, slot in enumerate(case.outputs)
        for member in range(len(members(slot)) or 1)
    )
    cells |= {
        "attributes": {**case.attributes, **values},
        "output_inplace_indexes": shared if case.inplace else (),
        "output_shape_unknown_indexes": tuple(_unknown(case)),
    }
    return {"op_name": packaged.interface} | {name: _literal(cell) for name, cell in cells.items()}


def write_data(folder: Path, case: Case, inputs: Sequence[ArraySlot], fill: OutputFill) -> None:
    """TTK insists on goldens, from which it takes the outputs' shapes. It gets zeros, and its verdict is ignored."""
    folder.mkdir()
    fills = [
        fill.byte_of(tensor) if tensor and index not in case.inplace else None
        for index, slot in enumerate(case.outputs)
        for tensor in _places([slot])
    ]
    # Zeros in the place of the shapes mean that the kernel has reported none, as on the model.
    orders = {"outputs": fills + [0] * bool(_unknown(case)), "workspace": fill.workspace}
    folder.with_name(f"{folder.name}_fills.json").write_text(json.dumps(orders))
    for index, (tensor, array) in enumerate(zip(_places(case.inputs), _places(inputs), strict=True)):
        if tensor is None:
            (folder / f"input_{index}_none.bin").touch()
        else:
            to_device(array, tensor).tofile(folder / f"input_{index}_{_stored(tensor)[0]}.bin")
    for index, tensor in enumerate(_places(case.outputs)):
        if tensor is None:
            (folder / f"golden_{index}_none.bin").touch()
            continue
        dtype, shape = _stored(tensor)
        with (folder / f"golden_{index}_{dtype}__shape_{'x'.join(map(str, shape)) or 'scalar'}.bin").open("wb") as file:
            file.truncate(tensor.device_bytes)


def read_outputs(dumps: Path, name: str, case: Case, *, launched: bool = True) -> tuple[ArraySlot, ...]:
    """Raises `ToolFault` for a dump that is missing or of the wrong size. Only empty outputs need no launch."""
    if launched and not (dumps / f"{name}_filled").exists():
        raise ToolFault("TTK did not fill the outputs as it was told, so an unwritten element could pass")

    def dump(index: int, size: int) -> Array:
        file = dumps / f"{name}_bin_output_{index}.bin"
        data = np.fromfile(file, np.uint8) if file.is_file() else np.empty(0, np.uint8)
        if data.size != size:
            raise ToolFault(f"TTK reports a clean launch, but gave {data.size} of the {size} bytes of output {index}")
        return data

    tensors, unknown = list(_places(case.outputs)), _unknown(case)
    arrays = {index: from_device(dump(index, it.device_bytes), it) for index, it in enumerate(tensors) if it}
    if unknown and launched:
        reported = dump(len(tensors), len(unknown) * SHAPE_WORDS * 8)
        # Without this mark the words have 32 bits (ttk:core_modules/npu/op/profiling.py).
        words: Array = reported.view(np.uint64) if reported[3] == 0x80 else reported.view(np.uint32)
        for index, shape in zip(unknown, words.reshape(-1, SHAPE_WORDS), strict=False):
            arrays[index] = cut_to_reported(arrays[index], shape)
    return tuple(
        tuple(arrays[start + member] for member in range(len(slot))) if isinstance(slot, tuple) else arrays.get(start)
        for slot, start in zip(case.outputs, _starts(case.outputs), strict=True)
    )


def guarded_names(signature: Signature, case: Case) -> list[str]:
    """What the first entries of `bin_oob_result` stand for. The workspaces follow."""
    names = [
        f"output {parameter.name}[{member}]" if isinstance(slot, tuple) else f"output {parameter.name}"
        for parameter, slot in zip(signature.results(case.inplace), case.outputs, strict=True)
        for member in range(len(members(slot)) or 1)
    ]
    return [*names, "the output shapes"] if _unknown(case) else names


def _places(slots: Sequence[Any]) -> Iterator[Any]:
    """Lists are flattened, and an absent tensor keeps its place."""
    for slot in slots:
        yield from members(slot) or (None,)


def _starts(slots: Sequence[Slot]) -> list[int]:
    return [len(list(_places(slots[:index]))) for index in range(len(slots))]


def _unknown(case: Case) -> list[int]:
    starts = _starts(case.outputs)
    return [starts[index] for index in sorted(case.unknown_shapes) if isinstance(case.outputs[index], TensorSpec)]


def _column(slots: Sequence[Slot], of: Callable[[TensorSpec], object], absent: object) -> tuple[object, ...]:
    """An empty list is absent, since TTK would read `()` as a scalar."""
    return tuple(
        absent if not slot else tuple(map(of, slot)) if isinstance(slot, tuple) else of(slot) for slot in slots
    )


def _stored(tensor: TensorSpec) -> tuple[str, Shape]:
    if tensor.dtype.name == "complex32":
        return "float16", (*tensor.shape, 2)
    if tensor.dtype.name == "uint1":
        return "uint8", (tensor.device_bytes,) if tensor.shape else ()
    return tensor.dtype.name, tensor.shape


def _literal(value: object) -> str:
    """TTK evaluates a cell as Python, in which `nan` and `inf` are no names."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, tuple | list):
        return "(" + "".join(f"{_literal(item)}," for item in value) + ")"
    return f"float('{value}')" if isinstance(value, float) and not math.isfinite(value) else ascii(value)
