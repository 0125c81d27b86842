"""From addresses in a built operator to its files and lines."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from ci_runner.toolchain.staging import repository_path

Place = tuple[str | None, int | None]


@lru_cache(maxsize=8)
def _line_table(binary: Path) -> tuple[list[int], list[Place]]:
    from elftools.elf.elffile import ELFFile

    rows: dict[int, Place] = {}
    with binary.open("rb") as stream:
        dwarf = ELFFile(stream).get_dwarf_info(relocate_dwarf_sections=False, follow_links=False)
        for unit in dwarf.iter_CUs():
            program = dwarf.line_program_for_CU(unit)
            if program is None:
                continue
            folders = [b"", *program["include_directory"]]
            names = [
                repository_path((folders[entry.dir_index] + b"/" + entry.name).decode(errors="replace"))
                for entry in program["file_entry"]
            ]
            for state in (entry.state for entry in program.get_entries() if entry.state):
                if state.end_sequence:
                    rows.setdefault(state.address, (None, None))
                elif state.line:  # Line 0 marks code that the optimiser merged: it keeps the line before.
                    rows[state.address] = (names[state.file - 1], state.line)
    addresses = sorted(rows)
    return addresses, [rows[address] for address in addresses]


def locate(binary: Path, call_stack: Iterable[int]) -> Place:
    """The innermost frame that lies in the repository. Addresses are as the binary's file gives them."""
    addresses, places = _line_table(binary)
    for address in call_stack:
        index = bisect_right(addresses, address) - 1
        if index >= 0 and places[index][0] is not None:
            return places[index]
    return None, None
