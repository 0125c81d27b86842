"""Cached builds: the model's own parts once for each machine, and an operator's parts once for each content."""

import fnmatch
import os
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files
from pathlib import Path

from ci_runner.cache.store import Store, digest
from ci_runner.domain.errors import CaseStopped
from ci_runner.domain.libraries import NO_LIBRARIES, Libraries
from ci_runner.repo.repository import Repository
from ci_runner.repo.vendor_build.includes import IncludeResolver
from ci_runner.settings import Settings
from ci_runner.toolchain.compiler import BundledClang, SystemClang, Toolchain, run_setup, run_tool
from ci_runner.toolchain.diagnostics import compile_failure, link_failure
from ci_runner.toolchain.gaps import ModelGaps
from ci_runner.toolchain.gnu_arrays import spell_out_zeroing
from ci_runner.toolchain.staging import Staged, Stager

MODEL = Path(str(files("ci_runner"))) / "kernels" / "cpu_model"
_SERVER = "frontends/server"
_STAND_INS = MODEL / "include/host/op_common/op_host"

_EVERY_BUILD = ("-std=gnu++17", "-fPIC", "-ffp-contract=off", "-fno-omit-frame-pointer", "-fno-strict-aliasing")
_MODEL_BUILD = (*_EVERY_BUILD, "-Wall", "-Wextra", "-Werror", "-ffunction-sections")
_OPERATOR_BUILD = (
    *("-gline-tables-only", "-gdwarf-4", "-fdebug-compilation-dir=.", "-w", "-ferror-limit=12"),
    # The vendor's compilers take these for warnings at most.
    "-Wno-missing-template-arg-list-after-template-kw",
    "-Wno-enum-constexpr-conversion",
    "-Wno-c++11-narrowing",
    "-Wno-reserved-user-defined-literal",
)
_STANDARD_HEADERS = b"algorithm array cmath cstring deque functional map memory optional set string vector"
_STANDARD = Staged({"standard.h": b"".join(b"#include <%s>\n" % name for name in _STANDARD_HEADERS.split())})
"""Parsing these would take half of the time that the model's own sources need."""


@dataclass(frozen=True)
class Dialect:
    """How one side of an operator is compiled. Paths are relative to the model's folder."""

    include_dirs: tuple[str, ...]
    prelude: str
    """The header that is precompiled, and included before every source, as an include would spell it."""
    flags: tuple[str, ...]
    build: str
    """Which of the toolkit's names the code sees: an npuArch, or `toolkit.HOST`."""


@cache
def _files_in(folder: str, pattern: str) -> dict[str, bytes]:
    """pathlib's search would take a tenth of a run in which nothing is built."""
    names = (
        f"{parent}/{name}"
        for parent, _, file_names in os.walk(MODEL / folder)
        for name in fnmatch.filter(file_names, pattern)
    )
    return {name.removeprefix(f"{MODEL}/"): Path(name).read_bytes() for name in sorted(names)}


def _sources(folders: Sequence[str]) -> dict[str, bytes]:
    return {name: text for folder in folders for name, text in _files_in(folder, "*.cpp").items()}


@cache
def _headers(folders: tuple[str, ...]) -> Staged:
    outermost = (folder for folder in folders if not folder.startswith(tuple(f"{other}/" for other in folders)))
    return Staged({name: text for folder in outermost for name, text in _files_in(folder, "*.h*").items()})


@cache
def _includes(text: bytes) -> tuple[str, ...]:
    return tuple(f"/{name.decode()}" for name in re.findall(rb'#\s*include\s*"(?:\.\.?/)*([^"]+)"', text))


@cache
def _ending_in(suffix: str, folders: tuple[str, ...]) -> dict[str, bytes]:
    return {name: text for name, text in _headers(folders).files.items() if name.endswith(suffix)}


def _included(text: bytes, folders: tuple[str, ...]) -> Staged:
    """The model's headers that a source of the model can reach, so that an edit rebuilds little."""
    reached: dict[str, bytes] = {}
    pending = [text]
    while pending:
        found = (item for suffix in _includes(pending.pop()) for item in _ending_in(suffix, folders).items())
        new = {name: content for name, content in found if name not in reached}
        reached |= new
        pending += new.values()
    return Staged(reached)


def include_resolver(repository: Repository, libraries: Sequence[Path]) -> IncludeResolver:
    return IncludeResolver(repository, libraries, {path.name for path in _STAND_INS.glob("*.h")})


class Builder:
    def __init__(self, repository: Repository, settings: Settings, declared: Libraries = NO_LIBRARIES) -> None:
        self.repository = repository
        self.libraries = (*settings.library, *declared.folders)
        self.resolver = include_resolver(repository, self.libraries)
        self.stager = Stager(repository.root, self.libraries, self.resolver)
        self.on_setup: Callable[[], None] = lambda: None
        """Called before each step of the one-time set-up that is still to do."""
        self._jobs, self._declared = settings.jobs, declared
        self._machine = Store(settings.toolchain_dir)
        self._store = Store(settings.cache_dir, *settings.shared_cache)
        self._toolchain: Toolchain = (
            SystemClang(settings.compiler) if settings.compiler else BundledClang(self._machine)
        )
        self._failures: dict[str, CaseStopped] = {}

    def precompile(self, dialect: Dialect) -> list[str]:
        """Gives the command that compiles an operator's source in this dialect."""
        # A precompiled header refers to its sources by path, so they need a place where they never change.
        headers = _headers(dialect.include_dirs)
        snapshot = self._set_up(digest("headers", headers.digest), headers.write)
        command = [*self._toolchain.compiler, *_EVERY_BUILD, *_OPERATOR_BUILD, *dialect.flags]
        command += [f"-I{snapshot / folder}" for folder in dialect.include_dirs]
        prelude = next(
            name for folder in dialect.include_dirs if (name := f"{folder}/{dialect.prelude}") in headers.files
        )
        return self._with_prelude(command, snapshot / prelude)

    def _with_prelude(self, command: Sequence[str], header: Path) -> list[str]:
        def build(folder: Path) -> None:
            options = ("-Xclang", "-fno-pch-timestamp", "-fpch-instantiate-templates", "-xc++-header")
            run_setup([*command, *options, header, "-o", "prelude.pch"], folder)

        entry = self._set_up(digest("prelude", self._toolchain.identity, str(header), *command), build)
        return [*command, "-include-pch", str(entry / "prelude.pch"), "-Xclang", "-fno-validate-pch"]

    def runtime(
        self, source_dirs: Sequence[str], include_dirs: Sequence[str], flags: Sequence[str]
    ) -> tuple[Path, ...]:
        """Compiles the model's own sources in these folders."""
        folders, flags = (*source_dirs, *include_dirs, _SERVER), (*_MODEL_BUILD, *flags)
        _headers(folders)  # Once, and not by each thread.

        def build(source: Path, folder: Path) -> None:
            snapshot = self._set_up(digest("headers", _STANDARD.digest), _STANDARD.write)
            command = self._with_prelude([*self._toolchain.compiler, *flags], snapshot / "standard.h")
            run_setup([*command, *(f"-I{MODEL / name}" for name in folders), "-c", source, "-o", "out.o"], folder)

        def one(name: str, text: bytes) -> Path:
            key = digest("runtime", self._toolchain.identity, *flags, text, _included(text, folders).digest)
            return self._set_up(key, partial(build, MODEL / name)) / "out.o"

        with ThreadPoolExecutor(self._jobs) as pool:
            sources = _sources(source_dirs)
            return tuple(pool.map(one, sources, sources.values()))

    def linked_runtime(self, source_dirs: Sequence[str], include_dirs: Sequence[str], flags: Sequence[str]) -> Path:
        """The runtime as an executable. Its key covers the whole folders, so a cache hit needs no object file."""

        def build(folder: Path) -> None:
            run_setup(self._toolchain.link_program(self.runtime(source_dirs, include_dirs, flags), "out"), folder)

        read = (Staged(_sources(source_dirs)), _headers((*source_dirs, *include_dirs, _SERVER)))
        key = digest("linked", self._toolchain.identity, *_MODEL_BUILD, *flags, *(part.digest for part in read))
        return self._set_up(key, build) / "out"

    def compile(self, dialect: Dialect, staged: Staged, main: str) -> Path:
        """Compiles `main`, a name in `staged`. Raises `CaseStopped`, as `check` and `extract` do."""
        return self._translate(dialect, staged, main, ("-c", "-o", "../out.o")) / "out.o"

    def check(self, dialect: Dialect, staged: Staged, main: str) -> None:
        """Finds the errors of `compile`, those in templates included, and makes no code."""
        self._translate(dialect, staged, main, ("-fsyntax-only",))

    def extract(self, dialect: Dialect, staged: Staged, main: str, wanted: re.Pattern[bytes]) -> str:
        """Each match in the preprocessed text, on a line of its own."""
        folder = self._translate(dialect, staged, main, ("-E", "-P", "-o", "../out.txt"), wanted)
        return (folder / "out.txt").read_text(errors="replace")

    def _translate(
        self, dialect: Dialect, staged: Staged, main: str, action: Sequence[str], kept: re.Pattern[bytes] | None = None
    ) -> Path:
        flags = (
            *_EVERY_BUILD,
            *_OPERATOR_BUILD,
            *dialect.flags,
            dialect.prelude,
            *action,
            kept.pattern if kept else "",
        )
        model = _headers(dialect.include_dirs).digest

        def build(folder: Path) -> None:
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                staged.write(Path(scratch))
                command = [*self.precompile(dialect), "-iquote.", "-xc++", f"./{main}", *action]
                done = run_tool(command, Path(scratch))
                while not done.ok and spell_out_zeroing(Path(scratch), done.output):
                    done = run_tool(command, Path(scratch))
            if not done.ok:
                raise compile_failure(done, ModelGaps(dialect.build, staged, self.repository, self._declared))
            if kept:
                text = folder / "out.txt"
                text.write_bytes(b"".join(match[0] + b"\n" for match in kept.finditer(text.read_bytes())))

        return self._build(digest("object", self._toolchain.identity, model, staged.digest, main, *flags), build)

    def link(self, objects: Sequence[Path], *, module: bool = False, addresses: Mapping[str, int] = {}) -> Path:
        """Links an operator's executable, or a module for the runtime to load. Raises `CaseStopped`.

        `addresses` places symbols that no object defines.
        """
        script = "".join(f'"{symbol}" = {address};\n' for symbol, address in addresses.items())
        command = self._toolchain.link_module if module else self._toolchain.link_program

        def build(folder: Path) -> None:
            (folder / "symbols.ld").write_text(script)
            done = run_tool(command([*objects, Path("symbols.ld")], "out"), folder)
            if not done.ok:
                raise link_failure(done)

        key = digest("module" if module else "program", self._toolchain.identity, script, *map(_identity, objects))
        return self._build(key, build) / "out"

    def derive(self, built: Sequence[Path], recipe: str, make: Callable[[Path], None]) -> Path:
        """A cached folder, whose content follows from built files and a recipe alone."""
        return self._build(digest("derived", recipe, *map(_identity, built)), make)

    def _set_up(self, key: str, build: Callable[[Path], object]) -> Path:
        def announced(folder: Path) -> None:
            self.on_setup()
            build(folder)

        return self._machine.get(key, announced)

    def _build(self, key: str, build: Callable[[Path], None]) -> Path:
        """A failure is remembered by this process, so that it is not repeated for each case, and is never stored."""
        if key in self._failures:
            raise self._failures[key].with_traceback(None)
        try:
            return self._store.get(key, build)
        except CaseStopped as failure:
            self._failures[key] = failure
            raise


def _identity(built: Path) -> str:
    """The key of the cache entry that holds a file."""
    return built.parent.name
