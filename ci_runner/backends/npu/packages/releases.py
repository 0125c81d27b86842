"""Which release of CANN a project asks for, and which of the vendor's images has it."""

import operator
import re
from dataclasses import dataclass

from ci_runner.domain.errors import MachineError
from ci_runner.domain.socs import Soc
from ci_runner.repo.parsers import cmake
from ci_runner.repo.tree import Tree, join

RELEASES = ("9.0.0", "9.1.0")
"""Oldest first: those with a `-devel` image for each chip below, in cann-container-image:cann/."""

_CHIPS = {"ascend910b": "910b", "ascend910_93": "a3", "ascend950": "950", "ascend310p": "310p", "ascend910": "910"}
_OLDEST = {"3510": "9.1.0"}
"""By npuArch. TTK's L0 helper includes tensor_api/tensor.h, which asc-devkit has from v9.1.0-beta.3."""
_NUMBERS = re.compile(r"\d{1,9}(?:\.\d{1,9}){0,5}")
_BOUND = re.compile(rf"([<>]=?|)\s*({_NUMBERS.pattern})")
_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


@dataclass(frozen=True)
class Needs:
    """What a project's version file says."""

    file: str = ""
    release: str = ""
    """The one that the project is published with."""
    ranges: tuple[str, ...] = ()
    """One for each of the toolkit's packages, such as `>=8.5`."""

    def unmet_by(self, version: str) -> str | None:
        return next((it for it in self.ranges if not _is_within(version, it)), None)

    def is_newer_than(self, version: str) -> bool:
        return _numbers(self.release)[:2] > _numbers(version)[:2]

    def release_for(self, soc: Soc) -> str | None:
        """The oldest that is as new as the project's own, or else the newest. None if the project accepts none."""
        oldest = _numbers(_OLDEST.get(soc.npu_arch, ""))
        fitting = [it for it in RELEASES if not self.unmet_by(it) and _numbers(it) >= oldest]
        matching = [it for it in fitting if self.release and not self.is_newer_than(it)]
        return next(iter(matching + fitting[::-1]), None)

    def check(self, version: str, soc: Soc) -> str | None:
        """Raises `MachineError` if the project rules out this toolkit. Returns a note if it only may not build."""
        if not self.ranges:
            return None
        if not _numbers(version):
            return f"the toolkit states no version, so it was not compared with {self.file}"
        release = self.release_for(soc)
        advice = "No image of such a release is known. Name a toolkit with --toolkit, or an image with --container"
        if release and soc.name in _CHIPS and (self.unmet_by(version) or not self.is_newer_than(release)):
            advice = f"Use CANN {release}, or the image built on {base_image(soc, release)}"
        if unmet := self.unmet_by(version):
            raise MachineError(f"{self.file} requires CANN {unmet}, and the toolkit is {version}. {advice}.")
        if self.is_newer_than(version):
            return f"{self.file} is for CANN {self.release}, and may not build with this toolkit, {version}. {advice}"
        return None


def base_image(soc: Soc, release: str) -> str:
    return f"ascendai/cann:{release}-{_CHIPS[soc.name]}-ubuntu22.04-py3.11-devel"


def needs_of(tree: Tree, project: str) -> Needs:
    """From version.cmake, as in ops-math, or version.info, as in vllm-ascend.

    The version in a file that requires nothing is the project's own, and no release of CANN.
    """
    file, release, ranges = join(project, "version.cmake"), "", []
    for command in cmake.commands(tree.text(file), file, {}):
        words = [word.text for word in command.words]
        if re.fullmatch(r"set_(cann_)?package", command.name) and words[1:2] == ["VERSION"]:
            release = words[-1]
        elif re.fullmatch(r"set_(cann_)?(build|run)_dependencies", command.name):
            ranges += words[1:2]
    if not ranges:
        text = tree.text(file := join(project, "version.info"))
        release = next(iter(re.findall(r'^Version="?([^"\s]+)', text, re.MULTILINE)), "")
        ranges = re.findall(r'^required_package_[\w-]+_version="?([^"\r\n]+)', text, re.MULTILINE)
    return Needs(file, release, tuple(dict.fromkeys(ranges))) if ranges else Needs()


def _numbers(version: str) -> tuple[int, ...]:
    """A suffix such as `-beta.3` or `.RC1` does not count."""
    found = _NUMBERS.match(version)
    return tuple(map(int, found[0].split("."))) if found else ()


def _is_within(version: str, text: str) -> bool:
    """As cmake:scripts/version/check_build_dependencies.py reads a list such as `8.3, >=8.5, <9.1`.

    A lower bound opens a range, and an upper bound closes it. One range or other item must fit. An item that is no
    version, such as a variable, rules out nothing.
    """
    alternatives: list[bool] = []
    is_open = False
    for item in text.split(","):
        if not (bound := _BOUND.fullmatch(item.strip())):
            return True
        have, want = _numbers(version), _numbers(bound[2])
        if bound[1]:
            fits = _COMPARISONS[bound[1]](have + (0,) * (6 - len(have)), want + (0,) * (6 - len(want)))
        else:
            fits = have[: len(want)] == want[: len(have)]
        alternatives.append((alternatives.pop() if is_open else True) and fits)
        is_open = bound[1].startswith(">") or (is_open and not bound[1])
    return any(alternatives)
