"""The lint rules. A message names neither its file nor its line, so that it stays the same when they move."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches

from ci_runner.domain.findings import LintFinding, Severity
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import RENAMED_FOLDERS, Soc, npu_arch_of
from ci_runner.repo.parsers.cmake import Command, Word
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import ancestors, basename, join, parent, within
from ci_runner.repo.vendor_build.convention import ARCH_FOLDER
from ci_runner.repo.vendor_build.declarations import pairing_keys, targets, values
from ci_runner.repo.vendor_build.sources import kernel_entry

RULES = {
    "cmake-syntax": Severity.ERROR,
    "config-syntax": Severity.ERROR,
    "script-syntax": Severity.ERROR,
    "arch-folder": Severity.ERROR,
    "unpaired-lists": Severity.ERROR,
    "unknown-dependency": Severity.ERROR,
    "unknown-soc": Severity.ERROR,
    "unknown-arch": Severity.ERROR,
    "missing-kernel-source": Severity.ERROR,
    "ignored-header": Severity.ERROR,
    "duplicate-type": Severity.ERROR,
    "duplicate-function": Severity.ERROR,
    "soc-spelling": Severity.WARNING,
    "no-shared-soc": Severity.WARNING,
    "other-generation": Severity.WARNING,
    "unregistered-config": Severity.WARNING,
    "soc-tables-disagree": Severity.WARNING,
    "unreadable-registration": Severity.WARNING,
    "link-not-followed": Severity.WARNING,
    "missing-tiling-dir": Severity.NOTE,
}

Findings = Iterator[LintFinding]


def _finding(rule: str, where: Word | Command | str, message: str) -> LintFinding:
    file, line = (where, 1) if isinstance(where, str) else (where.file, where.line)
    return LintFinding(rule, RULES[rule], message, file, line)


def check_folder(repository: Repository, folder: str) -> Findings:
    declared = repository.declarations(folder)
    yield from _check_contents(repository, folder)
    for word in declared.dependencies:
        if word.known and repository.layout.dependency(word.text, folder) is None:
            hint = _suggestion(word.text, [basename(other) for other in repository.layout.folders])
            message = f"the dependency {word.text!r} does not exist. {hint or 'Correct the name, or drop it.'}"
            yield _finding("unknown-dependency", word, message)
    for command in (*declared.modules, *declared.named("add_kernel_sources")):
        for word in targets(command):
            yield from _check_target(repository, word, by_arch=npu_arch_of(word.text) is not None)
    for module in declared.modules:
        yield from _check_pairing(repository, folder, module)
    if folder not in repository.layout.commons:
        for operator in repository.operators_in(folder):
            yield from _check_registrations(repository, operator)
            yield from _check_kernel_sources(repository, operator)


def _check_contents(repository: Repository, folder: str) -> Findings:
    layout = repository.layout
    holders = set(map(parent, repository.tree.walk(folder, {"docs"})))
    for path in holders.union(*map(ancestors, holders)):
        if basename(path) in RENAMED_FOLDERS and within(path, folder) and layout.owner(path) in (folder, None):
            yield from _check_folder_name(repository, path, basename(path), "Rename the folder.")
    for link in repository.tree.refused:
        if within(link, folder):
            message = "this symbolic link leads out of the repository or nowhere. Commit the file in its place."
            yield _finding("link-not-followed", link, message)


def _check_folder_name(repository: Repository, where: Word | str, name: str, step: str) -> Findings:
    if name in RENAMED_FOLDERS and not repository.convention.keeps(name):
        yield _finding("arch-folder", where, f"this repository says {RENAMED_FOLDERS[name]}, not {name}. {step}")


def _check_target(repository: Repository, word: Word, *, by_arch: bool) -> Findings:
    table, convention = repository.socs, repository.convention
    if not word.known:
        return
    if by_arch:
        archs = {npu_arch_of(arch.text) for arch in convention.lists.get("SOC_TO_ARCH_VALUES", ())}
        if npu_arch_of(word.text) not in (archs or {soc.npu_arch for soc in table.socs}):
            step = "Correct it, or add its SoC to " + (
                "the build's table." if archs else "`extra_socs` in the settings."
            )
            yield _finding("unknown-arch", word, f"the npuArch {word.text} maps to no SoC. {step}")
    elif (soc := table.find(word.text)) is None:
        hint = _suggestion(word.text.lower(), [soc.name for soc in table.socs])
        message = f"unknown SoC {word.text!r}. {hint} A new SoC goes under `extra_socs` in the settings."
        finding = _finding("unknown-soc", word, " ".join(message.split()))
        # A SoC that is in the build's own table is not a typo.
        yield replace(finding, severity=Severity.WARNING) if convention.spells(word.text) else finding
    elif not convention.spells(word.text) and word.text != (usual := _usual_spelling(repository, soc)):
        yield _finding("soc-spelling", word, f"the build knows {word.text!r} as {usual!r}. Use that spelling.")


def _usual_spelling(repository: Repository, soc: Soc) -> str:
    return next((name for name in (soc.name, *soc.aliases) if repository.convention.spells(name)), soc.name)


def _check_pairing(repository: Repository, folder: str, module: Command) -> Findings:
    folders = values(module, "TILING_DIR")
    keyword = "NPU_ARCH" if values(module, "NPU_ARCH") else "COMPUTE_UNIT"
    # Either of the second pair may stand alone: the build then takes it from the folder's name or a default.
    both_types = values(module, "OPTYPE") and values(module, "ACLNNTYPE")
    for first, second in [(keyword, "TILING_DIR"), *([("OPTYPE", "ACLNNTYPE")] if both_types else [])]:
        one, other = values(module, first), values(module, second)
        if len(one) != len(other) and all(word.known for word in (*one, *other)):
            message = f"{first} and {second} are paired by position, but have {len(one)} and {len(other)} items."
            yield _finding("unpaired-lists", module, f"{message} Give each item its partner.")
    for word in folders:
        yield from _check_folder_name(repository, word, word.text, "Correct TILING_DIR, and rename the folder.")
        if word.known and not repository.tree.is_dir(posixpath.normpath(join(folder, f"op_host/{word.text}"))):
            message = f"TILING_DIR names op_host/{word.text}, which does not exist. Correct it if the tiling needs one."
            yield _finding("missing-tiling-dir", word, message)
    for keys in pairing_keys(module):
        for key, word in zip(keys, folders if len(folders) == len(keys) else (), strict=False):
            usual = [name for soc in _socs_of(repository, key) for name in repository.convention.arch_folders(soc)]
            if (
                usual
                and ARCH_FOLDER.fullmatch(word.text)
                and {word.text, RENAMED_FOLDERS.get(word.text)}.isdisjoint(usual)
            ):
                message = f"{key.text} takes its tiling from {word.text}, a folder of another generation."
                yield _finding("other-generation", word, f"{message} Its own is {usual[0]}: check the lists' order.")


def _socs_of(repository: Repository, key: Word) -> list[Soc]:
    return [soc for soc in repository.socs.socs if soc.is_called(key.text) or soc.npu_arch == npu_arch_of(key.text)]


def _check_registrations(repository: Repository, operator: Operator) -> Findings:
    entries = repository.registrations(operator)
    for entry in entries:
        word = Word(entry.target, entry.file, entry.line)
        if entry.readable:
            yield from _check_target(repository, word, by_arch=entry.by_arch)
        else:
            message = f"cannot tell which SoCs are registered ({entry.target}), so all count. Name them as literals."
            yield _finding("unreadable-registration", word, message)
    if operator.unread or not operator.definition:
        return
    # The build compares spellings, so here an alias is not the same SoC.
    spelled = {entry.target for entry in entries if not entry.by_arch}
    by_arch = {soc for entry in entries if entry.by_arch for soc in entry.socs(repository.socs)}

    def is_registered(key: Word) -> bool:
        socs = _socs_of(repository, key)
        by_name = any(soc.name in operator.socs for soc in socs) if npu_arch_of(key.text) else key.text in spelled
        return by_name or not key.known or not by_arch.isdisjoint(socs)

    for module in repository.declarations(operator.folder).modules:
        if entries and (keys := targets(module)) and not any(map(is_registered, keys)):
            listed, registered = (", ".join(names) for names in ([k.text for k in keys], [e.target for e in entries]))
            message = f"CMake lists {listed}, but the definition registers {registered}. Make them agree."
            yield _finding("no-shared-soc", keys[0], message)
    for path in repository.tree.folders(join(operator.folder, "op_host/config")):
        name = basename(path)
        if operator.shared_folder is None and not is_registered(Word(name, path, 1)):
            message = f"there is a config for {name}, which the definition does not register. Register it, or drop it."
            yield _finding("unregistered-config", path, message)


def _check_kernel_sources(repository: Repository, operator: Operator) -> Findings:
    for soc in map(repository.socs.require, operator.socs):
        source = kernel_entry(repository, operator, soc)
        if source and source.known and not repository.tree.is_file(source.text):
            message = f"the kernel source {basename(source.text)} does not exist. Correct the name, or add it."
            yield _finding("missing-kernel-source", source, message)


def check_tables(repository: Repository) -> Findings:
    """Compares the SoC table in CMake with its copies in the build's scripts."""
    convention, table = repository.convention, repository.socs
    in_cmake = {word.text.lower() for word in convention.soc_names}
    keys, archs = (convention.lists.get(name, []) for name in ("ASCEND_ALL_COMPUTE_UNIT", "SOC_TO_ARCH_VALUES"))
    if archs and len(keys) != len(archs):
        message = f"the table has {len(keys)} SoCs and {len(archs)} npuArchs. Give each SoC its npuArch, in order."
        yield _finding("unpaired-lists", archs[0], message)
        return
    for key, arch in zip(keys, archs, strict=False):
        if (soc := table.find(key.text)) and npu_arch_of(arch.text) != soc.npu_arch:
            message = f"{key.text} is dav_{soc.npu_arch}, not {arch.text}. Correct the table."
            yield _finding("soc-tables-disagree", arch, message)
    if not in_cmake:
        return
    for word in convention.script_soc_names:
        if word.text.lower() not in in_cmake and not any(_same_soc(repository, word.text, it) for it in in_cmake):
            message = f"the script accepts {word.text}, which CMake's table lacks. Add it there, or drop it here."
            yield _finding("soc-tables-disagree", word, message)
    base = repository.layout.base
    scripts = (file for folder in ("scripts", "cmake") for file in repository.tree.walk(join(base, folder)))
    for file in (join(base, "build.sh"), *(file for file in scripts if file.endswith((".py", ".sh")))):
        yield from _check_script(repository, file, in_cmake)


def _check_script(repository: Repository, file: str, in_cmake: set[str]) -> Findings:
    spelled: dict[str, Word] = {}
    for number, line in enumerate(repository.tree.text(file).splitlines(), 1):
        for name in re.findall(r"""["'\[]([a-z]+\d\w*)["'\]]""", line.partition("#")[0]):
            spelled.setdefault(name, Word(name, file, number))
    for name in spelled.keys() - in_cmake:
        for other in in_cmake - spelled.keys():
            if _same_soc(repository, name, other):
                message = f"the script says {name} where CMake's table says {other}. Use one spelling."
                yield _finding("soc-tables-disagree", spelled[name], message)


def _same_soc(repository: Repository, one: str, other: str) -> bool:
    return (soc := repository.socs.find(one)) is not None and soc.is_called(other)


def _suggestion(name: str, known: list[str]) -> str:
    return "".join(f"Did you mean {close}?" for close in get_close_matches(name, known, n=1))
