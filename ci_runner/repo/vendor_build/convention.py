"""What a repository's own build files say about SoCs and their folders."""

import re
from collections import Counter
from functools import cached_property

from ci_runner.domain.socs import RENAMED_FOLDERS, Soc
from ci_runner.repo.layout import Layout
from ci_runner.repo.parsers import cmake, cpp
from ci_runner.repo.parsers.cmake import Word
from ci_runner.repo.tree import join

ARCH_FOLDER = re.compile(r"arch\d\d")

_SOC_LISTS = ("ASCEND_ALL_COMPUTE_UNIT", "SOC_VERSION_LIST")
_OPTIONS_SCRIPT = "gen_compile_option.sh"


class Convention:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._tree = layout.tree

    @cached_property
    def build_files(self) -> dict[str, str]:
        base = self._layout.base
        files = [join(base, "CMakeLists.txt"), *self._tree.files(join(base, "cmake"))]
        return {file: self._tree.text(file) for file in files if cmake.is_cmake(file)}

    @cached_property
    def lists(self) -> dict[str, list[Word]]:
        """The variables of the build files that hold a SoC table."""
        variables: dict[str, list[Word]] = {}
        for file, text in self.build_files.items():
            if re.search(rf"set\s*\(\s*(?:{'|'.join(_SOC_LISTS)})\s", text):
                for _ in cmake.commands(text, file, variables):
                    pass
        return variables

    @cached_property
    def soc_names(self) -> list[Word]:
        """The SoCs in the CMake tables."""
        return [word for name in _SOC_LISTS for word in self.lists.get(name, ()) if word.known]

    @cached_property
    def script_soc_names(self) -> list[Word]:
        """The SoCs that `build.sh` accepts."""
        file = join(self._layout.base, "build.sh")
        text = self._tree.text(file)
        return [
            Word(name, file, cpp.line_at(text, found.start()))
            for found in re.finditer(r"^\w*COMPUTE_UNIT\w*=\(([\w\s\"']*)\)", text, re.MULTILINE)
            for name in re.findall(r"\w+", found[1])
        ]

    def spells(self, name: str) -> bool:
        return any(word.text.lower() == name.lower() for word in (*self.soc_names, *self.script_soc_names))

    def paired(self, keys: str, values: str) -> list[tuple[Word, Word]]:
        return list(zip(self.lists.get(keys, ()), self.lists.get(values, ()), strict=False))

    def arch_folders(self, soc: Soc) -> tuple[str, ...]:
        """The folders that hold a SoC's sources here, from the build's own table and from the SoC table."""
        table = self.paired("SOC_VERSION_LIST", "ARCH_DIRECTORY_LIST")
        return tuple(
            dict.fromkeys((*(folder.text for key, folder in table if soc.is_called(key.text)), *soc.arch_dirs))
        )

    @cached_property
    def pairs_tiling_by_operator(self) -> bool:
        """Whether only `TILING_DIR` adds a folder's tiling. Other builds choose the folder from the SoC."""
        return any('"${MODULE_TILING_DIR}"' in text for text in self.build_files.values())

    @cached_property
    def skips_table_if_experimental(self) -> bool:
        """Whether the script that applies the table of kernel options runs only outside an experimental build."""
        skipped = []
        for file, text in self.build_files.items():
            conditions: list[tuple[str, ...]] = []
            for command in cmake.commands(text, file, {}) if _OPTIONS_SCRIPT in text else ():
                words = tuple(word.text for word in command.words)
                if command.name == "if":
                    conditions.append(words)
                elif command.name in ("else", "elseif") and conditions:
                    conditions[-1] = ("NOT", *conditions[-1])
                elif command.name == "endif":
                    del conditions[-1:]
                elif any(word.endswith(_OPTIONS_SCRIPT) for word in words):
                    skipped.append(("NOT", "ENABLE_EXPERIMENTAL") in conditions)
        return bool(skipped) and all(skipped)

    def keeps(self, old_name: str) -> bool:
        """Whether this repository uses a folder's earlier name: in its build files, or in most of its operators."""
        texts = (text for text in self.build_files.values() if old_name in text)
        if any(old_name in token for text in texts for token in cmake.tokens(text)):
            return True
        return self._operators_with[old_name] > max(self._operators_with[RENAMED_FOLDERS[old_name]], 1)

    @cached_property
    def _operators_with(self) -> Counter[str]:
        parts = ("op_host", "op_kernel", "tests/st")
        return Counter(
            name
            for folder in self._layout.folders
            for name in {name for part in parts for name in self._tree.entries(join(folder, part))}
        )
