"""What the qualifiers of vector functions mean, where a macro cannot say it. Every line keeps its number.

To clang, an array that SIMT threads are meant to share would be each thread's own, and a SIMD function that is called
directly would run on the scalar unit.
"""

import re

_LANDMARK = re.compile(
    rb"""(?P<ignored> //[^\n]* | /\*.*?\*/ | \#[ \t]*\w+[ \t]+__sim\w+ )
    | (?P<simt> \b__simt_(?:vf|callee)__\b[^{;]* )
    | (?P<simd> \b__simd_vf__\b[^{;]*\)\s*(?:const\s*)?\{ )
    | \b__(?:aicore|global|simd_callee)__\b
    | ^[ \t]+ (?:(?P<dynamic>extern)[ \t]+|static[ \t]+)? __ubuf__[ \t]+ (?:__align__\(\w+\)[ \t]+)?
      (?P<type>[\w:<> ]+?)[ \t]+ (?P<name>\w+)[ \t]* (?P<extents>(?:\[[^];=\n]*\])+) [ \t]*;""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def with_vector_functions_spelled_out(text: bytes) -> bytes:
    in_simt = False

    def spell(found: re.Match[bytes]) -> bytes:
        nonlocal in_simt
        array = found["name"], found["type"], found["extents"]
        if found["dynamic"]:
            return b"auto& %s = npuci::simt::DynamicArray<%s%s>();" % array
        if found["name"]:
            return b"auto& %s = npuci::simt::StaticArray<%s%s>([] {});" % array if in_simt else found[0]
        if not found["ignored"]:
            in_simt = found["simt"] is not None
        return found[0] + b" const npuci::VectorScope npuciFunction;" if found["simd"] else found[0]

    return _LANDMARK.sub(spell, text) if b"__simt_" in text or b"__simd_vf__" in text else text
