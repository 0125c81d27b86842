"""The C++ compiler and linker: the clang that `ziglang` bundles, or a system clang."""

import json
import platform
import re
import shutil
import tempfile
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from ci_runner.cache.store import Store, digest
from ci_runner.domain.errors import MachineError, UsageError
from ci_runner.process import child
from ci_runner.process.shortage import shortage, shows_shortage

BUILD_SECONDS = 900
BUILD_MEMORY_BYTES = 8 << 30

_GLIBC_MINOR = 28
_FULL_DISK_BYTES = 1 << 20
_C_FUNCTION = re.compile(
    rb"(?<=[\0.])(mem(cpy|move|set|cmp)|bcmp|(exp2?|log(2|10)?|sin|cos|tan|sincos|fmod|fma)f?)(?=\0)"
)
"""Zig's builtins have slow copies of these functions. Unless renamed, the copies hide the C library's versions."""
_LIBRARY_MACROS = (
    f"-D__GLIBC_MINOR__={_GLIBC_MINOR}",
    "-D_LIBCPP_DISABLE_VISIBILITY_ANNOTATIONS",
    "-D_LIBCXXABI_DISABLE_VISIBILITY_ANNOTATIONS",
    "-D_LIBCPP_HAS_NO_VENDOR_AVAILABILITY_ANNOTATIONS",
    "-D_LIBCPP_PSTL_BACKEND_SERIAL",
    "-D_LIBCPP_ABI_VERSION=1",
    "-D_LIBCPP_ABI_NAMESPACE=__1",
    "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE",
)
_PROGRAM_OPTIONS = (
    *("--gc-sections", "--eh-frame-hdr", "-znow"),
    *("--export-dynamic-symbol=*npuci*", "--export-dynamic-symbol=__sanitizer_cov_*"),
)
_MODULE_OPTIONS = ("-shared", "-Bsymbolic")


class Toolchain(Protocol):
    @property
    def identity(self) -> str:
        """A text that changes whenever the toolchain's output could change."""

    @property
    def compiler(self) -> list[str]:
        """The command that compiles C++."""

    def link_program(self, objects: Sequence[Path], output: str) -> list[str]:
        """The command that links an executable at a fixed address."""

    def link_module(self, objects: Sequence[Path], output: str) -> list[str]:
        """The command that links a shared object, leaving every library to the program that loads it."""


def run_tool(argv: Sequence[str | Path], cwd: Path, env: dict[str, str] | None = None) -> child.Finished:
    """Runs a compiler or linker. A fault of the machine raises `MachineError`, so that no operator is blamed."""
    done = child.run(argv, cwd=cwd, env=env, timeout=BUILD_SECONDS, memory_bytes=BUILD_MEMORY_BYTES)
    if not done.ok:
        signs = ("No space left on device", "Disk quota exceeded", "File too large", "File size limit exceeded")
        if any(sign in done.output for sign in signs) or shutil.disk_usage(cwd).free < _FULL_DISK_BYTES:
            raise MachineError(f"the disk that holds {cwd.parent} is full. Free some space, or choose another folder.")
        if shows_shortage(done.output):
            raise shortage("the compiler cannot get memory")
    return done


def run_setup(argv: Sequence[str | Path], cwd: Path, env: dict[str, str] | None = None) -> str:
    """Runs a tool on the model's own code."""
    done = run_tool(argv, cwd, env)
    if not done.ok:
        raise MachineError(f"the CPU model does not build:\n{done.output}")
    return done.output


class BundledClang:
    """Calls clang and lld directly: `zig c++` makes no precompiled header, and needs a cache that it can write."""

    def __init__(self, store: Store) -> None:
        spec = find_spec("ziglang")
        if spec is None or spec.origin is None:
            raise MachineError("the bundled compiler is missing. Install it with: pip install ziglang==0.14.1")
        self._home = Path(spec.origin).parent
        self._zig = str(self._home / "zig")
        self._store = store
        self._cpu = platform.machine()

    @cached_property
    def identity(self) -> str:
        release = f"ziglang {self._cpu} {Path(self._zig).stat().st_size}"
        return digest(release, *_LIBRARY_MACROS, *_PROGRAM_OPTIONS, *_MODULE_OPTIONS, _C_FUNCTION.pattern)

    @cached_property
    def compiler(self) -> list[str]:
        family = {"x86_64": "x86"}.get(self._cpu, self._cpu)
        libc = (f"{self._cpu}-linux-gnu", "generic-glibc", f"{family}-linux-any", "any-linux-any")
        folders = ("libcxx/include", "libcxxabi/include", "include", *(f"libc/include/{name}" for name in libc))
        return [
            *(self._zig, "clang", "-target", f"{self._cpu}-linux-gnu", "-nostdinc"),
            *(f"-isystem{self._home / 'lib' / folder}" for folder in folders),
            *_LIBRARY_MACROS,
        ]

    def link_program(self, objects: Sequence[Path], output: str) -> list[str]:
        libraries = self._libraries
        loader, start, *rest = json.loads((libraries / "link.json").read_text())
        inputs = (libraries / start, *objects, "--as-needed", *(libraries / name for name in rest))
        return [*self._linker(output), *_PROGRAM_OPTIONS, "-dynamic-linker", loader, *map(str, inputs)]

    def link_module(self, objects: Sequence[Path], output: str) -> list[str]:
        builtins = self._libraries / "libcompiler_rt.a"
        return [*self._linker(output), *_MODULE_OPTIONS, *map(str, (*objects, builtins))]

    def _linker(self, output: str) -> list[str]:
        # Through a mapped file, a full disk would be a crash and not a message.
        return [self._zig, "ld.lld", "--no-mmap-output-file", "--threads=1", "-o", output]

    @cached_property
    def _libraries(self) -> Path:
        return self._store.get(digest("libraries", self.identity), self._build_libraries)

    def _build_libraries(self, folder: Path) -> None:
        """Lets zig build the C and C++ libraries for an empty program, and keeps what it hands to the linker."""
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            Path(scratch, "empty.cpp").write_text("int main() {}\n")
            target = f"{self._cpu}-linux-gnu.2.{_GLIBC_MINOR}"
            env = {"ZIG_GLOBAL_CACHE_DIR": scratch, "ZIG_LOCAL_CACHE_DIR": scratch, "ZIG_VERBOSE_LINK": "1"}
            output = run_setup([self._zig, "c++", "-target", target, "-O2", "-s", "empty.cpp"], Path(scratch), env)
            words = [line for line in output.splitlines() if line.startswith("ld.lld")][-1].split()
            built = {path.name: path for path in Path(scratch).glob("o/*/*") if path.name != "empty.o"}
            names = [Path(word).name for word in words if "/" in word and Path(word).name in built]
            for name in names:
                shutil.copyfile(built[name], folder / name)
        builtins = folder / "libcompiler_rt.a"
        builtins.write_bytes(_C_FUNCTION.sub(lambda name: name[0].capitalize(), builtins.read_bytes()))
        (folder / "link.json").write_text(json.dumps([words[words.index("-dynamic-linker") + 1], *names]))


class SystemClang:
    def __init__(self, command: str) -> None:
        found = shutil.which(command)
        if found is None:
            raise UsageError(f"the compiler {command!r} was not found. Name a clang++, version 16 to 19.")
        self.compiler = [found, "-w"]  # The model builds without warnings only with the bundled clang.

    @cached_property
    def identity(self) -> str:
        version = run_setup([*self.compiler, "--version"], Path(tempfile.gettempdir()))
        if "clang" not in version:
            raise UsageError(f"{self.compiler[0]} is not clang. Name a clang++, version 16 to 19.")
        return version

    def link_program(self, objects: Sequence[Path], output: str) -> list[str]:
        return [*self.compiler, "-no-pie", "-rdynamic", "-o", output, *map(str, objects), "-ldl"]

    def link_module(self, objects: Sequence[Path], output: str) -> list[str]:
        return [*self.compiler, "-shared", "-Wl,-Bsymbolic", "-o", output, *map(str, objects)]
