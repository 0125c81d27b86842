"""Zeroed arrays of variable length. The vendor builds host code with g++, which accepts them. clang rejects them."""

import re
from pathlib import Path

from ci_runner.repo.parsers.lexer import Source
from ci_runner.toolchain.edits import Edits

ERROR = "variable-sized object may not be initialized"

_PLACE = re.compile(rf"^(?:\./)?(@[^:\n]+):(\d+):\d+: error: {ERROR}", re.MULTILINE)
_ZEROED = re.compile(r"\b(?!(?:else|do)\b)\w+[\s>*]+(?P<name>\w+)\s*\[[^;=]+\]\s*(?P<zeros>=?\s*\{\s*0?\s*\})\s*;")


def spell_out_zeroing(sources: Path, compiler_output: str) -> bool:
    """Turns each initialiser that the compiler rejected into a loop on the same line. True if a file changed."""
    places, changed = _PLACE.findall(compiler_output), False
    for name in {name for name, _ in places}:
        file = sources / name
        if ".." in Path(name).parts or not file.is_file():
            continue  # A #line directive can name anything.
        text = file.read_bytes()
        if (fixed := with_zeroing_loops(text, {int(line) for other, line in places if other == name})) != text:
            file.write_bytes(fixed)
            changed = True
    return changed


def with_zeroing_loops(text: bytes, lines: set[int]) -> bytes:
    source = Source(text)
    edits = Edits(source)
    for found in _ZEROED.finditer(source.code):
        if any(source.line(found.start("name")) <= line <= source.line(found.end() - 1) for line in lines):
            edits.remove(source.tokens(*found.span("zeros")))
            edits.insert(found.end(), f" for (auto& npuciElement : {found['name']}) npuciElement = {{}};")
    return edits.applied()
