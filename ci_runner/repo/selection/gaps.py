"""The parts of a change that no case can test: sources that nothing builds, and files that are not read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from ci_runner import SETTINGS_FILE
from ci_runner.domain.bare import BareKernel
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.repo import roles
from ci_runner.repo.change import Change
from ci_runner.repo.parsers import cpp
from ci_runner.repo.parsers.cmake import is_cmake
from ci_runner.repo.parsers.device_part import device_part
from ci_runner.repo.parsers.lexer import Source
from ci_runner.repo.registration import operator_types
from ci_runner.repo.repository import Repository
from ci_runner.repo.selection.cmake_changes import is_followed
from ci_runner.repo.selection.impact import Hit
from ci_runner.repo.selection.users import Users
from ci_runner.repo.tree import TOOL_MARKS, ancestors, basename, join, within
from ci_runner.repo.vendor_build.entries import kernel_entries
from ci_runner.repo.vendor_build.kernel_table import KERNEL_TABLE
from ci_runner.repo.vendor_build.search import is_kernel
from ci_runner.repo.vendor_build.sources import operator_sources

_OPERATOR_CODE = re.compile(rb"\bOP_ADD\b|\b__global__\b|\bIMPL_OP_OPTILING\b")


@dataclass(frozen=True)
class Dismantled:
    """An operator that could be built at the base commit. The change takes a part of it away, and leaves the rest."""

    path: str
    cause: str


class Gaps:
    def __init__(self, change: Change, users: Users, *, on_cpu: bool) -> None:
        self._change, self._now, self._users, self._on_cpu = change, change.now, users, on_cpu
        self._compiled = cache(self._find_compiled)

    def is_orphan(self, path: str, hits: Sequence[Hit]) -> bool:
        """Whether this is a changed kernel source that no build includes."""
        layout = self._now.layout
        if not self._now.tree.is_file(path) or self._change.files[path].is_ignored or is_cmake(path):
            return False
        if not roles.is_product(layout, path) or not self._change.alters_meaning(path):
            return False
        runnable = [hit.operator for hit in hits if hit.operator.can_run]
        # An operator with no kernel that the back end could build is untested as a whole.
        if runnable and not any(self._socs(it) and not layout.is_program(it.folder) for it in runnable):
            return False
        files = self._with_includers(path)
        if any(self._is_compiled(file) or (runnable and self._is_linked(file)) for file in files):
            return False
        if runnable and not is_kernel(path) and layout.owner(path) is not None:
            files = [path]
        return any(roles.is_kernel_source(layout, file) for file in files) or (
            not runnable and roles.is_kernel_source(self._change.earlier.layout, path)
        )

    def is_unread(self, path: str, hits: Sequence[Hit]) -> bool:
        """Whether the vendor's build reads this changed file, and the back end does not follow the change to it."""
        layout, file = self._now.layout, self._change.files[path]
        if file.is_submodule or path == ".gitmodules":
            return not hits
        if path.endswith(cpp.SOURCE_SUFFIXES) and hits and all(hit.operator.bare for hit in hits):
            kernels = [hit.operator.bare for hit in hits if hit.operator.bare]
            host = _host_code(self._now, path, kernels)
            if host and host != _host_code(self._change.earlier, path, kernels):
                return True
        side = self._now if self._now.tree.is_file(path) else self._change.earlier
        is_input = is_cmake(path) or roles.is_build_input(side.layout, path)
        if path == SETTINGS_FILE or not is_input or roles.is_inert(path) or not self._change.alters_meaning(path):
            return False
        owner = layout.owner(path)
        if (was := self._change.earlier.layout.owner(path)) is not None and not layout.is_operator(was):
            return False  # The file is removed together with its operator.
        if not self._on_cpu:
            return not hits
        if is_cmake(path):
            return owner is None or not is_followed(self._change.earlier, self._now, owner, path)
        if not any(hit.read_by_cpu for hit in hits):
            return bool(hits) or self._now.tree.is_file(path) or path.endswith(cpp.UNIT_SUFFIXES)
        if owner is None or path == join(layout.base, KERNEL_TABLE):
            # Shared host code selects every operator that may call it, but is compiled only for one that does.
            declared = (self._users.dependents(folder) for folder in ancestors(path) if basename(folder) == "common")
            is_shared = roles.is_host_unit(path) and self._now.tree.is_file(path) and not self._is_compiled(path)
            return is_shared and not (self._users.of(path) or self._users.callers(path) or any(declared))
        if not path.endswith(cpp.SOURCE_SUFFIXES):
            return not self._users.of(path)
        return self._now.tree.is_file(path) and not any(
            self._is_compiled(it) or self._users.callers(it) for it in self._with_includers(path)
        )

    def dismantled(self) -> Iterator[Dismantled]:
        earlier = self._change.earlier
        changed = (path for path in self._change.files if not roles.is_inert(path))
        folders = {owner for path in changed if (owner := earlier.layout.owner(path)) is not None}
        # These files make the scan skip whole folders.
        if any(basename(path) in (".gitmodules", *TOOL_MARKS) for path in self._change.files):
            folders = {it for it in earlier.layout.folders if it in folders or it not in self._now.layout.folders}
        for folder in sorted(folders):
            for before in earlier.operators_in(folder):
                if before.definition and before.can_run and (cause := self._lost_part(before)):
                    yield Dismantled(before.path, cause)
        yield from self._undeclared()

    def _undeclared(self) -> Iterator[Dismantled]:
        """Bare kernels that lose their declaration. A new declaration of the same file is a rename."""
        if SETTINGS_FILE not in self._change.files:
            return
        before, now = self._change.earlier.bare, self._now.bare
        renamed = {it.bare.source for path, it in now.items() if it.bare and path not in before}
        for kernel in (it.bare for path, it in before.items() if it.bare and path not in now):
            files = _with_headers(self._now, kernel.source)
            if kernel.source not in renamed and any(source.find(kernel.function) for source in files.values()):
                yield Dismantled(kernel.path, f"is no longer declared in the settings, but is still in {kernel.source}")

    def _lost_part(self, before: Operator) -> str | None:
        now, earlier, folder = self._now, self._change.earlier, before.folder
        remaining = now.operators_in(folder) if now.layout.owner(join(folder, "-")) == folder else ()
        defined = [operator for operator in remaining if operator.definition]
        same = (it for it in defined if it.op_type == before.op_type or it.definition == before.definition)
        after = next(same, defined[0] if defined and before.shared_folder is None else None)
        if after is None:
            left = next(self._code_left(before), None) or self._moved_out_of_sight(before)
            return left and f"is no longer found as an operator with OP_ADD in op_host/, but {left} is still there"
        if _has_kernel(earlier, folder) and not _has_kernel(now, folder):
            return "has no kernel in op_kernel/ any more, but is still defined"
        if earlier.declarations(folder).modules and not any(
            "source" in command.name for command in now.declarations(folder).commands
        ):
            return "is still defined, but its CMake files no longer add its sources to the build"
        return None

    def _moved_out_of_sight(self, before: Operator) -> str | None:
        """The definition's new path, if that lies where operators are not looked for."""
        now, name = self._now, basename(before.definition or "")
        added = (path for path, file in self._change.files.items() if not file.earlier_blob and basename(path) == name)
        moved = [path for path in added if before.op_type in operator_types(cpp.live_code(now.tree.text(path)))]
        owners = (owner for path in moved if (owner := now.layout.owner(path)) is not None)
        is_found = any(operator.definition in moved for owner in owners for operator in now.operators_in(owner))
        return moved[0] if moved and not is_found else None

    def _code_left(self, before: Operator) -> Iterator[str]:
        tree, earlier = self._now.tree, self._change.earlier
        for file in sorted(tree.walk(before.folder, roles.NOT_SHIPPED)):
            is_own = before.shared_folder is None or earlier.named_after(file, before.folder) == before
            owner = self._now.layout.owner(file)
            is_nested = owner is not None and owner != before.folder and within(owner, before.folder)
            is_source = file.endswith(cpp.UNIT_SUFFIXES) and "_aicpu" not in file
            if is_own and is_source and not is_nested and _OPERATOR_CODE.search(tree.read(file)):
                yield file

    def _with_includers(self, path: str) -> list[str]:
        files, seen = [path], {path}
        for file in files:
            if self._is_compiled(file):
                break
            new = [user for user in self._users.of(file) if user not in seen]
            files += new
            seen.update(new)
        return files

    def _is_compiled(self, file: str) -> bool:
        if any(operator.bare and operator.bare.source == file for operator in self._now.bare.values()):
            return True
        return (owner := self._now.layout.owner(file)) is not None and file in self._compiled(owner)

    def _is_linked(self, file: str) -> bool:
        """Shared host code is compiled for the operators that call it."""
        owner = self._now.layout.owner(file)
        is_shared = owner is None or not any(operator.can_run for operator in self._now.operators_in(owner))
        return is_shared and roles.is_host_unit(file) and not roles.is_kernel_source(self._now.layout, file)

    def _find_compiled(self, folder: str) -> set[str]:
        """The files of a folder that the back end may hand to the compiler."""
        found: set[str] = set()
        for operator in self._now.operators_in(folder):
            for soc in self._socs(operator):
                host = operator_sources(self._now, operator, soc).host
                found.update(file.relative_to(self._now.root).as_posix() for file in host)
                found.update(kernel_entries(self._now, operator, soc))
        return found

    def _socs(self, operator: Operator) -> list[Soc]:
        usable = (soc for soc in self._now.socs.socs if soc.is_modelled or not self._on_cpu)
        return [soc for soc in usable if operator.may_register(soc.name)]


def _has_kernel(repository: Repository, folder: str) -> bool:
    files = repository.tree.walk(join(folder, "op_kernel"))
    return any(file.endswith((*cpp.UNIT_SUFFIXES, ".py")) for file in files)


def _with_headers(repository: Repository, main: str) -> dict[str, Source]:
    files = [main]
    for file in files:
        found = (repository.search.find(file, name) for name in cpp.included_names(repository.tree.read(file)))
        files += [header for header in dict.fromkeys(found) if header and header not in files]
    return {file: Source(repository.tree.read(file)) for file in files}


def _host_code(repository: Repository, path: str, kernels: Sequence[BareKernel]) -> list[str]:
    """The tokens of a file that the build of every one of these bare kernels cuts out."""
    cuts = []
    for kernel in kernels:
        if path in (files := _with_headers(repository, kernel.source)):
            cuts.append(set(device_part(files, kernel.source, kernel.launch_code)[0][path]))
    return [token.text for token in sorted(set.intersection(*cuts), key=lambda token: token.start)] if cuts else []
