"""Whether the cpu back end follows all that a change to an operator's CMake files does."""

from collections.abc import Iterator
from itertools import chain

from ci_runner.repo.parsers.cmake import Command
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import basename, below, join
from ci_runner.repo.vendor_build.declarations import BUILD_FILES, KEYWORDS, Declarations, targets

_KERNEL_COMMANDS = ("add_kernel_sources", "npu_op_kernel_sources", "add_ops_compile_options", "npu_op_kernel_options")
_FOLLOWED = frozenset(
    ("DEPENDENCIES", "TILING_DIR", "KERNEL_SRC", "KERNEL_FILE", "KERNEL_DIR", "AUTO_SYNC", "IMPL_MODE"),
)
_FOLLOWED_OPTIONS = ("-D", "--cce-auto-sync=")
_BLOCKS = ("if", "foreach", "while", "function", "macro")


def is_followed(earlier: Repository, now: Repository, folder: str, path: str) -> bool:
    """`path` is a changed CMake file in an operator's folder."""
    if below(path, folder) not in BUILD_FILES:
        return False
    before, after = earlier.declarations(folder), now.declarations(folder)
    # Our search for headers finds a dependency's files whether it is declared or not.
    if not {word.text for word in before.dependencies} <= {word.text for word in after.dependencies}:
        return False
    if len(after.modules) < len(before.modules):
        return False
    return list(_not_followed(earlier, folder, path)) == list(_not_followed(now, folder, path))


def _not_followed(repository: Repository, folder: str, path: str) -> Iterator[tuple[str, ...]]:
    """The parts of commands that the back end ignores, in a file and in the files that inherit its variables."""
    declared = repository.declarations(folder)
    text = "".join(repository.tree.text(join(folder, name)) for name in BUILD_FILES)
    inherits = below(path, folder) == BUILD_FILES[0]
    depth = 0
    for command in (it for it in declared.commands if inherits or it.file == path):
        words = [word.text for word in command.words]
        # Conditions are not evaluated, so nothing is known about a command inside a block.
        rest = words if depth else _rest(command, declared, basename(folder), text)
        if rest is not None:
            yield (command.file, command.name, *rest)
        if command.name in _BLOCKS:
            depth += 1
        elif command.name.startswith("end") and command.name[3:] in _BLOCKS:
            depth -= 1


def _rest(command: Command, declared: Declarations, name: str, text: str) -> list[str] | None:
    """The arguments that the back end does not follow, or None if it follows the whole command."""
    words = [word.text for word in command.words]
    if command.name == "set" and words and {"CACHE", "PARENT_SCOPE"}.isdisjoint(words):
        # A local variable's value appears in the commands that use the variable.
        is_local = f"${{{words[0]}}}" in text and not words[0].startswith("CMAKE_")
        return None if is_local and all(word.known for word in command.words) else words
    if command not in declared.modules and command.name not in _KERNEL_COMMANDS:
        return words
    usual, keyword, rest = {"OPTYPE": name, "ACLNNTYPE": "aclnn"}, "", []
    for word in command.words:
        if word.text in KEYWORDS:
            keyword = word.text
        elif keyword == "OPTIONS":
            rest += [(keyword, it) for it in word.text.split() if not it.startswith(_FOLLOWED_OPTIONS) or "${" in it]
        elif not word.known or not (
            keyword in _FOLLOWED or word in targets(command) or usual.get(keyword) == word.text
        ):
            rest.append((keyword, word.text))
    return list(chain.from_iterable(rest)) or None
