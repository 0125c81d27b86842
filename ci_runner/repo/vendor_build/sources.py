"""What the repository's own build would compile for one operator on one SoC, and with which options."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.repo.layout import is_experimental
from ci_runner.repo.parsers import cpp
from ci_runner.repo.parsers.cmake import Command, Word
from ci_runner.repo.repository import Repository
from ci_runner.repo.roles import is_host_unit
from ci_runner.repo.tree import basename, below, join, parent, within
from ci_runner.repo.vendor_build.declarations import SOURCE_DIR, values
from ci_runner.repo.vendor_build.kernel_table import KERNEL_TABLE, TableOptions, table_options


@dataclass(frozen=True)
class OperatorSources:
    """All paths are absolute."""

    host: tuple[Path, ...]
    """The definition first, then shape inference and this SoC's tiling."""
    kernel_dir: Path
    kernel_entry: Path | None
    """As CMake names it, so it need not exist. None leaves it to the compiled definition."""
    auto_sync: bool
    kernel_defines: tuple[str, ...]
    dependencies: tuple[Operator, ...]
    """The operators that it declares as direct dependencies."""
    high_precision: bool = False
    """The kernel is built in the `high_precision` implementation mode, and not in `high_performance`."""
    shared_host: tuple[Path, ...] = ()
    """Host sources of declared dependencies that are no operators, such as `matmul/common`."""


def operator_sources(repository: Repository, operator: Operator, soc: Soc) -> OperatorSources:
    folder, root = operator.folder, repository.root
    if operator.bare is not None:
        return OperatorSources((), root / folder, root / operator.bare.source, operator.bare.auto_sync, (), ())
    host = list(dict.fromkeys(filter(None, (operator.definition, *_host_sources(repository, folder, soc)))))
    if operator.shared_folder is not None:
        host = [file for file in host if repository.named_after(file, folder) in (operator, None)]
    needed = repository.dependencies(folder)
    shared = [other for other in needed if repository.layout.owner(f"{other}/-") != other]
    entry = kernel_entry(repository, operator, soc)
    options = _kernel_options(repository, operator, soc)
    return OperatorSources(
        host=tuple(root / file for file in host),
        kernel_dir=root / folder / "op_kernel",
        kernel_entry=root / entry.text if entry and (entry.known or repository.tree.is_file(entry.text)) else None,
        auto_sync=options.auto_sync,
        high_precision=options.high_precision,
        kernel_defines=tuple(option[2:] for option in options.flags if option.startswith("-D") and option[2:]),
        dependencies=tuple(op for other in needed if other not in shared for op in repository.operators_in(other)),
        shared_host=tuple(root / file for other in shared for file in _host_sources(repository, other, soc)),
    )


def _host_sources(repository: Repository, folder: str, soc: Soc) -> Iterator[str]:
    tree, declared, host = repository.tree, repository.declarations(folder), join(folder, "op_host")

    def matching(where: str, *patterns: str) -> list[str]:
        files = tree.files(posixpath.normpath(where))
        return [file for file in files if any(fnmatchcase(basename(file), pattern) for pattern in patterns)]

    if declared.modules:
        yield from matching(host, "*_infershape*.cpp", "*_proto.cpp", "*_tiling*.cpp")
    else:
        yield from (file for file in matching(host, "*.cpp", "*.cc") if not basename(file).startswith("aclnn_"))
    for name in declared.tiling_dirs(soc):
        yield from matching(f"{host}/{name}", "*_tiling*.cpp")
    if not any(values(module, "TILING_DIR") for module in declared.modules):
        for name in _folders_by_convention(repository, folder, soc):
            files = sorted(tree.walk(f"{host}/{name}"))
            yield from (file for file in files if re.search(r"_(tiling|infershape)[^/]*\.cpp$", file))
    yield from sorted(file for file in tree.walk(f"{host}/op_tiling") if file.endswith(".cpp"))
    for command in declared.named("target_sources"):
        if command.words and command.words[0].text.endswith(("tiling_obj", "infer_obj", "optiling", "opsproto")):
            for word in command.words[1:]:
                path = below(word.text, SOURCE_DIR) if word.text[0] == "/" else join(parent(command.file), word.text)
                if path.endswith(cpp.UNIT_SUFFIXES):
                    yield from matching(parent(path), basename(path))


def is_left_out_by_name(repository: Repository, file: str) -> bool:
    """Whether the vendor's CMake, which finds host sources by their names, surely compiles this one for no SoC."""
    folder = repository.layout.owner(file)
    if folder is None or not within(file, join(folder, "op_host")) or not is_host_unit(file):
        return False
    declared = repository.declarations(folder)
    lists_files = any(basename(file) in word.text or "*" in word.text for it in declared.commands for word in it.words)
    return (
        bool(declared.modules)
        and not (lists_files or declared.named("target_sources") or declared.named("aux_source_directory"))
        and not re.search("tiling|infer|proto|_def", below(file, folder))
    )


def _folders_by_convention(repository: Repository, folder: str, soc: Soc) -> tuple[str, ...]:
    if not repository.tree.folders(join(folder, "op_host")) or repository.convention.pairs_tiling_by_operator:
        return ()
    return repository.convention.arch_folders(soc)


def _for_operator(commands: list[Command], operator: Operator) -> list[Command]:
    """Leaves out the commands that name another operator of a shared folder."""

    def applies(command: Command) -> bool:
        named = values(command, "OP_TYPE", "OP_NAME")[:1]
        if command.name in ("add_ops_compile_options", "npu_op_kernel_options") and not named:
            position = 1 if command.name == "npu_op_kernel_options" else 0
            named = command.words[position : position + 1]
        return not named or operator.shared_folder is None or named[0].text in (operator.op_type, "ALL")

    return list(filter(applies, commands))


def kernel_entry(repository: Repository, operator: Operator, soc: Soc) -> Word | None:
    """The entry file that CMake names for a SoC, relative to the repository. It need not exist."""
    declared = repository.declarations(operator.folder)
    for command in _for_operator(declared.for_soc(soc, "add_kernel_sources", "npu_op_kernel_sources"), operator):
        if source := values(command, "KERNEL_SRC", "KERNEL_FILE"):
            name = "/".join(word.text for word in (*values(command, "KERNEL_DIR")[:1], source[0]))
            path = below(name, SOURCE_DIR) if name[0] == "/" else join(operator.folder, f"op_kernel/{name}")
            path = path if path.endswith((*cpp.UNIT_SUFFIXES, ".py")) else f"{path}.cpp"
            return replace(source[0], text=posixpath.normpath(path))
    return None


@dataclass(frozen=True)
class _KernelOptions:
    auto_sync: bool
    high_precision: bool
    flags: list[str]


def _kernel_options(repository: Repository, operator: Operator, soc: Soc) -> _KernelOptions:
    """CMake comes before the repository's table."""
    names = ("add_kernel_sources", "add_ops_compile_options", "npu_op_kernel_options")
    commands = _for_operator(repository.declarations(operator.folder).for_soc(soc, *names), operator)
    table = table_options(repository.tree.text(join(repository.layout.base, KERNEL_TABLE)), operator.op_type or "", soc)
    if is_experimental(operator.path) and repository.convention.skips_table_if_experimental:
        table = TableOptions(impl_mode=table.impl_mode)
    options = [word.text for command in commands for word in values(command, "OPTIONS")]
    options = " ".join(options or table.compile_options).split()
    switches = [word.text.lower() for command in commands for word in values(command, "AUTO_SYNC")]
    switched_off = "false" in switches or "--cce-auto-sync=off" in options or "--cce-auto-sync=false" in options
    modes = (word.text for command in commands for word in values(command, "IMPL_MODE"))
    return _KernelOptions(
        auto_sync=table.auto_sync and not switched_off,
        high_precision=next(modes, table.impl_mode).startswith("high_precision"),
        flags=options,
    )
