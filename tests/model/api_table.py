"""Prints docs/apis.md, from what the model's headers declare for each npuArch."""

import re
import subprocess
from collections import ChainMap, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ci_runner.backends.cpu.kernel.build import dialect_of
from ci_runner.domain.socs import SocTable
from ci_runner.toolchain.builder import MODEL
from ci_runner.toolchain.compiler import BundledClang

ONLY_3510 = ("arch3510/", "reg/", "simt/")
SOCS = {"2201": "ascend910b", "3510": "ascend950"}
TOKEN = re.compile(r'^# \d+ "(?P<file>[^"]*)".*|^#.*|"(?:\\.|[^"\\])*"|\[\[.*?\]\]|[{};]|[^{};"\[#]+|.', re.MULTILINE)
FUNCTION = re.compile(r"\b(?:inline|constexpr)\b[^=]*?(?<![\w:])(?!decltype|enable_if|__attribute__)(\w+)\s*\(")
CLASS = re.compile(r"(?:^|>)\s*(?:class|struct)\s+(?:alignas\(\w+\)\s+)?(\w+)[^<>,=]*?(:.*)?$", re.DOTALL)
INTRODUCTION = """# Modelled APIs

The functions and classes that the [CPU model](model.md) declares, by header. SIMT threads also have the C library's maths.
`python -m tests.model.api_table > docs/apis.md` writes this page, and a test keeps it true. Another demands that
[a test runs each function and method](model.md#what-counts-as-tested). A form that the model lacks skips the case with "not modelled".
"""


@dataclass
class Scope:
    name: str = ""
    methods: dict | None = None
    """The public ones of a class, inherited ones too, each with the scopes that define it."""
    open: bool = False
    """Whether a kernel can name what is declared in it now."""


@cache
def declared(soc):
    """Maps each public name to its header, and to a class's methods. A function is its own method, named ""."""
    dialect = dialect_of(SocTable().require(soc), cube=False)
    command = [*BundledClang(None).compiler, "-std=gnu++17", "-w", "-E", "-xc++", *dialect.flags]
    command += [*(f"-I{folder}" for folder in dialect.include_dirs), "-include", dialect.prelude]
    text = subprocess.run(
        [*command, "include/kernel/lib/matmul_intf.h"], cwd=MODEL, check=True, capture_output=True, text=True
    ).stdout
    names, methods_of, scopes, head, file = {}, {}, [Scope(open=True)], "", ""
    for token in TOKEN.finditer(text):
        file = token["file"] or file
        if not file.startswith("include/kernel/npuci/") or token[0][0] == "#":
            continue
        if token[0] not in "{};":
            head += token[0]
            continue
        outer, inner, name = scopes[-1], Scope(), None
        if access := re.search(r"\b(public|protected|private):", head):
            outer.open = access[1] == "public"
        if found := re.search(r"\bnamespace\s+([\w:]+)\s*$", head):
            inner = Scope(found[1], open=outer.open and not found[1].startswith("npuci"))
        elif "operator" not in head and (found := FUNCTION.search(head)):
            name = found[1]
        elif (found := CLASS.search(head)) and "enum" not in head and token[0] == "{":
            name, inherited = found[1], (methods_of.get(base, {}) for base in re.findall(r"\w+", found[2] or ""))
            inner = Scope(name, methods_of.setdefault(name, dict(ChainMap(*inherited))), open=True)
        if token[0] == "{" and name and outer.open and name != outer.name and not name.startswith("Npuci"):
            path = (*(part for scope in scopes[1:] for part in scope.name.split("::")), name)
            if outer.methods is not None:
                outer.methods[name] = path
            else:
                whole = "::".join(path).removeprefix("AscendC::").removeprefix("__asc_aicore::")
                names.setdefault(whole, (file, {"": path} if inner.methods is None else inner.methods))
        if token[0] == "{":
            scopes.append(inner)
        elif token[0] == "}":
            scopes.pop()
        head = ""
    return names


def functions():
    """Each function and method of either npuArch, by its scopes and name, with a name that kernels know it by."""
    return {
        path: f"{name}::{method}".removesuffix("::")
        for soc in SOCS.values()
        for name, (_, methods) in declared(soc).items()
        for method, path in methods.items()
    }


def page():
    archs = defaultdict(set)
    headers = {}
    for arch, soc in SOCS.items():
        for name, (header, _) in declared(soc).items():
            archs[name].add(arch)
            headers.setdefault(name, header)
    rows = defaultdict(list)
    for name in sorted(archs, key=str.lower):
        rows[str(Path(headers[name]).relative_to("include/kernel/npuci")), ", ".join(sorted(archs[name]))].append(name)
    lines = [INTRODUCTION, "| Header | npuArch | Names |", "|---|---|---|"]
    for (header, where), names in sorted(rows.items(), key=lambda row: (row[0][0].startswith(ONLY_3510), row[0])):
        lines.append(f"| {header} | {where} | {' '.join(f'`{name}`' for name in names)} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
