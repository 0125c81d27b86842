"""The tiling keys that the vendor's build makes kernels for. Like that build, it reads the preprocessed text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod

from ci_runner.backends.cpu.device.tables import MODELLED_TASK_TYPES
from ci_runner.backends.cpu.kernel.variants import VariantForms
from ci_runner.domain.errors import NotModelled, OperatorFault
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.toolchain.staging import repository_path

_BITS = {"DTYPE": 8, "DATATYPE": 8, "FORMAT": 8, "KERNEL_TYPE": 8, "BOOL": 1, "UINT": 0}
_SELECTORS = {**{kind: kind for kind in _BITS if kind != "KERNEL_TYPE"}, "SHARED_KERNEL_TYPE": "KERNEL_TYPE"}
_MARKS = {
    "TILING_KEY_VAR": "npuci_key",
    "TILING_KEY_IS(key)": "(npuci_key == (key))",
    "TILING_KEY_LIST(first, second)": "(TILING_KEY_IS(first) || TILING_KEY_IS(second))",
    "KERNEL_TASK_TYPE(key, type)": "@task key @ type",
    "KERNEL_TASK_TYPE_DEFAULT(type)": "@task default @ type",
    "ASCENDC_TPL_ARGS_DECL(op, ...)": "@declare __FILE__ __LINE__ __VA_ARGS__ @end",
    "ASCENDC_TPL_SEL(...)": "@select __FILE__ __LINE__ __VA_ARGS__ @end",
    "ASCENDC_TPL_ARGS_SEL(...)": "@group __VA_ARGS__",
    "ASCENDC_TPL_INPUT(index)": "input index",
    "ASCENDC_TPL_OUTPUT(index)": "output index",
    "ASCENDC_TPL_KERNEL_TYPE_SEL(...)": '@field CORES "" __VA_ARGS__ @',
    **{f"ASCENDC_TPL_{kind}_DECL(name, ...)": f"@field {kind} #name __VA_ARGS__ @" for kind in _BITS},
    **{f"ASCENDC_TPL_{it}_SEL(name, ...)": f"@field {kind} #name __VA_ARGS__ @" for it, kind in _SELECTORS.items()},
    "NPUCI_CONSTANT(name, value)": "@constant #name value",
}
MARKING = (
    *(f"#undef {macro.partition('(')[0]}\n#define {macro} {text}" for macro, text in _MARKS.items()),
    "NPUCI_DATA_TYPES(NPUCI_CONSTANT) NPUCI_FORMATS(NPUCI_CONSTANT)",
)
"""Lines to put before a kernel, so that the preprocessor marks all that `Keys` reads."""
MARKED = re.compile(rb"@(?:declare|select) .*?@end|@task [^@]*@\s*\w+|@constant \S+ \d+|npuci_key == \(\d+", re.DOTALL)

_SIDES: dict[str | int | None, tuple[bool, ...]] = {
    name: tuple(cube for cube, cores in ((False, it.vector_cores), (True, it.cube_cores)) if cores)
    for it in MODELLED_TASK_TYPES.values()
    for name in (f"KERNEL_TYPE_{it.name}", it.number)
}
"""By a task type's name, or by its number in a template key."""
_RANGES, _LIST = 0, 1
_MOST_KEYS = 1 << 16


@dataclass(frozen=True)
class Key:
    number: int
    sides: tuple[bool, ...] = ()
    """For each kind of core that it is built for, whether that is a cube core. Empty if the kernel does not say."""
    arguments: tuple[tuple[str, int], ...] = ()
    """The name and the value of each field of a template key."""

    def __str__(self) -> str:
        fields = ", ".join(f"{name} = {value}" for name, value in self.arguments)
        return f"tiling key {self.number}" + (f" ({fields})" if fields else "")


@dataclass(frozen=True)
class _Field:
    kind: str
    values: Sequence[int]
    bits: int = 0
    follows: tuple[str, int] | None = None
    """The input or the output whose dtype or format the field has."""


@dataclass
class _Statement:
    file: str | None
    line: int
    groups: list[dict[str, _Field]] = field(default_factory=list)

    def require(self, condition: object, problem: str) -> None:
        if not condition:
            message = f"the template key does not build: {problem}"
            raise OperatorFault(message, [Finding(Kind.COMPILE_ERROR, Severity.ERROR, message, self.file, self.line)])


class Keys:
    """Reads what `MARKED` found. Raises `CaseStopped` for a template key that the vendor's build rejects."""

    def __init__(self, marks: str) -> None:
        self._constants = {name: int(value) for name, value in re.findall(r'@constant "(\w+)" (\d+)', marks)}
        self._types = dict(re.findall(r"@task\s+(default|\d+)[^@]*@\s*(\w+)", marks))
        declaration, selection = self._statement("declare", marks), self._statement("select", marks)
        self._fields: Mapping[str, _Field] = {}
        if declaration and selection:
            self._fields = declaration.groups[0]
            self._keys = list(self._selected(declaration, selection))
        else:
            numbers = dict.fromkeys(map(int, re.findall(r"npuci_key == \((\d+)", marks))) or (0,)
            self._keys = [Key(number, self._sides(number)) for number in numbers]

    def of(self, variant: VariantForms, inputs: int) -> list[Key]:
        """A field that follows a tensor takes only that tensor's dtype or format."""
        wanted = set()
        for name, declared in self._fields.items():
            if declared.follows:
                side, index = declared.follows
                position = inputs + index if side == "output" else index
                for form in filter(None, variant[position : position + 1]):
                    dtype = form.dtype.ge_code if form.dtype else None
                    by_format = declared.kind == "FORMAT"
                    wanted.add((name, self._constants.get(f"FORMAT_{form.format}") if by_format else dtype))
        return [key for key in self._keys if wanted.issubset(key.arguments)]

    def _sides(self, number: int, cores: int | None = None) -> tuple[bool, ...]:
        declared = self._types.get(str(number), self._types.get("default"))
        return _SIDES.get(declared if cores is None else cores, ())

    def _statement(self, verb: str, marks: str) -> _Statement | None:
        """Of several, the first one counts."""
        found = re.search(rf'@{verb}\s+"([^"]*)"\s+(\d+)(.*?)@end', marks, re.DOTALL)
        if found is None:
            return None
        statement = _Statement(repository_path(found[1]), int(found[2]))
        groups = found[3].split("@group")
        for group in groups[1:] if verb == "select" else groups:
            fields = re.findall(r'@field (\w+)\s*"([^"]*)"([^@]*)@', group)
            statement.groups.append({name: self._field(kind, text, verb == "declare") for kind, name, text in fields})
        return statement

    def _field(self, kind: str, text: str, declares: bool) -> _Field:
        follows = re.search(r"\b(input|output)[\s(]+(\d+)", text)
        text = text.replace(follows[0], "") if follows else text
        text = re.sub(r"\bC_(\w+)", lambda name: str(self._constants.get(name[1], "")), text)
        numbers, bits = list(map(int, re.findall(r"\d+", text))), _BITS.get(kind, 0)
        if kind == "UINT":
            bits = numbers.pop(0) if declares and numbers else 0
            numbers = _expanded(numbers)
        return _Field(kind, numbers, bits, (follows[1], int(follows[2])) if follows else None)

    def _selected(self, declaration: _Statement, selection: _Statement) -> Iterator[Key]:
        fields = self._fields
        declaration.require(sum(it.bits for it in fields.values()) <= 64, "its fields have more than 64 bits")
        for name, it in fields.items():
            fits = it.kind != "UINT" or len(it.values) <= 1 << it.bits
            declaration.require(fits, f"{name} has more values than {it.bits} bits can number")
        numbers: set[int] = set()
        for group in selection.groups:
            for name in sorted((fields.keys() ^ group.keys()) - {""}):
                selection.require(name in fields, f"{name} is selected, and not declared")
                selection.require(name in group, f"an ASCENDC_TPL_ARGS_SEL lacks {name}")
            for name, it in fields.items():
                unknown = [value for value in group[name].values if value not in it.values]
                selection.require(not unknown, f"{name} = {min(unknown, default=0)} is selected, and not declared")
            if len(numbers) + prod(len(group[name].values) for name in fields) > _MOST_KEYS:
                raise NotModelled(f"a template key with over {_MOST_KEYS} combinations")
            for values in product(*(group[name].values for name in fields)):
                key = self._key(dict(zip(fields, values, strict=True)), group.get(""))
                selection.require(key.number not in numbers, f"the {key} is selected twice")
                numbers.add(key.number)
                yield key

    def _key(self, values: Mapping[str, int], chosen: _Field | None) -> Key:
        number = 0
        cores = chosen.values[0] if chosen and chosen.values else None
        for name, value in reversed(list(values.items())):
            declared = self._fields[name]
            number = number << declared.bits | (declared.values.index(value) if declared.kind == "UINT" else value)
            cores = value if declared.kind == "KERNEL_TYPE" else cores
        return Key(number, self._sides(number, cores), tuple(values.items()))


def _expanded(words: Sequence[int]) -> list[int]:
    """A UINT field has a kind of listing, then a count of ranges and their bounds if it has any, then values."""
    if len(words) < 2 or words[0] == _LIST:
        return list(words[1:])
    bounds, rest = words[2 : 2 + 2 * words[1]], words[2 + 2 * words[1] :]
    runs = (range(first, last + 1)[: _MOST_KEYS + 1] for first, last in zip(bounds[::2], bounds[1::2], strict=False))
    return [*(value for run in runs for value in run), *(() if words[0] == _RANGES else rest)]
