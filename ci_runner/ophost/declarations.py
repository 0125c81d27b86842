"""The kernel's structs for tiling data that the host declares with `BEGIN_TILING_DATA_DEF`."""

from collections.abc import Iterable, Mapping
from typing import Any

Layout = Mapping[str, Any]

_TOOLKIT_NAMESPACE = "AscendC::tiling::"


def declare(layouts: Iterable[Layout]) -> str:
    """`alignas(8)` gives the host's layout: a nested struct starts at a multiple of 8 bytes, and is padded to one."""
    declared: dict[str, str] = {}

    def add(layout: Layout) -> str:
        name: str = layout["name"]
        if name.startswith(_TOOLKIT_NAMESPACE):
            declared[_TOOLKIT_NAMESPACE] = '#include "kernel_tiling/kernel_tiling.h"\n'
            return name
        fields = "".join(
            f"  {kind if isinstance(kind, str) else add(kind)} {field}{f'[{count}]' if count else ''};\n"
            for field, kind, count in layout["fields"]
        )
        declared.setdefault(name, f"struct alignas(8) {name} {{\n{fields}}};\n")
        return name

    for layout in layouts:
        add(layout)
    return "".join(declared.values())
