"""A kernel that is launched with `<<<>>>`. A declaration takes the place of its definition and its tiling."""

import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from ci_runner.domain.dtypes import DType, find_dtype
from ci_runner.domain.formula import names_in
from ci_runner.domain.signature import Attribute, AttributeType, Parameter, Signature

Formula: TypeAlias = bool | int | float | str
Argument: TypeAlias = Formula | Mapping[str, Formula]

WORKSPACE = "workspace"
STRUCT = "struct"
"""In an argument that is a table, the key that names the struct's type. No field can have this name."""
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")

_ENTRY = re.compile(r"\s*(?:\w+::)*(\w+)\s*(<[^\n]*>)?\s*")
_FIELD = re.compile(r"\w+(\.\w+|\[\d+\])*")
_TYPES: Mapping[str, AttributeType] = {"bool": "bool", "int": "int", "float": "float"}


@dataclass(frozen=True, kw_only=True)
class BareKernel:
    """docs/kernels.md describes each field. Raises `ValueError` for a declaration that contradicts itself."""

    name: str
    file: str
    entry: str
    inputs: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    outputs: Mapping[str, str | Sequence[str]]
    attributes: Mapping[str, bool | int | float | str] = field(default_factory=dict)
    arguments: Sequence[Argument]
    block_dim: int | str
    shapes: Mapping[str, str] = field(default_factory=dict)
    workspace: int | str = 0
    defines: Mapping[str, int | str] = field(default_factory=dict)
    auto_sync: bool = True
    socs: Sequence[str] = ("ascend910b",)
    folder: str | None = None

    def __post_init__(self) -> None:
        for name in (self.name, *self.inputs, *self.outputs, *self.attributes, *self.defines):
            _require(name.isidentifier(), f"{name!r} is no name: use letters, digits and _")
        for path in (self.file, self.folder or ""):
            inside = posixpath.normpath(path).partition("/")[0] not in ("", "..")
            _require(inside, f"{path!r} must lie in the repository, and be relative to it")
        _require(_ENTRY.fullmatch(self.entry), f"the entry {self.entry!r} is not a name such as add or add<float, 8>")
        _require(self.outputs, "a kernel needs an output")
        tensors = {*self.inputs, *self.outputs}
        passed = {argument.strip() for argument in self.arguments if isinstance(argument, str)}
        for name in (*self.inputs, *self.outputs, *self.attributes):
            taken = name == WORKSPACE or (name in tensors and name in self.attributes)
            _require(not taken, f"the name {name!r} is taken. Choose another")
            _require(name in passed or name not in tensors, f"the tensor {name!r} is not among the arguments")
        for name, formula in self.shapes.items():
            _require(name in self.outputs, f"shapes has {name!r}, which is no output")
            _check(formula, {*self.inputs, *self.attributes})
        self._check_launch({*tensors, *self.attributes})
        _ = self.signature

    def _check_launch(self, known: set[str]) -> None:
        for formula in (self.block_dim, self.workspace, *PLACEHOLDER.findall(self.entry)):
            _check(formula, known)
        for argument in self.arguments:
            if not isinstance(argument, Mapping):
                _check(argument, {*known, WORKSPACE})
                continue
            _require(isinstance(argument.get(STRUCT), str), f'a struct argument needs its type: {STRUCT} = "Name"')
            for name in argument.keys() - {STRUCT}:
                _require(_FIELD.fullmatch(name), f"{name!r} is not a field such as n, tile.n or dims[0]")
                _check(argument[name], {*known, WORKSPACE})

    @property
    def source(self) -> str:
        return posixpath.normpath(self.file)

    @property
    def home(self) -> str:
        """The folder that holds the kernel's `tests/`. The repository's root is the empty path."""
        folder = posixpath.dirname(self.source) if self.folder is None else posixpath.normpath(self.folder)
        return "" if folder == "." else folder

    @property
    def path(self) -> str:
        return posixpath.join(self.home, self.name)

    @property
    def function(self) -> str:
        """The entry without its namespaces and its template arguments."""
        return _ENTRY.sub(r"\1", self.entry, count=1)

    @property
    def launch_code(self) -> str:
        """The C++ text in the declaration. The kernel's build keeps everything that this text names."""
        structs = (str(argument[STRUCT]) for argument in self.arguments if isinstance(argument, Mapping))
        return " ".join((self.entry, *structs, *map(str, self.defines.values())))

    @property
    def signature(self) -> Signature:
        listed = [*self.inputs.items(), *self.outputs.items()]
        lengths = {len(names) for _, names in listed if not isinstance(names, str)}
        _require(len(lengths) < 2 and 0 not in lengths, "lists of dtypes pair by position, so they need one length")
        variants = max(lengths, default=1)
        parameters = tuple(
            Parameter(
                name,
                "required",
                tuple(map(_dtype, [names] * variants if isinstance(names, str) else names)),
                ("ND",) * variants,
            )
            for name, names in listed
        )
        attributes = tuple(_attribute(*item) for item in self.attributes.items())
        return Signature(self.name, parameters[: len(self.inputs)], parameters[len(self.inputs) :], attributes)


def _require(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


def _check(formula: Formula, known: Collection[str]) -> None:
    if isinstance(formula, str) and (unknown := names_in(formula).difference(known)):
        raise ValueError(f"{formula!r} reads {min(unknown)!r}, but it can read only {', '.join(sorted(known))}")


def _dtype(name: str) -> DType:
    if (dtype := find_dtype(name)) is None:
        raise ValueError(f"unknown dtype {name!r}. Use a name such as float16")
    return dtype


def _attribute(name: str, given: Formula) -> Attribute:
    if not isinstance(given, str):
        return Attribute(name, _TYPES[type(given).__name__], False, given)
    _require(given in _TYPES, f"the attribute {name!r} needs a default, or one of the types {', '.join(_TYPES)}")
    return Attribute(name, _TYPES[given], True)
