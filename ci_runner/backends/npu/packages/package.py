"""An installed operator package, in the layout of ops-math:cmake/variables.cmake."""

import ast
import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from ci_runner.domain.dtypes import find_dtype
from ci_runner.domain.errors import CaseFault
from ci_runner.domain.signature import Attribute, AttributeType, Parameter, Signature
from ci_runner.domain.socs import Soc

IMPLEMENTATION = "op_impl/ai_core/tbe"
TILING_LIBRARY = f"{IMPLEMENTATION}/op_tiling/liboptiling.so"

_ATTRIBUTE_TYPES: Mapping[str, AttributeType] = {
    "bool": "bool",
    "int": "int",
    "float": "float",
    "str": "string",
    "listBool": "list_bool",
    "listInt": "list_int",
    "listFloat": "list_float",
    "listListInt": "list_list_int",
}

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Packaged:
    """One operator in a package."""

    signature: Signature
    interface: str
    """The name by which TTK knows it (ttk:core_modules/operator/op_info_keeper.py)."""


class Package:
    def __init__(self, vendor: Path, soc: Soc) -> None:
        self.vendor = vendor.resolve()
        self._soc = soc

    def environment(self, toolkit: Mapping[str, str]) -> dict[str, str]:
        libraries = os.pathsep.join((str(self.vendor / "op_api/lib"), toolkit["LD_LIBRARY_PATH"]))
        return {**toolkit, "ASCEND_CUSTOM_OPP_PATH": str(self.vendor), "LD_LIBRARY_PATH": libraries}

    @cached_property
    def tiling_hash(self) -> str:
        return file_hash(self.vendor / TILING_LIBRARY)

    def find(self, op_type: str) -> Packaged | None:
        """Raises `CaseFault` if a part is missing, for which TTK would take the toolkit's own without a word."""
        try:
            record = next((info[op_type] for info in self._information() if op_type in info), None)
            packaged = None if record is None else _described(op_type, record)
        except (ValueError, LookupError, TypeError, SyntaxError) as error:
            raise CaseFault(f"the package's description of {op_type} is unreadable: {error!r}") from error
        if packaged is None:
            return None
        binaries = (self.vendor / IMPLEMENTATION / "kernel" / self._soc.name).rglob("*.o")
        if not any(_letters(op_type) in _letters(f"{file.parent.name}/{file.name}") for file in binaries):
            raise CaseFault(f"the package that was built has no kernel binary of {op_type} for {self._soc.name}")
        # Registering a tiling puts the operator's type into the library as a string.
        library = self.vendor / TILING_LIBRARY
        if not library.is_file() or f"{op_type}\0".encode() not in library.read_bytes():
            raise CaseFault(f"the package that was built has no tiling of {op_type}, so the toolkit's own would run")
        return packaged

    def _information(self) -> Iterator[Record]:
        for file in sorted((self.vendor / IMPLEMENTATION / "config" / self._soc.name).glob("*.json")):
            yield json.loads(file.read_bytes())


def file_hash(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def _described(op_type: str, record: Record) -> Packaged:
    def parameters(side: str) -> tuple[Parameter, ...]:
        keys = takewhile(record.__contains__, (f"{side}{index}" for index in count()))
        return tuple(_parameter(record[key]) for key in keys)

    names = filter(None, record.get("attr", {}).get("list", "").split(","))
    attributes = tuple(_attribute(name, record[f"attr_{name}"]) for name in names)
    interface = record.get("opInterface", {}).get("value") or re.sub(r"(?<!^)(?=[A-Z])", "_", op_type).lower()
    return Packaged(Signature(op_type, parameters("input"), parameters("output"), attributes), interface)


def _parameter(record: Record) -> Parameter:
    dtypes = tuple(map(find_dtype, record.get("dtype", "").split(",")))
    formats = tuple((record.get("format") or ",".join(["ND"] * len(dtypes))).split(","))
    value_dependent = record.get("valueDepend") in ("optional", "required")
    return Parameter(record["name"], record.get("paramType", "required"), dtypes, formats, value_dependent)


def _attribute(name: str, record: Record) -> Attribute:
    kind, text = _ATTRIBUTE_TYPES[record["type"]], record.get("defaultValue")
    if text is None or kind == "string":
        default = text
    else:
        default = float(text) if kind == "float" else _frozen(ast.literal_eval(str(text).title()))
    return Attribute(name, kind, record.get("paramType") != "optional", default)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
