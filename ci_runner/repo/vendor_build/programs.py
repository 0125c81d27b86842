"""The npuArchs for which a template library builds each of its examples."""

from ci_runner.domain.socs import npu_arch_of
from ci_runner.repo.parsers import cmake
from ci_runner.repo.registration import Registration
from ci_runner.repo.tree import Tree, join


def listed_programs(tree: Tree, folder: str) -> dict[str, list[Registration]]:
    """An example counts for an npuArch if a branch that tests for that npuArch names it."""
    file = join(folder, "CMakeLists.txt")
    found: dict[str, list[Registration]] = {}
    branches: list[list[str]] = []
    for command in cmake.commands(tree.text(file), file, {}):
        if command.name in ("elseif", "else", "endif") and branches:
            branches.pop()
        if command.name in ("if", "elseif", "else"):
            texts = [word.text for word in command.words]
            branches.append([] if "NOT" in texts else [text for text in texts if npu_arch_of(text)])
        elif archs := next(filter(None, reversed(branches)), None):
            for word in command.words:
                if tree.is_dir(path := join(folder, word.text)):
                    found.setdefault(path, []).extend(Registration(arch, True, file, word.line) for arch in archs)
    return found
