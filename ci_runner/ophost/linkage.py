"""The C++ symbols that object files define and need."""

import re
import struct
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

_SYMBOL_TABLE = 2
_LOCAL, _GLOBAL = 0, 1
_STANDARD_LIBRARY = re.compile(r"_Z(n[wa]|d[la]|TIP?K?[a-zD]|(T[VIST]|T[hv]\w*?_|GV)?Z?N?K?(S[tabsiod]|\d+__))")
_PREFIX = re.compile(r"_Z(T[VIS]|T[hv][n\d_]+_)?(N[KVRO]*)?")
_LENGTH = re.compile(r"\d+")


@dataclass(frozen=True)
class Linkage:
    defines: frozenset[str]
    needs: frozenset[str]
    """Mangled names, without those of the C and C++ libraries."""


@lru_cache(maxsize=256)
def linkage(object_file: Path) -> Linkage:
    """Reads the ELF symbol table directly, which is a hundred times faster than through pyelftools."""
    data = object_file.read_bytes()
    start, count = struct.unpack_from("<40xQ12xH", data)
    count = count or struct.unpack_from("<32xQ", data, start)[0]
    sections = list(struct.iter_unpack("<4xI16xQQI20x", data[start : start + 64 * count]))
    _, offset, size, link = next(section for section in sections if section[0] == _SYMBOL_TABLE)
    names = sections[link][1]
    defines, needs = set(), set()
    for position, info, section in struct.iter_unpack("<IBxH16x", data[offset : offset + size]):
        name = data[names + position : data.index(0, names + position)].decode(errors="replace")
        if section and info >> 4 != _LOCAL:
            defines.add(name)
        elif info >> 4 == _GLOBAL and name.startswith("_Z") and not _STANDARD_LIBRARY.match(name):
            needs.add(name)
    return Linkage(frozenset(defines), frozenset(needs))


@dataclass(frozen=True)
class SourceName:
    """A symbol as the source spells it."""

    parts: tuple[str, ...]
    whole: bool
    """False if the parts name only the class: for a constructor, an operator, a virtual table or a template."""

    def __str__(self) -> str:
        return "::".join(self.parts)


def source_name(symbol: str) -> SourceName:
    prefix = _PREFIX.match(symbol)
    assert prefix is not None
    nested, position = bool(prefix[2]), prefix.end()
    parts: list[str] = []
    while (length := _LENGTH.match(symbol, position)) and (nested or not parts):
        position = length.end() + int(length[0])
        parts.append(symbol[length.end() : position])
    of_a_class = symbol.startswith(("_ZTV", "_ZTI", "_ZTS")) or (nested and symbol[position] not in "EB")
    return SourceName(tuple(parts) or (symbol,), whole=not of_a_class)
