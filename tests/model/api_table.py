"""Prints docs/apis.md, from what the model's headers declare for each npuArch."""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

from ci_runner.backends.cpu.builder import MODEL
from ci_runner.backends.cpu.kernel.build import dialect_of
from ci_runner.backends.cpu.toolchain import BundledClang
from ci_runner.domain.socs import SocTable

SOCS = {"2201": "ascend910b", "3510": "ascend950"}
TOKEN = re.compile(r'^# \d+ "(?P<file>[^"]*)".*|^#.*|"(?:\\.|[^"\\])*"|\[\[.*?\]\]|[{};]|[^{};"\[#]+|.', re.MULTILINE)
FUNCTION = re.compile(r"\binline\b[^=]*?(?<![\w:])(?!operator|decltype|enable_if|__attribute__)(\w+)\s*\(")
CLASS = re.compile(r"(?:^|>)\s*(?:class|struct)\s+(?:alignas\(\w+\)\s+)?(\w+)[^<>,=]*(?::.*)?$", re.DOTALL)
INTRODUCTION = """# Modelled APIs

The functions and classes that the [CPU model](model.md) declares, by header. SIMT threads also have the C library's maths.
`python -m tests.model.api_table > docs/apis.md` writes this page, and a test keeps it true. A form that the model lacks skips the
case with "not modelled".
"""


def declared(soc):
    """Yields each public name with its header."""
    dialect = dialect_of(SocTable().require(soc), cube=False)
    command = [*BundledClang(None).compiler, "-std=gnu++17", "-w", "-E", "-xc++", *dialect.flags]
    command += [*(f"-I{folder}" for folder in dialect.include_dirs), "-include", dialect.prelude]
    text = subprocess.run(
        [*command, "device/lib/matmul_intf.h"], cwd=MODEL, check=True, capture_output=True, text=True
    ).stdout
    scopes, head, file = [], "", ""
    for token in TOKEN.finditer(text):
        file = token["file"] or file
        if not file.startswith("device/npuci/") or token[0][0] == "#":
            continue
        if token[0] not in "{};":
            head += token[0]
            continue
        public = None not in scopes and not "::".join(scopes).startswith("npuci")
        if public and token[0] == "{" and (found := FUNCTION.search(head) or CLASS.search(head)):
            yield file, "::".join([*scopes, found[1]]).removeprefix("AscendC::")
        if token[0] == "{":
            namespace = re.search(r"\bnamespace\s+([\w:]+)\s*$", head)
            scopes.append(namespace[1] if namespace else None)
        elif token[0] == "}":
            scopes.pop()
        head = ""


def page():
    archs = defaultdict(set)
    headers = {}
    for arch, soc in SOCS.items():
        for header, name in declared(soc):
            archs[name].add(arch)
            headers.setdefault(name, header)
    rows = defaultdict(list)
    for name in sorted(archs, key=str.lower):
        rows[str(Path(headers[name]).relative_to("device/npuci")), ", ".join(sorted(archs[name]))].append(name)
    lines = [INTRODUCTION, "| Header | npuArch | Names |", "|---|---|---|"]
    for (header, where), names in sorted(rows.items(), key=lambda row: ("/" in row[0][0], row[0])):
        lines.append(f"| {header} | {where} | {' '.join(f'`{name}`' for name in names)} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
