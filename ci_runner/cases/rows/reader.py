"""The rows of a case file, each as a case that is not yet bound to an operator's signature, or as a problem."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, Literal

from ci_runner.cases.rows import columns
from ci_runner.cases.rows.columns import Cells, RowError, ShapeSlot, Structure, structure
from ci_runner.cases.rows.table import NAME, NotACaseFile, TableError, TableLine, read_table
from ci_runner.domain.case import Shape, Slot, TensorSpec, Tolerance, flatten
from ci_runner.domain.dtypes import DTYPES, DType
from ci_runner.domain.socs import Soc

UNSTATED = replace(DTYPES[0], name="unstated")
"""The dtype of an output that the row leaves to the operator."""

_DEFAULT_ATOL = 1e-8
_OUTPUT_COLUMNS = (
    *("output_dtypes", "output_formats", "output_ori_formats"),
    *("manual_golden_binaries", "absolute_precision"),
)
_FILE_COLUMNS = {"input": "manual_input_binaries", "output": "manual_golden_binaries"}


@dataclass(frozen=True)
class Row:
    name: str
    file: str
    line: int
    level: Literal["kernel", "aclnn", "e2e"] = "kernel"
    op_name: str | None = None
    enabled: bool = True
    socs: tuple[str, ...] = ()
    """The SoCs that the row is for. A `-` before a name excludes that SoC. Empty for all SoCs."""
    problem: str | None = None
    inputs: tuple[Slot, ...] = ()
    """For an aclnn or e2e row, these are all its tensors."""
    outputs: tuple[Slot, ...] | None = None
    """None leaves the shapes to the operator's shape inference. A dtype may be `UNSTATED`."""
    unshaped: tuple[TensorSpec, ...] = ()
    """If `outputs` is None, the row's other data about the outputs. The last entry applies to any further output."""
    attributes: Mapping[str, Any] = field(default_factory=dict)
    inplace: tuple[int | None, ...] = ()
    """For each output, the position of the input tensor that it overwrites."""
    unknown_shapes: frozenset[int] = frozenset()
    sheet: str | None = None

    @property
    def place(self) -> str:
        return f"{self.file}, {f'sheet {self.sheet}, ' if self.sheet else ''}row {self.line}"

    def admits(self, soc: Soc) -> bool:
        wanted = [name for name in self.socs if not name.startswith("-")]
        excluded = (name[1:] for name in self.socs if name.startswith("-"))
        return not any(map(soc.is_called, excluded)) and (not wanted or any(map(soc.is_called, wanted)))


def read_rows(path: Path, label: str | None = None, *, required: bool = True) -> tuple[Row, ...]:
    """Reads every row, with `label` as its file name. If not `required`, a file that is no case file gives no rows."""
    label = label or str(path)
    rows: list[Row] = []
    lines: dict[tuple[str | None, str], int] = {}
    try:
        for record in read_table(path):
            row = _row(record, label)
            if (first := lines.setdefault((row.sheet, row.name), row.line)) != row.line:
                problem = f"column {NAME}: row {first} has the name {row.name!r} too. Rename one"
                row = replace(row, name=f"{row.name}@{row.line}", problem=row.problem or problem)
            rows.append(row)
    except TableError as error:
        if required or not isinstance(error, NotACaseFile):
            rows.append(Row(path.name, label, error.line, problem=str(error)))
    return tuple(rows)


def _row(record: TableLine, file: str) -> Row:
    cells, api = Cells(record.cells), record.cells.get("api_name")
    level = "kernel"
    if api is not None:
        level = "aclnn" if api.startswith("aclnn") else "e2e"
    fields: dict[str, Any] = {
        "level": level,
        "sheet": record.sheet,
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
    return {"inputs": _tensors(cells, "tensor", shapes)}


def _kernel_fields(cells: Cells) -> dict[str, Any]:
    if "input_shapes" not in cells.text:
        raise RowError("column input_shapes: the cell is empty or missing. Give a shape for each input")
    shapes = _grouped(cells, cells.read("input_shapes", columns.shape_slots))
    inputs = _tensors(cells, "input", shapes)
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
        lists = [cells.read(column, columns.sequence) for column in _OUTPUT_COLUMNS]
        lists += [cells.read("precision_tolerances", _pairs), cells.read("output_ori_shapes", columns.stated_shapes)]
        # There is one extra entry, which gets only the values that the row gives once for all outputs.
        outputs = _tensors(cells, "output", [()] * (max(map(len, lists)) + 1), with_dtypes=False)
        stated = cells.per_tensor("output_dtypes", (0,) * len(dtypes), columns.dtype) if dtypes else ()
        typed = (replace(it, dtype=dtype or UNSTATED) for it, (dtype,) in zip(flatten(outputs), stated, strict=False))
        return {"unshaped": (*typed, *flatten(outputs[len(stated) :]))}
    if cells.text["output_shapes"].strip("'\"").upper() == "ELEWISE":
        shapes: list[ShapeSlot] = [_broadcast([tensor.shape for tensor in flatten(inputs)])] * max(len(dtypes), 1)
    else:
        shapes = cells.read("output_shapes", columns.shape_slots)
    return {"outputs": _tensors(cells, "output", shapes, with_dtypes=bool(dtypes))}


def _pairs(value: Any) -> list[Any]:
    return [entry for entry in columns.sequence(value) if columns.is_sequence(entry)]


def _grouped(cells: Cells, shapes: list[ShapeSlot]) -> list[ShapeSlot]:
    """Old files give a tensor list's members one after the other, and the lengths in a column of their own."""
    lengths = cells.read("stc_input_as_list_distribution", columns.indexes)
    if not lengths or any(isinstance(shape, list) for shape in shapes):
        return shapes
    rest: Iterator[Any] = iter(shapes)
    grouped: list[ShapeSlot] = []
    for length in lengths:
        taken = list(islice(rest, min(length or 1, len(shapes))))
        grouped += [taken] if length and taken else taken
    return [*grouped, *rest]


def _broadcast(shapes: Sequence[Shape]) -> Shape:
    sizes = [set(axis) - {1} for axis in zip_longest(*(shape[::-1] for shape in shapes), fillvalue=1)]
    if any(len(axis) > 1 for axis in sizes):
        raise RowError("column output_shapes: ELEWISE needs input shapes that broadcast. Give the shapes")
    return tuple(max(axis, default=1) for axis in sizes[::-1])


def _tolerances(cells: Cells, slots: Structure) -> list[list[Tolerance | None]]:
    pairs = cells.per_tensor("precision_tolerances", slots, columns.tolerance_pair)
    atols = cells.per_tensor("absolute_precision", slots, columns.tolerance)
    return [list(map(_tolerance, *slot)) for slot in zip(pairs, atols, strict=True)]


@lru_cache(maxsize=256)
def _tolerance(pair: tuple[float | None, float | None] | None, atol: float | None) -> Tolerance | None:
    # Spreadsheets fill the absolute precision with its default, which states nothing.
    return None if pair is None and atol in (None, _DEFAULT_ATOL) else Tolerance(*pair or (None, None), atol)


def _tensors(cells: Cells, side: str, shapes: Sequence[ShapeSlot], *, with_dtypes: bool = True) -> tuple[Slot, ...]:
    slots = structure(shapes)
    nothing = [[None] * (slot or 1) for slot in slots]
    dtypes: Sequence[Sequence[DType | None]] = [[UNSTATED] * (slot or 1) for slot in slots]
    if with_dtypes:
        dtypes = cells.per_tensor(f"{side}_dtypes", slots, columns.dtype)
    formats = cells.per_tensor(f"{side}_formats", slots, columns.format_name)
    ori_formats = cells.per_tensor(f"{side}_ori_formats", slots, columns.format_name)
    ori_shapes = iter(cells.read(f"{side}_ori_shapes", columns.stated_shapes))
    files = cells.per_tensor(_FILE_COLUMNS.get(side, ""), slots, columns.word)
    ranges = cells.per_tensor("input_data_ranges", slots, columns.data_range) if side == "input" else nothing
    tolerances = _tolerances(cells, slots) if side == "output" else nothing

    def tensor(shape: Shape | None, slot: int, member: int = 0) -> TensorSpec | None:
        ori_shape, ori_format, dtype = next(ori_shapes, None), ori_formats[slot][member], dtypes[slot][member]
        if shape is None or dtype is None:
            return None
        default_layout = ori_format if side == "output" and ori_format else "ND"
        layout = formats[slot][member] or default_layout
        return TensorSpec(
            shape,
            dtype,
            layout,
            None if ori_shape == shape else ori_shape,
            None if ori_format == layout else ori_format,
            data_range=ranges[slot][member] or (),
            data_file=files[slot][member],
            tolerance=tolerances[slot][member],
        )

    return tuple(
        tuple(filter(None, (tensor(each, slot, member) for member, each in enumerate(shape))))
        if isinstance(shape, list)
        else tensor(shape, slot)
        for slot, shape in enumerate(shapes)
    )
