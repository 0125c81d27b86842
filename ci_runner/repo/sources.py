"""What the repository's own build would compile for one operator on one SoC, and with which options."""

import json
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.repo import cpp
from ci_runner.repo.cmake import Command
from ci_runner.repo.declarations import SOURCE_DIR, Declarations, values
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import basename, below, join, parent

KERNEL_TABLE = "scripts/kernel/binary_config/ascendc_config.json"
"""Per-operator kernel options, below the operators' root."""


@dataclass(frozen=True)
class OperatorSources:
    """All paths are absolute."""

    host: tuple[Path, ...]
    """The definition first, then shape inference and this SoC's tiling."""
    kernel_dir: Path
    kernel_entry: Path | None
    """None leaves it to the compiled definition."""
    auto_sync: bool
    kernel_defines: tuple[str, ...]
    dependencies: tuple[Operator, ...]
    """Declared, direct."""
    shared_host: tuple[Path, ...] = ()
    """Host sources of declared dependencies that are no operators, such as `matmul/common`."""


def operator_sources(repository: Repository, operator: Operator, soc: Soc) -> OperatorSources:
    folder, root = operator.folder, repository.root
    declared = repository.declarations(folder)
    host = dict.fromkeys(filter(None, (operator.definition, *_host_sources(repository, folder, soc))))
    others = {other.definition for other in repository.operators_in(folder) if other != operator}
    needed = repository.dependencies(folder)
    shared = [other for other in needed if repository.layout.owner(f"{other}/-") != other]
    entry = _kernel_entry(declared, operator, soc)
    auto_sync, options = _kernel_options(repository, operator, soc)
    return OperatorSources(
        host=tuple(root / file for file in host if file not in others and not _serves_another(file, operator, others)),
        kernel_dir=root / folder / "op_kernel",
        kernel_entry=root / entry if entry and repository.tree.is_file(entry) else None,
        auto_sync=auto_sync,
        kernel_defines=tuple(option[2:] for option in options if option.startswith("-D") and option[2:]),
        dependencies=tuple(op for other in needed if other not in shared for op in repository.operators_in(other)),
        shared_host=tuple(root / file for other in shared for file in _host_sources(repository, other, soc)),
    )


def _serves_another(file: str, operator: Operator, definitions: set[str | None]) -> bool:
    """In a shared `op_host/`, a file belongs to the operator with the longest name that its own begins with."""
    names = [operator.name, *(Path(other).stem.removesuffix("_def") for other in definitions if other)]
    return max((name for name in names if basename(file).startswith(name)), key=len, default=names[0]) != names[0]


def _host_sources(repository: Repository, folder: str, soc: Soc) -> Iterator[str]:
    tree, declared, host = repository.tree, repository.declarations(folder), join(folder, "op_host")

    def matching(where: str, *patterns: str) -> list[str]:
        files = tree.files(posixpath.normpath(where))
        return [file for file in files if any(fnmatchcase(basename(file), pattern) for pattern in patterns)]

    if declared.modules:
        yield from matching(host, "*_infershape*.cpp", "*_proto.cpp", "*_tiling*.cpp")
    else:
        yield from (file for file in matching(host, "*.cpp", "*.cc") if not basename(file).startswith("aclnn_"))
    paired = any(values(module, "TILING_DIR") for module in declared.modules)
    for name in declared.tiling_dirs(soc) if paired else _folders_by_convention(repository, soc):
        yield from matching(f"{host}/{name}", "*_tiling*.cpp")
    yield from sorted(file for file in tree.walk(f"{host}/op_tiling") if file.endswith(".cpp"))
    for command in declared.named("target_sources"):
        if command.words and command.words[0].text.endswith(("tiling_obj", "infer_obj", "optiling", "opsproto")):
            for word in command.words[1:]:
                path = below(word.text, SOURCE_DIR) if word.text[0] == "/" else join(parent(command.file), word.text)
                if path.endswith(cpp.UNIT_SUFFIXES):
                    yield from matching(parent(path), basename(path))


def _folders_by_convention(repository: Repository, soc: Soc) -> tuple[str, ...]:
    """A build that pairs nothing by operator chooses the folder from the SoC, if it knows of such folders at all."""
    tree, base = repository.tree, repository.layout.base
    return () if b"TILING_DIR" in tree.read(join(base, "cmake/func.cmake")) else soc.arch_dirs


def _for_operator(commands: list[Command], operator: Operator) -> list[Command]:
    """Leaves out the commands that name another operator of a shared folder."""

    def applies(command: Command) -> bool:
        named = values(command, "OP_TYPE", "OP_NAME")[:1]
        if command.name in ("add_ops_compile_options", "npu_op_kernel_options") and not named:
            named = command.words[command.name == "npu_op_kernel_options" :][:1]
        return not named or operator.shared_folder is None or named[0].text in (operator.op_type, "ALL")

    return list(filter(applies, commands))


def _kernel_entry(declared: Declarations, operator: Operator, soc: Soc) -> str | None:
    for command in _for_operator(declared.for_soc(soc, "add_kernel_sources", "npu_op_kernel_sources"), operator):
        if source := values(command, "KERNEL_SRC", "KERNEL_FILE"):
            name = "/".join(word.text for word in (*values(command, "KERNEL_DIR")[:1], source[0]))
            path = below(name, SOURCE_DIR) if name[0] == "/" else join(operator.folder, f"op_kernel/{name}")
            return posixpath.normpath(path if path.endswith(cpp.UNIT_SUFFIXES) else f"{path}.cpp")
    return None


def _kernel_options(repository: Repository, operator: Operator, soc: Soc) -> tuple[bool, list[str]]:
    """Whether the compiler inserts synchronisation, and its options. CMake comes before the repository's table."""
    names = ("add_kernel_sources", "add_ops_compile_options", "npu_op_kernel_options")
    commands = _for_operator(repository.declarations(operator.folder).for_soc(soc, *names), operator)
    row = _table_row(repository, operator)
    listed = _for_soc(row.get("compile_options"), soc)
    options = [word.text for command in commands for word in values(command, "OPTIONS")]
    options = " ".join(options or map(str, listed if isinstance(listed, list) else ())).split()
    switched_off = (
        any(word.text.lower() == "false" for command in commands for word in values(command, "AUTO_SYNC"))
        or any(option in ("--cce-auto-sync=off", "--cce-auto-sync=false") for option in options)
        or _for_soc(row.get("auto_sync"), soc) is False
    )
    return not switched_off, options


def _for_soc(value: object, soc: Soc) -> object:
    if isinstance(value, dict):
        return next((entry for name, entry in value.items() if soc.is_called(name)), None)
    return value


def _table_row(repository: Repository, operator: Operator) -> dict[str, Any]:
    """The build reads this table line by line with text tools, so it need not be valid JSON as a whole."""
    text = repository.tree.text(join(repository.layout.base, KERNEL_TABLE))
    position = text.find(f'"{operator.op_type}"')
    try:
        row = json.JSONDecoder().raw_decode(text, text.rindex("{", 0, max(position, 0)))[0]
    except (ValueError, RecursionError):
        return {}
    return dict(row)
