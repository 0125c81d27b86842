"""What the cells of one row mean: shapes, and the columns that give one value for each tensor."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import Any, TypeAlias, TypeVar, cast

from ci_runner.cases.rows.cells import CellError, parse_cell
from ci_runner.domain.case import Range, Shape
from ci_runner.domain.dtypes import DTYPES, DType, find_dtype

T = TypeVar("T")

MAX_RANK = 32
DEFAULT_RANGE = (-2, 2)

_EXAMPLES = {
    "shapes": "((3, 37), (37,))",
    "dtypes": "('float16', 'int32')",
    "formats": "('ND', 'NCHW')",
    "ranges": "((-2, 2), (0, 7))",
    "attributes": "{'axis': 0}",
    "tolerances": "((0.001, 0.001),)",
    "precision": "1e-8",
    "indexes": "(0, None)",
    "binaries": "('x.npy',)",
    "series": "('Ascend910B',)",
    "enabled": "True",
}
"""An example of a valid cell, by the end of its column's name."""

ShapeSlot: TypeAlias = Shape | list[Shape | None] | None
"""A tensor's shape, a list of them for a tensor list, or None for an absent tensor."""

Structure: TypeAlias = tuple[int | None, ...]
"""For each slot: the length of its tensor list, 0 for a single tensor, or None for an absent tensor."""


class RowError(ValueError):
    """A row that is not a valid case. The message names the column and the cause."""


class Cells:
    """Rows repeat most of their cells, so readings are remembered. Nobody changes the values shared in this way."""

    def __init__(self, cells: Mapping[str, str]) -> None:
        self.text = cells

    def read(self, column: str, convert: Callable[[Any], T]) -> T:
        """Converts the cell's value, which is None for an empty cell."""
        return cast(T, _read(column, self.text.get(column, ""), convert))

    def per_tensor(self, column: str, slots: Structure, convert: Callable[[Any], T]) -> Sequence[Sequence[T | None]]:
        """A value for each tensor of each slot."""
        return cast("Sequence[Sequence[T | None]]", _read(column, self.text.get(column, ""), convert, slots))


_parse = lru_cache(maxsize=1024)(parse_cell)


@lru_cache(maxsize=4096)
def _read(column: str, text: str, convert: Callable[[Any], Any], slots: Structure | None = None) -> Any:
    try:
        value = _parse(
            text, signed_zero=convert is data_range, lone_tuples=convert in (shape_slots, stated_shapes, data_range)
        )
        if slots is None:
            return convert(value)
        rows = _distribute(value, slots, tuples=convert in (data_range, tolerance_pair))
        for number, (slot, row) in enumerate(zip(slots, rows, strict=True), 1):
            if convert is dtype and slot is not None and None in row:
                raise CellError(f"tensor {number} of {len(slots)} has no dtype. Give one for each, or one for all")
        return [
            [None if entry is None or slot is None else convert(entry) for entry in row]
            for slot, row in zip(slots, rows, strict=True)
        ]
    except CellError as error:
        shown = text if len(text) <= 80 else f"{text[:77]}..."
        example = next((f". An example: {it}" for end, it in _EXAMPLES.items() if column.endswith(end)), "")
        raise RowError(f"column {column}: {error}" + (f", in {shown!r}" if shown else "") + example) from None


def is_sequence(value: Any) -> bool:
    return isinstance(value, (tuple, list))


def is_number(value: Any) -> bool:
    return isinstance(value, (int, float))


def sequence(value: Any) -> Sequence[Any]:
    if value is None:
        return ()
    return value if is_sequence(value) else (value,)


def leaves(value: Any) -> list[Any]:
    return [leaf for item in value for leaf in leaves(item)] if is_sequence(value) else [value]


def structure(shapes: Sequence[ShapeSlot]) -> Structure:
    def length(slot: ShapeSlot) -> int:
        return len(slot) if isinstance(slot, list) else 0

    return tuple(None if slot is None else length(slot) for slot in shapes)


def _distribute(value: Any, slots: Structure, tuples: bool) -> list[list[Any]]:
    """With `tuples`, one tensor's value is itself a tuple of numbers. Entries beyond the last slot do not count."""

    def single(entry: Any) -> bool:
        return not is_sequence(entry) or (tuples and not any(map(is_sequence, entry)))

    def unwrap(entry: Any) -> Any:
        while not single(entry) and len(entry) == 1:
            entry = entry[0]
        return entry

    def for_slot(entry: Any, count: int) -> list[Any]:
        entry = unwrap(entry)
        if single(entry):
            return [None if entry in ((), [], {}) else entry] * count
        if len(entry) > count:
            raise CellError(f"{len(entry)} entries stand for {count} tensor{'' if count == 1 else 's'}")
        return [for_slot(item, 1)[0] for item in entry] + [None] * (count - len(entry))

    widths = [slot or 1 for slot in slots]
    if single(unwrap(value)):
        return [for_slot(value, count) for count in widths]
    entries = list(value)
    while len(entries) == 1 and len(slots) > 1 and not slots[0]:
        entries = list(entries[0])
    if len(entries) > len(slots) and len(entries) == sum(widths):
        flat = iter(entries)
        entries = [[next(flat) for _ in range(count)] for count in widths]
    return [for_slot(entry, count) for entry, count in zip_longest(entries[: len(slots)], widths)]


def shape_slots(value: Any) -> list[ShapeSlot]:
    entries = sequence(value)
    if entries and all(map(is_number, entries)):
        return [_shape(entries)]
    return [_shape_slot(entry) for entry in entries]


def _shape_slot(entry: Any) -> ShapeSlot:
    if entry is None:
        return None
    if is_sequence(entry) and entry and not all(map(is_number, entry)):
        return None if all(item is None for item in entry) else [None if i is None else _shape(i) for i in entry]
    return _shape(entry)


def _shape(value: Any) -> Shape:
    dimensions = sequence(value)
    if len(dimensions) > MAX_RANK:
        raise CellError(f"a shape has {len(dimensions)} dimensions, and the limit is {MAX_RANK}")
    for size in dimensions:
        if type(size) is not int or not 0 <= size < 1 << 63:
            raise CellError(f"a dimension is a whole number from 0, not {size!r}")
    return tuple(dimensions)


def stated_shapes(value: Any) -> list[Shape | None]:
    """The shapes, with lists flattened. ELEWISE and the -1 of a dynamic shape state none."""
    try:
        return [shape for slot in shape_slots(value) for shape in (slot if isinstance(slot, list) else [slot])]
    except CellError:
        if any(isinstance(leaf, str) or leaf in (-1, -2) for leaf in leaves(value)):
            return []
        raise


def dtype(value: Any) -> DType:
    found = find_dtype(value.rpartition(".")[2]) if isinstance(value, str) else None
    if found is None:
        raise CellError(f"unknown dtype {value!r}. Choose from {', '.join(known.name for known in DTYPES)}")
    return found


def word(value: Any) -> str:
    if not isinstance(value, str):
        raise CellError(f"expected a name, found {value!r}")
    return value


def words(value: Any) -> tuple[str, ...]:
    return tuple(map(word, sequence(value)))


def format_name(value: Any) -> str:
    return word(value).upper()


def tolerance(value: Any) -> float:
    if not is_number(value) or not value >= 0:
        raise CellError(f"expected a number from 0, found {value!r}")
    return float(value)


def data_range(value: Any) -> Range:
    entries = list(sequence(value))
    if not all(entry is None or is_number(entry) for entry in entries):
        raise CellError(f"a range is (lowest, highest), not {value!r}")
    # A single entry is both bounds.
    low, high = (entries * 2)[:2] if entries else (None, None)
    bounds = (DEFAULT_RANGE[0] if low is None else low, DEFAULT_RANGE[1] if high is None else high)
    return tuple(int(n) if isinstance(n, bool) else n for n in (*bounds, *entries[2:]) if n is not None)


def all_numbers(value: Any) -> None:
    for leaf in leaves(value):
        data_range(leaf)


def tolerance_pair(value: Any) -> tuple[float | None, float | None]:
    if len(sequence(value)) < 2:
        raise CellError(f"a tolerance is (rtol, share of elements that may miss), not {value!r}")
    rtol, ptol = (None if entry is None else tolerance(entry) for entry in value[:2])
    return rtol, ptol


def indexes(value: Any) -> list[int | None]:
    entries = leaves(sequence(value))
    if not all(entry is None or (type(entry) is int and entry >= 0) for entry in entries):
        raise CellError("expected positions, counted from 0")
    return entries


def mapping(value: Any) -> dict[str, Any]:
    if value in (None, (), []):
        return {}
    if not isinstance(value, dict) or not all(isinstance(key, str) for key in value):
        raise CellError("expected names and values in braces")
    return value


def switch(value: Any) -> bool:
    if isinstance(value, str):
        value = {"yes": True, "y": True, "no": False, "n": False}.get(value.lower(), value)
    if value not in (None, True, False):
        raise CellError("expected True or False")
    return value is None or bool(value)
