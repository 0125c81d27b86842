"""From addresses in a built operator to its files and lines."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from ci_runner.toolchain.staging import repository_path

Place = tuple[str | None, int | None]


def _units(binary: Path) -> Iterator[tuple[Any, Any, list[str | None]]]:
    """Each compilation unit with its line program, and the repository's path for each of its files."""
    from elftools.elf.elffile import ELFFile

    with binary.open("rb") as stream:
        dwarf = ELFFile(stream).get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
        for unit in dwarf.iter_CUs():
            program = dwarf.line_program_for_CU(unit)
            if program is None:
                continue
            folders = [b"", *program["include_directory"]]
            paths = (folders[entry.dir_index] + b"/" + entry.name for entry in program["file_entry"])
            yield unit, program, [repository_path(path.decode(errors="replace")) for path in paths]


@lru_cache(maxsize=8)
def _line_table(binary: Path) -> tuple[list[int], list[Place]]:
    rows: dict[int, Place] = {}
    for _, program, names in _units(binary):
        for state in (entry.state for entry in program.get_entries() if entry.state):
            if state.end_sequence:
                rows.setdefault(state.address, (None, None))
            elif state.line:  # Line 0 marks code that the optimiser merged: it keeps the line before.
                rows[state.address] = (names[state.file - 1], state.line)
    addresses = sorted(rows)
    return addresses, [rows[address] for address in addresses]


@lru_cache(maxsize=8)
def _inlined_calls(binary: Path) -> list[tuple[range, Place]]:
    """The addresses of each inlined function, with the place of its call. An outer call precedes those inside it."""
    calls = []
    for unit, _, names in _units(binary):
        for entry in unit.iter_DIEs():
            values = {name: attribute.value for name, attribute in entry.attributes.items()}
            if values.get("DW_AT_call_file") and values.get("DW_AT_call_line"):
                place = names[values["DW_AT_call_file"] - 1], values["DW_AT_call_line"]
                calls += [(addresses, place) for addresses in _ranges(unit, values)]
    return calls


def _ranges(unit: Any, values: dict[str, int]) -> Iterator[range]:
    """As DWARF 4 gives them: a start and a length, or a list of offsets from a base that the list may change."""
    if "DW_AT_ranges" not in values:
        yield range(values["DW_AT_low_pc"], values["DW_AT_low_pc"] + values["DW_AT_high_pc"])
        return
    base = unit.get_top_DIE().attributes["DW_AT_low_pc"].value
    for entry in unit.dwarfinfo.range_lists().get_range_list_at_offset(values["DW_AT_ranges"], unit):
        if hasattr(entry, "base_address"):
            base = entry.base_address
        else:
            yield range(base + entry.begin_offset, base + entry.end_offset)


def _line_at(binary: Path, address: int) -> Place:
    addresses, places = _line_table(binary)
    index = bisect_right(addresses, address) - 1
    return places[index] if index >= 0 else (None, None)


def locate(binary: Path, call_stack: Iterable[int]) -> Place:
    """The innermost frame that lies in the repository. Addresses are as the binary's file gives them."""
    places = (_line_at(binary, address) for address in call_stack)
    return next((place for place in places if place[0] is not None), (None, None))


def calls_leading_to(binary: Path, call_stack: Iterable[int]) -> Iterator[Place]:
    """Every frame from the innermost outwards, inlined ones too. This is much slower than `locate`."""
    for address in call_stack:
        yield _line_at(binary, address)
        yield from (place for addresses, place in reversed(_inlined_calls(binary)) if address in addresses)
