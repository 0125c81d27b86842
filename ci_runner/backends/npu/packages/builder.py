"""Building the selected operators with the repository's own build, in as few packages as their faults allow."""

import os
import platform
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ci_runner.backends.npu.machine.toolkit import ACL_CALLS
from ci_runner.backends.npu.machine.tools import BUILD_SECONDS, after, ending, follow
from ci_runner.backends.npu.packages import third_party
from ci_runner.backends.npu.packages.checkout import content_of, copy_checkout, make_writable
from ci_runner.backends.npu.packages.compile_errors import CompileErrors
from ci_runner.backends.npu.packages.package import TILING_LIBRARY, Package
from ci_runner.backends.npu.packages.projects import Project, project_of
from ci_runner.backends.npu.packages.releases import needs_of
from ci_runner.backends.npu.shared_state import SharedState
from ci_runner.cache.store import Store, digest
from ci_runner.domain.errors import CaseFault, CaseStopped, OperatorFault, ToolFault
from ci_runner.domain.findings import Finding
from ci_runner.domain.operator import Operator
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import basename, join

_FINDINGS_SHOWN = 5


@dataclass(frozen=True)
class _Build:
    """An installed package's `vendors/NAME`, or why there is none."""

    vendor: Path | None = None
    reason: str = ""
    findings: tuple[Finding, ...] = ()
    log: str = ""
    unexplained: bool = False
    """The vendor's tools failed and named no line."""


Builds = dict[str, _Build]
"""By the operator's path."""


class Packages:
    def __init__(
        self, repository: Repository, shared: SharedState, selected: Sequence[str], libraries: Sequence[Path]
    ) -> None:
        self._repository, self._shared, self._selected = repository, shared, selected
        self._libraries = tuple(dict.fromkeys((*shared.settings.library, *libraries)))
        self._store = Store(shared.settings.cache_dir, *shared.settings.shared_cache)

    def of(self, operator: Operator) -> Package:
        """Builds it together with the other selected operators of its project. Raises `CaseStopped`.

        Raises `MachineError` if the project requires another toolkit.
        """
        project = project_of(self._repository, operator)
        if project is None:
            raise CaseFault(
                "nothing builds it for a device: no folder above it has a build.sh, and its CMakeLists.txt makes no "
                "package. --backend cpu needs neither"
            )
        needs = needs_of(self._repository.tree, project.folder)
        if note := needs.check(self._shared.toolkit.version, self._shared.machine.soc):
            self._shared.note(note)
        key = ("packages", str(self._repository.root), repr(project))
        builds = self._shared.once(key, Builds, lambda: self._build_project(project))
        if operator.path not in builds:  # An earlier plan built the package for other operators.
            builds = self._shared.once((*key, *self._selected), Builds, lambda: self._build_project(project))
        build = builds[operator.path]
        if build.vendor is None:
            # Only another operator's package shows that the machine can build one.
            is_machines = build.unexplained and not any(it.vendor for it in builds.values())
            fault = OperatorFault if build.findings else ToolFault if is_machines else CaseFault
            raise fault(build.reason, build.findings[:_FINDINGS_SHOWN], build.log)
        return Package(build.vendor, self._shared.machine.soc)

    @cached_property
    def _content(self) -> str:
        names = set(map(basename, self._repository.layout.submodules))
        libraries = (library for library in self._libraries if library.name in names)
        return digest(*map(content_of, (self._repository.root, *libraries)))

    def _build_project(self, project: Project) -> Builds:
        selected = map(self._repository.find, self._selected)
        operators = [it for it in selected if it.op_type and project_of(self._repository, it) == project]
        if not project.selective:
            return self._without_culprits(project, self._repository.operators_in(project.folder))
        return self._isolated(project, operators, self._build(project, operators))

    def _isolated(self, project: Project, operators: Sequence[Operator], build: _Build) -> Builds:
        """Splits a failed build until each failure is one operator's own."""
        if build.vendor or len(operators) == 1:
            return {operator.path: build for operator in operators}
        suspects = [operator for operator in operators if self._findings_in(operator, build)]
        others, middle = [operator for operator in operators if operator not in suspects], len(operators) // 2
        parts = [*([it] for it in suspects), others] if suspects else [operators[:middle], operators[middle:]]
        tried = [(part, self._build(project, part)) for part in parts if part]
        if not build.findings and all(again.reason == build.reason for _, again in tried):
            return {operator.path: build for operator in operators}  # No choice of operators would mend it.
        return {path: it for part, again in tried for path, it in self._isolated(project, part, again).items()}

    def _without_culprits(self, project: Project, operators: Sequence[Operator]) -> Builds:
        """A project that builds all its operators leaves one out when its host sources are gone."""
        builds: Builds = {}
        while operators:
            build = self._build(project, operators)
            blamed = {operator: found for operator in operators if (found := self._findings_in(operator, build))}
            if not blamed:
                return builds | {operator.path: build for operator in operators}
            for operator, findings in blamed.items():
                builds[operator.path] = replace(build, reason=_compile_reason(findings), findings=findings)
            operators = [operator for operator in operators if operator not in blamed]
        return builds

    def _findings_in(self, operator: Operator, build: _Build) -> tuple[Finding, ...]:
        return tuple(finding for finding in build.findings if finding.file and self._owns(operator, finding.file))

    def _owns(self, operator: Operator, file: str) -> bool:
        if self._repository.layout.owner(file) != operator.folder:
            return False
        return operator.shared_folder is None or self._repository.named_after(file, operator.folder) == operator

    def _build(self, project: Project, operators: Sequence[Operator]) -> _Build:
        toolkit, paths = self._shared.toolkit, sorted(operator.path for operator in operators)
        # A toolkit that states no version could change unnoticed, so what it builds serves this run alone.
        version = str(time.time()) if toolkit.version == "unknown" else toolkit.version
        machine = (str(toolkit.home), version, platform.machine(), self._shared.machine.soc.name)
        key = digest("package", self._content, repr(project), *machine, *paths)
        try:
            entry = self._store.get(key, lambda folder: self._fill(folder, project, operators))
        except CaseStopped as stop:
            return _Build(None, stop.reason, stop.findings, stop.log, isinstance(stop, ToolFault))
        return _Build(_vendor_in(entry))

    def _fill(self, entry: Path, project: Project, operators: Sequence[Operator]) -> None:
        shared, copy = self._shared, entry.resolve() / "sources"
        soc, folder = shared.machine.soc, copy / project.folder
        subject = operators[0].path if len(operators) == 1 else f"{len(operators)} operators"
        shared.announce(f"building {subject} for {soc.name} with CANN {shared.toolkit.version}")
        errors = CompileErrors(self._repository, copy, project.folder, operators)

        # The copy has no .git, and the build's own git commands must not find one above the cache.
        env = {**shared.toolkit.env, "GIT_CEILING_DIRECTORIES": str(copy.parent)}

        def run(what: str, *argv: str | Path) -> str:
            done = follow(argv, cwd=folder, env=env, give_up=after(BUILD_SECONDS), on_line=errors.read)
            log = f"$ {' '.join(map(str, argv))}\n{done.output}".replace(f"{copy}/", "")
            if not done.ok and errors.findings:
                raise OperatorFault(_compile_reason(errors.findings), errors.findings, log)
            if not done.ok:
                raise ToolFault(f"{what} {ending(replace(done, output=''))}, and named no line. See its log", log=log)
            return log

        try:
            self._copy_sources(copy, project, operators)
            if shared.settings.third_party:
                env |= third_party.downloader(shared.settings.third_party, copy, project.folder)
            commands = project.commands(operators, soc, shared.toolkit, shared.settings.jobs)
            log = "".join(run("the package build", *command) for command in commands)
            installers = sorted((folder / "build_out").glob("*.run"))
            # A script that pipes its output exits with 0 after a failure (ops-transformer:build.sh).
            if not installers and errors.findings:
                raise OperatorFault(_compile_reason(errors.findings), errors.findings, log)
            if len(installers) != 1:
                raise ToolFault(
                    f"the package build left {len(installers)} .run files in build_out, and not one", log=log
                )
            run("the package's installer", "bash", installers[0], "--quiet", f"--install-path={copy.parent}")
            make_writable(entry)
            if library := _tiling_library(_vendor_in(entry)):
                # TTK passes over a library that does not load, and the toolkit's own tiling then runs.
                run("loading the package's tiling library", *ACL_CALLS, "load", library)
        finally:
            make_writable(entry)
            shutil.rmtree(copy, ignore_errors=True)

    def _copy_sources(self, copy: Path, project: Project, operators: Sequence[Operator]) -> None:
        shared = self._shared
        copy_checkout(self._repository.root, copy)
        project.configure(copy, shared.machine.soc, shared.toolkit)
        third_party.fill_submodules(copy, self._repository.layout.submodules, self._libraries)
        third_party.restore_history(self._repository.root, copy, project.folder)
        if not project.selective:
            left_out = set(self._repository.operators_in(project.folder)).difference(operators)
            for file in self._repository.tree.walk(join(project.folder, "op_host")):
                if any(self._owns(it, file) for it in left_out) and (copy / file).resolve().is_relative_to(copy):
                    (copy / file).unlink()


def _compile_reason(findings: Sequence[Finding]) -> str:
    return f"does not compile: {findings[0].message}"


def _vendor_in(entry: Path) -> Path:
    vendors = [folder for folder in entry.glob("vendors/*") if folder.is_dir()]
    if len(vendors) != 1:
        raise CaseFault(f"the package's installer made {len(vendors)} folders in vendors/, and not one")
    return vendors[0]


def _tiling_library(vendor: Path) -> Path | None:
    """TTK looks under one name only (ttk:core_modules/operator/registries.py), which a package may lack."""
    link = vendor / TILING_LIBRARY
    real = link.parent / f"lib/linux/{platform.machine()}/libcust_opmaster_rt2.0.so"
    if real.is_file() and (link.is_symlink() or not link.exists()):
        link.unlink(missing_ok=True)  # An absolute link would not survive the move into the cache.
        link.symlink_to(os.path.relpath(real, link.parent))
    return link.absolute() if link.is_file() else None
