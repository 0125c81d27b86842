"""The command that runs one case again, from the same folder and without the run's flags and variables."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from ci_runner.pipeline.patterns import pattern_for
from ci_runner.pipeline.protocol import WHOLE_OPERATOR, Target
from ci_runner.settings import CLEARS, Settings, flag_of, read_settings_file

_SHAPE_A_RESULT = (
    "backend",
    "seed",
    "standard",
    "repeat",
    "timeout",
    "memory",
    "library",
    "compiler",
    "strict",
    *CLEARS,
)
_SHAPE_A_COMPARISON = ("max_growth", "fail_on")


class Reproducer:
    def __init__(self, root: Path, settings: Settings, cwd: Path) -> None:
        self._cwd = cwd
        self._strict = settings.strict
        self._socs_as_asked = {soc: name for name in settings.soc for soc in settings.soc_table.named([name])}
        self._repository = [] if root == cwd else ["--repo", self._spell(root)]
        stated, given = read_settings_file(root), settings.model_dump()
        implied = Settings().model_dump() | stated

        def flags(names: Sequence[str]) -> list[str]:
            differing = (name for name in names if _listed(given[name]) != _listed(implied[name]))
            return [word for name in differing for word in self._words(name, given[name])]

        self._flags, self._beside_base = flags(_SHAPE_A_RESULT), flags(_SHAPE_A_COMPARISON)

    def command(self, target: Target, case: str, *, strict: bool = False, base: str | None = None) -> str:
        """`base` is given for a case that fails only in comparison with its run at the base."""
        chosen = ["--base", base, *self._beside_base] if base else ["--op", target.operator]
        soc = self._socs_as_asked.get(target.soc, target.soc)
        words = ["npu-kernel-ci", "run", *self._repository, *chosen, "--soc", soc]
        if case != WHOLE_OPERATOR:
            words += ["--case", pattern_for(case)]
        return shlex.join([*words, *self._flags, *(["--strict"] if strict and not self._strict else [])])

    def _words(self, name: str, value: object) -> list[str]:
        if isinstance(value, bool):
            return [flag_of(name if value else f"no_{name}")]
        if value is None:
            return [flag_of(name), "none"]
        return [word for item in _listed(value) for word in (flag_of(name), self._spell(item))]

    def _spell(self, value: object) -> str:
        if isinstance(value, Path) and value.is_relative_to(self._cwd):
            return str(value.relative_to(self._cwd))
        return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _listed(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]
