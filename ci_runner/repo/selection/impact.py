"""Follows one changed file to the operators that it affects."""

from collections.abc import Iterator
from dataclasses import dataclass

from ci_runner import SETTINGS_FILE
from ci_runner.domain.operator import Operator
from ci_runner.repo import roles
from ci_runner.repo.change import Change
from ci_runner.repo.layout import TEST_FOLDERS
from ci_runner.repo.parsers import cpp
from ci_runner.repo.parsers.cmake import is_cmake
from ci_runner.repo.selection.users import Users
from ci_runner.repo.tree import ancestors, basename, join, parent, within
from ci_runner.repo.vendor_build.kernel_table import KERNEL_TABLE, changed_types
from ci_runner.repo.vendor_build.libraries import named_in_settings


@dataclass(frozen=True)
class Hit:
    operator: Operator
    reason: str
    read_by_cpu: bool
    own: bool = False
    """The changed file belongs to this operator."""


class Impact:
    def __init__(self, change: Change, users: Users) -> None:
        self._change = change
        self._now = change.now
        self._layout = change.now.layout
        self._users = users

    def of(self, path: str) -> list[Hit]:
        """The hits of one changed file, the most direct first."""
        if self._change.files[path].is_submodule:
            return self._of_submodule(path)
        if not self._change.alters_meaning(path):
            return []
        if path == SETTINGS_FILE:
            return self._of_declarations() + self._of_libraries()
        if path == join(self._layout.base, KERNEL_TABLE):
            if (types := changed_types(self._change.earlier.tree.text(path), self._now.tree.text(path))) is None:
                return self._all_within("", f"{path} (every kernel's options)", read_by_cpu=True)
            return [Hit(op, f"{path} (its row)", True) for op in self._now.operators if op.op_type in types]
        hits = self._through_users(dict.fromkeys((path, *self._now.tree.walk(path)), path), path)
        return hits if roles.is_inert(path) else hits + self._by_place(path, hits)

    def _of_declarations(self) -> list[Hit]:
        before = {path: operator.bare for path, operator in self._change.earlier.bare.items()}
        changed = (operator for path, operator in self._now.bare.items() if operator.bare != before.get(path))
        return [Hit(operator, f"{SETTINGS_FILE} (its declaration)", True, True) for operator in changed]

    def _of_libraries(self) -> list[Hit]:
        """An unchanged library counts too: it may include a removed library's headers, or hide a new library's."""
        before, now = named_in_settings(self._change.earlier.tree), named_in_settings(self._now.tree)
        if before == now:
            return []
        files = (file for library in dict.fromkeys((*before, *now)) for file in self._users.of_library(library))
        return self._through_users(
            {file: f"{SETTINGS_FILE} (its libraries) -> {file}" for file in files}, SETTINGS_FILE
        )

    def _of_bare_kernels(self, file: str, chain: str, changed: str) -> Iterator[Hit]:
        for operator in self._now.bare.values():
            is_test = within(file, join(operator.folder, "tests")) and not roles.is_inert(file)
            if is_test or (operator.bare and file == operator.bare.source):
                read = not is_test or self._is_read(file, operator.folder)
                yield Hit(operator, chain, read, file == changed or within(changed, operator.folder))

    def _of_submodule(self, path: str) -> list[Hit]:
        files = [file for file in self._now.tree.walk(path, TEST_FOLDERS) if file.endswith(cpp.SOURCE_SUFFIXES)]
        if files:
            return self._through_users({file: f"{path} (submodule) -> {file}" for file in files}, path)
        if self._layout.from_base(path) is None:
            return []
        return self._all_within("", f"{path} (a submodule that is not checked out)", read_by_cpu=True)

    def _through_users(self, starts: dict[str, str], changed: str) -> list[Hit]:
        """Walks from each file to its users, and then from the folders reached to the folders that depend on them."""
        chains = {file: chain for file, chain in starts.items() if not roles.is_inert(file) or file == changed}
        hits: list[Hit] = []
        declared: dict[tuple[str, bool], str] = {}
        pending = list(chains)
        for file in pending:
            hits += self._of_bare_kernels(file, chains[file], changed)
            owner = self._owner(file)
            home = owner if owner is not None else self._shared_folder(file)
            if home is not None and not roles.is_inert(file):
                read = self._is_read(file, home)
                own = self._owner(changed) == owner
                hits += [Hit(op, chains[file], read, own and self._owns(op, changed)) for op in self._served(file)]
                if roles.is_shipped(file, home) and (owner is not None or not file.endswith(cpp.HEADER_SUFFIXES)):
                    declared.setdefault((home, read), chains[file])
            for user in (*self._users.of(file), *self._users.callers(file)):
                if user not in chains:
                    chains[user] = f"{chains[file]} -> {user}"
                    pending.append(user)
        return hits + list(self._through_dependents(declared))

    def _through_dependents(self, chains: dict[tuple[str, bool], str]) -> Iterator[Hit]:
        pending = list(chains)
        for folder, read in pending:
            for dependent in self._users.dependents(folder):
                if (dependent, read) not in chains:
                    chain = chains[dependent, read] = f"{chains[folder, read]} -> {dependent} (depends on {folder})"
                    pending.append((dependent, read))
                    if self._layout.is_operator(dependent) and dependent not in self._layout.commons:
                        yield from (Hit(operator, chain, read) for operator in self._now.operators_in(dependent))

    def _by_place(self, path: str, hits: list[Hit]) -> list[Hit]:
        """The operators that a file selects by its location alone, even if no other file names it."""
        if (owner := self._owner(path)) is not None:
            if hits or self._layout.owner(path) != owner:
                return []
            return [Hit(op, path, self._is_read(path, owner), True) for op in self._now.operators_in(owner)]
        # The cpu back end links a shared source with the includers of its header.
        # If no includer is known, any operator may be affected.
        read = roles.is_host_unit(path) and not hits and self._layout.from_base(path) is not None
        if roles.concerns_everything(self._layout, path):
            is_linked = read and within(path, join(self._layout.base, "common/src"))
            return self._all_within("", f"{path} (part of every operator's build)", read_by_cpu=is_linked)
        if read and (shared := self._shared_folder(path)) is not None:
            return self._all_within(parent(shared), f"{path} (shared by {parent(shared)})", read_by_cpu=True)
        if self._change.files[path].is_link and not hits and not self._now.tree.is_file(path):
            return self._all_within("", f"{path} (a link through which anything may be included)", read_by_cpu=True)
        if is_cmake(path) and self._layout.from_base(path) is not None:
            return self._all_within(parent(path), f"{path} (builds all of {parent(path)})", read_by_cpu=False)
        return []

    def _all_within(self, folder: str, reason: str, *, read_by_cpu: bool) -> list[Hit]:
        folders = (other for other in self._layout.folders if within(other, folder))
        return [Hit(operator, reason, read_by_cpu) for other in folders for operator in self._now.operators_in(other)]

    def _is_read(self, file: str, home: str) -> bool:
        return roles.is_read_by_cpu(file, home) or roles.declares_tests(file, self._now.tree, self._change.earlier.tree)

    def _owner(self, path: str) -> str | None:
        if path in self._change.files and not self._now.tree.is_file(path):
            earlier = self._change.earlier.layout.owner(path)
            return self._layout.owner(path) if earlier is None else earlier
        return self._layout.owner(path)

    def _shared_folder(self, path: str) -> str | None:
        """The `<category>/common` that holds a file."""
        top = join(self._layout.base, "common")
        return next((it for it in reversed([*ancestors(path)]) if basename(it) == "common" and it != top), None)

    def _served(self, file: str) -> tuple[Operator, ...]:
        """The operators that a file belongs to. Where several share a folder, its name or its includers decide."""
        owner = self._layout.owner(f"{file}/-" if self._now.tree.is_dir(file) else file)
        if owner is None:
            return ()
        operators = self._now.operators_in(owner)
        if len(operators) > 1 and (named := self._now.named_after(file, owner)):
            return (named,)
        return () if len(operators) > 1 and file.endswith(cpp.HEADER_SUFFIXES) else operators

    def _owns(self, operator: Operator, file: str) -> bool:
        return operator.shared_folder is None or self._now.named_after(file, operator.folder) in (operator, None)
