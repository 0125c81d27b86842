"""Types and host functions that two operators define. The vendor's build links all their host code into one library."""

import re
from collections.abc import Iterator

from ci_runner.domain.findings import LintFinding
from ci_runner.repo import roles
from ci_runner.repo.change import Change
from ci_runner.repo.layout import is_experimental
from ci_runner.repo.lint.rules import RULES
from ci_runner.repo.parsers.lexer import Source
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import join
from ci_runner.repo.vendor_build.sources import operator_sources

_RULE = "duplicate-function"
_NAMESPACE = re.compile(r"\s*namespace\s*([\w:]*)\s*")
_FUNCTION = re.compile(r"\s*(\w[\w:<>,*&\s]*[\s*&])(\w+)\s*\(([^()=]*)\)\s*")
_MAY_BE_LOCAL = re.compile(r"\b(?:static|inline|template|constexpr|__\w+|[A-Z_]{2,})\b")
"""A macro may stand for one of these keywords."""
_PARAMETER_NAME = re.compile(
    r"(?<=[\s*&])(?<!const\s)(?!(?:int|long|short|char|double|const)\b)\w+\s*(?=,[^<>]*(?:<|$)|$)"
)

Function = tuple[str, str]
"""A qualified name, and the types of its parameters as they are spelled."""


def duplicate_types(change: Change) -> Iterator[LintFinding]:
    """Only a type that the change brings into a folder starts the search through the other operators."""
    now, earlier = change.now, change.earlier
    owners = {now.layout.owner(file) for file in change.files if roles.is_host_unit(file)}
    for folder in sorted(owner for owner in owners if owner is not None and _is_built_with_others(now, owner)):
        for operator in now.operators_in(folder):
            known = earlier.layout.is_operator(folder) and operator.op_type in _types_in(earlier, folder)
            if known or operator.definition is None:
                continue
            twins = [it for it in now.operators if it.op_type == operator.op_type and it.folder != folder]
            for twin in twins:
                if _is_built_with_others(now, twin.folder) and not {*twin.socs}.isdisjoint(operator.socs):
                    message = f"{twin.path} registers {operator.op_type} too, so only one of them would run. Rename it."
                    yield LintFinding("duplicate-type", RULES["duplicate-type"], message, operator.definition, 1)


def _types_in(repository: Repository, folder: str) -> set[str | None]:
    return {operator.op_type for operator in repository.operators_in(folder)}


def duplicate_functions(change: Change) -> Iterator[LintFinding]:
    """Only a function that the change adds to a file starts the search through the other operators."""
    now = change.now
    for file in filter(_is_linked_by_name, change.files):
        added = external_functions(now.tree.read(file))
        for known in external_functions(change.earlier.tree.read(file)):
            added.pop(known, None)
        if not added or not (socs := _built_for(now, file)):
            continue
        names = {name.rpartition("::")[2].encode() for name, _ in added}
        for other in _host_files_beside(now, file):
            text = now.tree.read(other)
            shared = added.keys() & external_functions(text) if any(name in text for name in names) else set()
            if shared and socs & _built_for(now, other):
                for function in sorted(shared - _clashes_at_base(change, other)):
                    message = (
                        f"{other} defines {function[0]} too, so the repository's host library does not link. "
                        "Make the function static, or rename it."
                    )
                    yield LintFinding(_RULE, RULES[_RULE], message, file, added[function])


def _clashes_at_base(change: Change, other: str) -> set[Function]:
    """The clashes with `other` that the base had too. Moving a function to another file is no new clash."""
    earlier = change.earlier.tree
    files = (file for file in change.files if file != other and _is_linked_by_name(file))
    before = {function for file in files for function in external_functions(earlier.read(file))}
    return before & external_functions(earlier.read(other)).keys()


def _is_linked_by_name(file: str) -> bool:
    return roles.is_host_unit(file) and re.search(r"_(tiling|infershape)[^/]*$", file) is not None


def _host_files_beside(repository: Repository, file: str) -> Iterator[str]:
    layout = repository.layout
    for folder in layout.folders:
        if folder != layout.owner(file):
            yield from sorted(filter(_is_linked_by_name, repository.tree.walk(join(folder, "op_host"))))


def _is_built_with_others(repository: Repository, folder: str) -> bool:
    """False for an operator that is built alone or from a list."""
    if is_experimental(folder) or "examples" in folder.split("/"):
        return False
    declared = repository.declarations(folder)
    return bool(declared.modules) and not declared.named("add_op_to_compiled_list")


def _built_for(repository: Repository, file: str) -> set[str]:
    """The SoCs whose host library surely has the file."""
    folder = repository.layout.owner(file)
    if folder is None or not _is_built_with_others(repository, folder):
        return set()
    return {
        soc.name
        for operator in repository.operators_in(folder)
        for soc in map(repository.socs.require, operator.socs)
        if repository.root / file in operator_sources(repository, operator, soc).host
    }


def external_functions(text: bytes) -> dict[Function, int]:
    """The free functions that a source surely defines for the linker, with their lines."""
    source = Source(text)
    code = _unconditional(source)
    own_types = set(re.findall(r"\b(?:struct|class|enum(?:\s+class)?|using(?!\s+namespace))\s+(\w+)", code))
    found: dict[Function, int] = {}
    scopes: list[str] = []
    """One item for each open brace: the name of its namespace, or an empty string for any other brace."""
    start = 0
    for mark in re.finditer("[{};]", code):
        if mark[0] == "}":
            del scopes[-1:]
        elif mark[0] == "{":
            function = _FUNCTION.fullmatch(code, start, mark.start()) if all(scopes) else None
            if function and not _MAY_BE_LOCAL.search(function[1]):
                types = _PARAMETER_NAME.sub("", function[3].strip())
                declared_local = re.search(rf"\b(?:static|inline)\b[^;{{}}()]*\b{function[2]}\s*\(", code)
                if not declared_local and own_types.isdisjoint(re.findall(r"\w+", types)):
                    found["::".join((*scopes, function[2])), "".join(types.split())] = source.line(function.start(2))
            namespace = _NAMESPACE.fullmatch(code, start, mark.start())
            scopes.append(namespace[1] if namespace else "")
        start = mark.end()
    return found


def _unconditional(source: Source) -> str:
    """The code without its directives, and without all that lies under an `#if`."""
    pieces, position, depth = [], 0, 0
    for name, start, end in source.directives:
        pieces += [" " * (start - position) if depth else source.code[position:start], " " * (end - start)]
        position = end
        if name.startswith("if"):
            depth += 1
        elif name == "endif":
            depth = max(depth - 1, 0)
    return "".join((*pieces, "" if depth else source.code[position:]))
