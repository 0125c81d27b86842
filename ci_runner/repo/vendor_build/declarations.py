"""What an operator's CMake files declare about its build."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ci_runner.domain.socs import Soc, npu_arch_of
from ci_runner.repo.parsers import cmake
from ci_runner.repo.parsers.cmake import Command, Word
from ci_runner.repo.tree import Tree, join

BUILD_FILES = ("CMakeLists.txt", "op_host/CMakeLists.txt", "op_kernel/CMakeLists.txt")
SOURCE_DIR = "/repository"
"""Stands for the checkout in the paths that CMake files spell, which tells them from relative ones."""

# fmt: off
KEYWORDS = frozenset((
    "OPTYPE", "ACLNNTYPE", "DEPENDENCIES", "COMPUTE_UNIT", "NPU_ARCH", "TILING_DIR", "DISABLE_IN_OPP", "HOSTCPU", "DIR",
    "HOSTNAME", "MODE", "KERNEL_SRC", "COMPUTE_UNITS", "NPU_ARCHS", "SIMPLIFIED_KEY", "AUTO_SYNC", "IMPL_MODE",
    "OPTIONS", "OP_NAME", "OP_TYPE", "KERNEL_DIR", "KERNEL_FILE", "OP_API_INDEPENDENT", "OP_API_DIR",
))
# fmt: on
_MODULE = re.compile(r"add_(all_)?modules_sources\w*")
_DECLARES = re.compile(rb"depend|ascend_op_name")


def declaring_text(tree: Tree, folder: str) -> bytes:
    """A folder's CMake text, unless it plainly has none of the forms that `Declarations.dependencies` reads."""
    text = b"\n".join(tree.read(join(folder, name)) for name in BUILD_FILES)
    return text if _DECLARES.search(text.lower()) else b""


def values(command: Command, *keywords: str) -> tuple[Word, ...]:
    return tuple(word for keyword in keywords for word in command.values(keyword, KEYWORDS))


def targets(command: Command) -> tuple[Word, ...]:
    """The npuArchs and SoCs that a command is limited to."""
    return values(command, "NPU_ARCH", "NPU_ARCHS", "COMPUTE_UNIT", "COMPUTE_UNITS")


def position_of(soc: Soc, keys: tuple[Word, ...]) -> int | None:
    """Where a list of npuArchs and SoC names has this SoC: by its npuArch first, and by its name second."""
    by_arch = (at for at, key in enumerate(keys) if npu_arch_of(key.text) == soc.npu_arch)
    by_name = (at for at, key in enumerate(keys) if soc.is_called(key.text))
    return next(by_arch, next(by_name, None))


def pairing_keys(module: Command) -> list[tuple[Word, ...]]:
    """The lists that `TILING_DIR` is paired with by position."""
    return [keys for keyword in ("NPU_ARCH", "COMPUTE_UNIT") if (keys := values(module, keyword))]


@dataclass(frozen=True)
class Declarations:
    commands: tuple[Command, ...]

    @classmethod
    def read(cls, tree: Tree, folder: str) -> "Declarations":
        found: list[Command] = []
        inherited: dict[str, list[Word]] = {}
        for name in BUILD_FILES:
            file = join(folder, name)
            here = [Word(f"{SOURCE_DIR}/{file}".rpartition("/")[0], file, 1)]
            variables = inherited if name == BUILD_FILES[0] else dict(inherited)
            variables.update(CMAKE_CURRENT_SOURCE_DIR=here, CMAKE_CURRENT_LIST_DIR=here)
            found += cmake.commands(tree.text(file), file, variables)
        return cls(tuple(found))

    def named(self, *names: str) -> list[Command]:
        return [command for command in self.commands if command.name in names]

    def for_soc(self, soc: Soc, *names: str) -> list[Command]:
        """The commands that apply to a SoC, those that name it first."""
        limited = [command for command in self.named(*names) if position_of(soc, targets(command)) is not None]
        return limited + [command for command in self.named(*names) if not targets(command)]

    @property
    def modules(self) -> list[Command]:
        return [command for command in self.commands if _MODULE.fullmatch(command.name)]

    @property
    def dependencies(self) -> Iterator[Word]:
        for module in self.modules:
            yield from values(module, "DEPENDENCIES")
        for command in self.named("add_dependent_ops"):
            yield from command.words
        for command in self.named("set"):
            texts = [word.text for word in command.words]
            # Some folders add to the list of operators that the build was asked for.
            extends = texts[:2] == ["ASCEND_OP_NAME", "${ASCEND_OP_NAME}"]
            if extends:
                yield from cmake.assigned(command.words)[1:]
            elif texts and texts[0].endswith("_depends"):
                yield from cmake.assigned(command.words)

    def tiling_dirs(self, soc: Soc) -> list[str]:
        found = []
        for module in self.modules:
            folders = values(module, "TILING_DIR")
            positions = (position_of(soc, keys) for keys in pairing_keys(module))
            if (at := next((at for at in positions if at is not None), None)) is not None and at < len(folders):
                found.append(folders[at].text)
        return found
