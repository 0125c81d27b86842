"""The names of `<climits>`, which our standard library always defines and the vendor's only when asked."""

import re
from collections.abc import Mapping

_DECLARATION = re.compile(
    rb"^[ \t]*(?:(?:static|inline)[ \t]+)*const(?:expr)?[ \t][\w: \t]*"
    rb"\b((?:[SU]?CHAR|U?SHRT|U?INT|U?L?LONG)_M(?:AX|IN))[ \t]*[={]",
    re.MULTILINE,
)
_INCLUDE = re.compile(rb"#\s*include\s*[<\"](climits|limits\.h)")


def with_own_limits(files: Mapping[str, bytes]) -> Mapping[str, bytes]:
    """Sources that do not include the header may declare a constant such as `INT_MAX`. Line numbers stay."""

    def freed(found: re.Match[bytes]) -> bytes:
        return b"#undef %b\n#line %d\n%b" % (found[1], found.string.count(b"\n", 0, found.start()) + 1, found[0])

    declaring = {name: text for name, text in files.items() if b"_MAX" in text or b"_MIN" in text}
    changed = {name: new for name, text in declaring.items() if (new := _DECLARATION.sub(freed, text)) != text}
    return {**files, **changed} if changed and not any(map(_INCLUDE.search, files.values())) else files
