"""The rows of a case file, each as a case that is not yet bound to an operator's signature, or as a problem."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal

from ci_runner.cases import columns
from ci_runner.cases.columns import Cells, RowError, ShapeSlot, Structure, structure
from ci_runner.cases.table import NAME, NotACaseFile, Record, TableError, read_table
from ci_runner.domain.case import Shape, Slot, TensorSpec, Tolerance, flatten
from ci_runner.domain.dtypes import DType
from ci_runner.domain.socs import Soc

_DEFAULT_ATOL = 1e-8


@dataclass(frozen=True)
class Row:
    name: str
    file: str
    line: int
    level: Literal["kernel", "aclnn", "e2e"] = "kernel"
    op_name: str | None = None
    enabled: bool = True
    socs: tuple[str, ...] = ()
    """The SoCs that it is for, and with a `-` in front those that it is not for. Empty for all."""
    problem: str | None = None
    inputs: tuple[Slot, ...] = ()
    """Of an aclnn or e2e row, all its tensors."""
    outputs: tuple[Slot, ...] | None = None
    """None leaves the shapes to the operator's shape inference."""
    output_dtypes: tuple[DType | None, ...] = ()
    """For outputs without shapes: what the row says of them. So is `tolerances`."""
    tolerances: tuple[Tolerance | None, ...] = ()
    attributes: Mapping[str, Any] = field(default_factory=dict)
    inplace: tuple[int | None, ...] = ()
    """For each output, the position among all input tensors of the one that it overwrites."""
    unknown_shapes: frozenset[int] = frozenset()

    @property
    def place(self) -> str:
        return f"{self.file}, row {self.line}"

    def admits(self, soc: Soc) -> bool:
        names = {name.lower() for name in (soc.name, soc.short_name, *soc.aliases)}
        listed = {name.lower() for name in self.socs}
        wanted = {name for name in listed if not name.startswith("-")}
        return not any(f"-{name}" in listed for name in names) and (not wanted or bool(wanted & names))


def read_rows(path: Path, label: str | None = None, *, required: bool = True) -> tuple[Row, ...]:
    """Every row, under the file name `label`. Unless it is `required`, a file that is no case file has none."""
    label = label or str(path)
    rows: list[Row] = []
    lines: dict[str, int] = {}
    try:
        for record in read_table(path):
            row = _row(record, label)
            if lines.setdefault(row.name, row.line) != row.line:
                problem = f"column {NAME}: row {lines[row.name]} has the name {row.name!r} too. Rename one"
                row = replace(row, name=f"{row.name}@{row.line}", problem=row.problem or problem)
            rows.append(row)
    except TableError as error:
        if required or not isinstance(error, NotACaseFile):
            rows.append(Row(path.name, label, error.line, problem=str(error)))
    return tuple(rows)


def _row(record: Record, file: str) -> Row:
    cells, api = Cells(record.cells), record.cells.get("api_name")
    fields: dict[str, Any] = {
        "level": "kernel" if api is None else "aclnn" if api.startswith("aclnn") else "e2e",
        "op_name": api or record.cells.get("op_name"),
    }
    try:
        if record.fault:
            raise RowError(record.fault)
        fields["socs"] = cells.read("soc_series", columns.words)
        fields["enabled"] = cells.read("is_enabled", columns.switch)
        if NAME not in record.cells:
            raise RowError(f"column {NAME}: the cell is empty. Give the row a name")
        at_run_time = cells.read("other_runtime_params", columns.mapping)
        fields["attributes"] = {**cells.read("attributes", columns.mapping), **at_run_time}
        fields.update(_api_fields(cells) if api else _kernel_fields(cells))
    except RowError as error:
        fields["problem"] = str(error)
    return Row(record.cells.get(NAME) or f"row_{record.line}", file, record.line, **fields)


def _api_fields(cells: Cells) -> dict[str, Any]:
    shapes = cells.read("tensor_view_shapes", columns.shape_slots)
    cells.read("input_data_ranges", columns.all_numbers)
    return {"inputs": _slots(shapes, dtype=cells.per_tensor("tensor_dtypes", structure(shapes), columns.dtype))}


def _kernel_fields(cells: Cells) -> dict[str, Any]:
    if "input_shapes" not in cells.text:
        raise RowError("column input_shapes: the cell is empty or missing. Give a shape for each input")
    shapes = _grouped(cells, cells.read("input_shapes", columns.shape_slots))
    slots = structure(shapes)
    inputs = _slots(
        shapes,
        **_layout(cells, "input", slots),
        data_range=cells.per_tensor("input_data_ranges", slots, columns.data_range),
        data_file=cells.per_tensor("manual_input_binaries", slots, columns.word),
    )
    unknown = cells.read("output_shape_unknown_indexes", columns.indexes)
    return {
        "inputs": inputs,
        "inplace": tuple(cells.read("output_inplace_indexes", columns.indexes)),
        "unknown_shapes": frozenset(index for index in unknown if index is not None),
        **_output_fields(cells, inputs),
    }


def _output_fields(cells: Cells, inputs: Sequence[Slot]) -> dict[str, Any]:
    dtypes = cells.read("output_dtypes", columns.sequence)
    if "output_shapes" not in cells.text:
        slots: Structure = (0,) * max(len(dtypes), len(cells.read("precision_tolerances", _pairs)), 1)
        stated = cells.per_tensor("output_dtypes", slots, columns.dtype) if dtypes else ()
        return {
            "output_dtypes": tuple(dtype for dtype, *_ in stated),
            "tolerances": tuple(tolerance for tolerance, *_ in _tolerances(cells, slots)),
        }
    if cells.text["output_shapes"].strip("'\"").upper() == "ELEWISE":
        shapes: list[ShapeSlot] = [_broadcast([tensor.shape for tensor in flatten(inputs)])] * max(len(dtypes), 1)
    else:
        shapes = cells.read("output_shapes", columns.shape_slots)
    slots = structure(shapes)
    files = cells.per_tensor("manual_golden_binaries", slots, columns.word)
    return {
        "outputs": _slots(
            shapes, **_layout(cells, "output", slots), tolerance=_tolerances(cells, slots), data_file=files
        )
    }


def _pairs(value: Any) -> list[Any]:
    return [entry for entry in columns.sequence(value) if columns.is_sequence(entry)]


def _grouped(cells: Cells, shapes: list[ShapeSlot]) -> list[ShapeSlot]:
    """Old files give a tensor list's members one after the other, and the lengths in a column of their own."""
    lengths = cells.read("stc_input_as_list_distribution", columns.indexes)
    if not lengths or any(isinstance(shape, list) for shape in shapes):
        return shapes
    rest: list[Any] = list(shapes)
    grouped: list[ShapeSlot] = []
    for length in lengths:
        taken, rest = rest[: length or 1], rest[length or 1 :]
        grouped += [taken] if length and taken else taken
    return grouped + rest


def _broadcast(shapes: Sequence[Shape]) -> Shape:
    sizes = [set(axis) - {1} for axis in zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1)]
    if any(len(axis) > 1 for axis in sizes):
        raise RowError("column output_shapes: ELEWISE needs input shapes that broadcast. Give the shapes")
    return tuple(max(axis, default=1) for axis in sizes[::-1])


def _layout(cells: Cells, side: str, slots: Structure) -> dict[str, Sequence[Sequence[Any]]]:
    ori_shapes = iter(cells.read(f"{side}_ori_shapes", columns.stated_shapes))
    ori_formats = cells.per_tensor(f"{side}_ori_formats", slots, columns.format_name)
    stated = side == "input" or "output_formats" in cells.text
    return {
        "dtype": cells.per_tensor(f"{side}_dtypes", slots, columns.dtype),
        "format": cells.per_tensor(f"{side}_formats", slots, columns.format_name) if stated else ori_formats,
        "ori_format": ori_formats,
        "ori_shape": [[next(ori_shapes, None) for _ in range(slot or 1)] for slot in slots],
    }


def _tolerances(cells: Cells, slots: Structure) -> list[list[Tolerance | None]]:
    def tolerance(pair: tuple[float | None, float | None] | None, atol: float | None) -> Tolerance | None:
        # Spreadsheets fill the absolute precision with its default, which states nothing.
        return None if pair is None and atol in (None, _DEFAULT_ATOL) else Tolerance(*pair or (None, None), atol)

    pairs = cells.per_tensor("precision_tolerances", slots, columns.tolerance_pair)
    atols = cells.per_tensor("absolute_precision", slots, columns.number)
    return [list(map(tolerance, *slot)) for slot in zip(pairs, atols, strict=True)]


def _slots(shapes: Sequence[ShapeSlot], **fields: Sequence[Sequence[Any]]) -> tuple[Slot, ...]:
    def tensor(shape: Shape, slot: int, member: int) -> TensorSpec:
        stated = {name: value for name, values in fields.items() if (value := values[slot][member]) is not None}
        if stated.get("ori_shape") == shape:
            del stated["ori_shape"]
        if stated.get("ori_format") == stated.get("format", "ND"):
            del stated["ori_format"]
        return TensorSpec(shape, **stated)

    def slot(position: int, shape: ShapeSlot) -> Slot:
        if isinstance(shape, list):
            return tuple(tensor(member, position, i) for i, member in enumerate(shape) if member is not None)
        return None if shape is None else tensor(shape, position, 0)

    return tuple(slot(position, shape) for position, shape in enumerate(shapes))
