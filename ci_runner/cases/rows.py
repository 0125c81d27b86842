"""The rows of a case file, each as a case that is not yet bound to an operator's signature, or as a problem."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal

from ci_runner.cases import columns
from ci_runner.cases.cells import CellError
from ci_runner.cases.columns import Cells, RowError, ShapeSlot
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
    row = Row(
        record.cells.get(NAME) or f"row_{record.line}",
        file,
        record.line,
        "kernel" if api is None else "aclnn" if api.startswith("aclnn") else "e2e",
        api or record.cells.get("op_name"),
    )
    try:
        if record.fault:
            raise RowError(record.fault)
        socs = cells.read("soc_series", lambda value: tuple(map(columns.word, columns.sequence(value))))
        row = replace(row, socs=socs, enabled=cells.read("is_enabled", columns.switch))
        if NAME not in record.cells:
            raise RowError(f"column {NAME}: the cell is empty. Give the row a name")
        attributes = {
            **cells.read("attributes", columns.mapping),
            **cells.read("other_runtime_params", columns.mapping),
        }
        if api:
            return replace(row, attributes=attributes, inputs=_api_tensors(cells))
        return _kernel_row(replace(row, attributes=attributes), cells)
    except RowError as error:
        return replace(row, problem=str(error))


def _api_tensors(cells: Cells) -> tuple[Slot, ...]:
    shapes = cells.read("tensor_view_shapes", columns.shape_slots)
    dtypes = cells.per_tensor("tensor_dtypes", shapes, columns.dtype, required=True)
    cells.read("input_data_ranges", lambda value: [columns.data_range(leaf) for leaf in columns.leaves(value)])
    return _slots(shapes, dtype=dtypes)


def _kernel_row(row: Row, cells: Cells) -> Row:
    if "input_shapes" not in cells.text:
        raise RowError("column input_shapes: the cell is empty or missing. Give a shape for each input")
    shapes = _grouped(cells, cells.read("input_shapes", columns.shape_slots))
    inputs = _slots(
        shapes,
        **_layout(cells, "input", shapes),
        data_range=cells.per_tensor("input_data_ranges", shapes, columns.data_range, tuples=True),
        data_file=cells.per_tensor("manual_input_binaries", shapes, columns.word),
    )
    unknown = cells.read("output_shape_unknown_indexes", columns.indexes)
    row = replace(
        row,
        inputs=inputs,
        inplace=tuple(cells.read("output_inplace_indexes", columns.indexes)),
        unknown_shapes=frozenset(index for index in unknown if index is not None),
    )
    count = len(cells.read("output_dtypes", columns.sequence))
    shapes = cells.read("output_shapes", lambda value: _output_shapes(value, inputs, count))
    if "output_shapes" not in cells.text:
        shapes = [()] * max(count, len(cells.read("precision_tolerances", _pairs)), 1)
        dtypes = cells.per_tensor("output_dtypes", shapes, columns.dtype)
        tolerances = _tolerances(cells, shapes)
        return replace(row, output_dtypes=tuple(d for d, *_ in dtypes), tolerances=tuple(t for t, *_ in tolerances))
    outputs = _slots(
        shapes,
        **_layout(cells, "output", shapes),
        tolerance=_tolerances(cells, shapes),
        data_file=cells.per_tensor("manual_golden_binaries", shapes, columns.word),
    )
    return replace(row, outputs=outputs)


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


def _output_shapes(value: Any, inputs: Sequence[Slot], count: int) -> list[ShapeSlot]:
    if not (isinstance(value, str) and value.upper() == "ELEWISE"):
        return columns.shape_slots(value)
    shape = broadcast([tensor.shape for tensor in flatten(inputs)])
    if shape is None:
        raise CellError("ELEWISE needs input shapes that broadcast")
    return [shape] * max(count, 1)


def broadcast(shapes: Sequence[Shape]) -> Shape | None:
    sizes = [set(axis) - {1} for axis in zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1)]
    return None if any(len(axis) > 1 for axis in sizes) else tuple(max(axis, default=1) for axis in sizes[::-1])


def _layout(cells: Cells, side: str, shapes: Sequence[ShapeSlot]) -> dict[str, list[list[Any]]]:
    def ori_shapes(value: Any) -> list[list[Shape | None]]:
        # ELEWISE and the -1 of a dynamic shape say nothing about the data.
        unknown = any(isinstance(leaf, str) or leaf in (-1, -2) for leaf in columns.leaves(value))
        slots = [] if unknown else columns.shape_slots(value)
        flat: Iterator[Shape | None] = (s for slot in slots for s in (slot if isinstance(slot, list) else [slot]))
        return [[next(flat, None) for _ in range(columns.width(slot))] for slot in shapes]

    def format_name(value: Any) -> str:
        return columns.word(value).upper()

    ori_formats = cells.per_tensor(f"{side}_ori_formats", shapes, format_name)
    stated = side == "input" or "output_formats" in cells.text
    return {
        "dtype": cells.per_tensor(f"{side}_dtypes", shapes, columns.dtype, required=True),
        "format": cells.per_tensor(f"{side}_formats", shapes, format_name) if stated else ori_formats,
        "ori_format": ori_formats,
        "ori_shape": cells.read(f"{side}_ori_shapes", ori_shapes),
    }


def _tolerances(cells: Cells, shapes: Sequence[ShapeSlot]) -> list[list[Tolerance | None]]:
    def tolerance(pair: tuple[float | None, float | None] | None, atol: float | None) -> Tolerance | None:
        # Spreadsheets fill the absolute precision with its default, which states nothing.
        return None if pair is None and atol in (None, _DEFAULT_ATOL) else Tolerance(*pair or (None, None), atol)

    pairs = cells.per_tensor("precision_tolerances", shapes, columns.tolerance_pair, tuples=True)
    atols = cells.per_tensor("absolute_precision", shapes, columns.number)
    return [list(map(tolerance, *slot)) for slot in zip(pairs, atols, strict=True)]


def _slots(shapes: Sequence[ShapeSlot], **fields: list[list[Any]]) -> tuple[Slot, ...]:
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
