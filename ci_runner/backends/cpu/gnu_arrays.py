"""Zeroed arrays of variable length. The vendor builds host code with g++, which takes them, and clang does not."""

import re
from pathlib import Path

ERROR = "variable-sized object may not be initialized"

_PLACE = re.compile(rf"^(?:\./)?(@[^:\n]+):(\d+):\d+: error: {ERROR}", re.MULTILINE)
_ZEROED = re.compile(rb"(\w+)(\s*\[[^;=]+\])\s*=?\s*\{\s*0?\s*\}\s*;")


def spell_out_zeroing(sources: Path, compiler_output: str) -> bool:
    """Turns each initialiser that the compiler refused into a loop on the same line. Tells whether there was one."""
    changed = False
    for name, number in _PLACE.findall(compiler_output):
        file, index = sources / name, int(number) - 1
        if ".." in Path(name).parts or not file.is_file():
            continue  # A #line directive can name anything.
        lines = file.read_bytes().splitlines(keepends=True)
        line = b"".join(lines[index : index + 1])
        if (mended := _ZEROED.sub(rb"\1\2; for (auto& npuciElement : \1) npuciElement = {};", line)) != line:
            file.write_bytes(b"".join([*lines[:index], mended, *lines[index + 1 :]]))
            changed = True
    return changed
