"""Arrays that a kernel declares in UB.

`__ubuf__` means nothing to clang, which would give each SIMT thread a copy of an array that they are meant to share.
"""

import re

_ARRAY = rb"(?P<type>[\w:<> ]+?)[ \t]+(?P<name>\w+)[ \t]*(?P<extents>(?:\[[^;=\n]*\])+)[ \t]*;"
_LANDMARK = re.compile(
    rb"(?P<simt>\b__simt_(?:vf|callee)__\b[^{;]*)|\b__(?:aicore|global|simd_vf|simd_callee)__\b"
    rb"|(?m:^)[ \t]+(?:(?P<dynamic>extern)[ \t]+|static[ \t]+)?__ubuf__[ \t]+(?:__align__\(\w+\)[ \t]+)?" + _ARRAY
)


def with_arrays_in_ub(text: bytes) -> bytes:
    """Places those of SIMT functions, and the dynamic ones. Every line keeps its number."""
    in_simt = False

    def place(found: re.Match[bytes]) -> bytes:
        nonlocal in_simt
        kind, name, extents = found["type"], found["name"], found["extents"]
        if name is None:
            in_simt = found["simt"] is not None
        elif found["dynamic"]:
            return b"auto& %s = npuci::simt::DynamicArray<%s%s>();" % (name, kind, extents)
        elif in_simt:
            return b"auto& %s = npuci::simt::StaticArray<%s%s>([] {});" % (name, kind, extents)
        return found[0]

    return _LANDMARK.sub(place, text) if b"__simt_" in text else text
