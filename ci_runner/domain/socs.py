"""The SoC table, and what each npuArch can do."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

from ci_runner.domain.chips import ASCEND350, ASCEND910_93, ASCEND910B, ASCEND950, Chip
from ci_runner.domain.errors import UsageError

RENAMED_FOLDERS = {"arch32": "arch22"}
"""Earlier names of a generation's folder, which some repositories keep."""


@dataclass(frozen=True)
class Soc:
    name: str
    npu_arch: str
    short_name: str
    """The spelling in case files and platform files, such as `Ascend910B`."""
    arch_dirs: tuple[str, ...] = ()
    """Names of the folders that hold sources and cases for this SoC."""
    chips: tuple[Chip, ...] = ()
    """Its whole family, or the one chip that the settings name."""
    aliases: tuple[str, ...] = ()

    @property
    def chip(self) -> Chip | None:
        """The chip that represents this SoC when there is no device to ask."""
        return next(iter(self.chips), None)

    def on_smallest_chip(self) -> "Soc":
        return replace(self, chips=(min(self.chips, key=lambda chip: chip.vector_cores),))

    def chip_called(self, name: str) -> Chip | None:
        return next((chip for chip in self.chips if chip.name.lower() == name.strip().lower()), None)

    @property
    def is_modelled(self) -> bool:
        """Whether the cpu back end can run kernels for this SoC."""
        return self.npu_arch in ("2201", "3510") and self.chip is not None

    def is_called(self, name: str) -> bool:
        return name.strip().lower() in (self.name, *self.aliases)

    @property
    def folder_names(self) -> set[str]:
        """What a folder of its cases may be called, in lower case."""
        earlier = (old for old, new in RENAMED_FOLDERS.items() if new in self.arch_dirs)
        return {self.name, *self.aliases, *map(str.lower, self.arch_dirs), *earlier}

    @property
    def capabilities(self) -> dict[str, bool]:
        return {name: self.npu_arch in archs for name, archs in _CAPABILITIES.items()}


_CAPABILITIES = {"MIX_KERNEL_SPLIT": {"3510"}, "SIMT_OP_SUPPORT": {"3510"}}

HF32_MANTISSA_BITS = {"2201": 11, "3510": 10}


def npu_arch_of(spelling: str) -> str | None:
    """The npuArch in `dav_2201`, `dav-2201`, `NpuArch::DAV_2201` or `2201`."""
    found = re.fullmatch(r"(?:[\w:\s]*::\s*)?(?:dav[-_])?(\d{4})", spelling.strip(), re.IGNORECASE)
    return found[1] if found else None


SOCS = (
    Soc("ascend910b", "2201", "Ascend910B", ("arch22",), ASCEND910B),
    Soc("ascend910_93", "2201", "Ascend910_93", ("arch22",), ASCEND910_93),
    Soc("ascend950", "3510", "Ascend950", ("arch35",), ASCEND950, ("ascend910_95",)),
    Soc("ascend350", "3510", "Ascend350", ("arch35",), ASCEND350),
    Soc("ascend310p", "2002", "Ascend310P", ("arch22", "arch20")),
    Soc("ascend310b", "3002", "Ascend310B", ("arch22",)),
    Soc("ascend910", "1001", "Ascend910", ("arch22",)),
    Soc("kirinx90", "3003", "KirinX90", ("arch22",)),
    Soc("kirin9030", "3113", "Kirin9030", ("arch22",)),
    Soc("mc62", "5102", "MC62", ("arch35",)),
    Soc("ascend630", "5102", "Ascend630"),
    Soc("ascend960dt", "9201", "Ascend960DT", ("arch35",)),
    Soc("ascend960pr", "9202", "Ascend960PR", ("arch35",)),
    Soc("ascend031", "3004", "Ascend031"),
    Soc("ascend035", "3505", "Ascend035"),
    Soc("ascend610lite", "3102", "Ascend610Lite"),
    Soc("ascend5162a", "5162", "Ascend5162A", aliases=("ascend5162",)),
)


@dataclass(frozen=True)
class SocTable:
    socs: tuple[Soc, ...] = SOCS

    @cached_property
    def folder_names(self) -> set[str]:
        return {name for soc in self.socs for name in soc.folder_names}

    def find(self, name: str) -> Soc | None:
        """Looks a SoC up by its name or an alias, in any letter case."""
        return next((soc for soc in self.socs if soc.is_called(name)), None)

    def with_soc(self, name: str, npu_arch: str, aliases: tuple[str, ...], arch_dirs: tuple[str, ...]) -> "SocTable":
        """Adds a SoC, or extends a known SoC. A new SoC copies the chip and folders of the first with its npuArch."""
        arch, known = npu_arch_of(npu_arch), self.find(name)
        if arch is None:
            raise ValueError(f"the npu_arch of {name} must be four digits, such as 2201, not {npu_arch!r}")
        if known and known.npu_arch != arch:
            raise ValueError(f"{name} is in the SoC table already, with the npu_arch {known.npu_arch}")
        for alias in aliases:
            if (other := self.find(alias)) and other is not known:
                raise ValueError(f"{alias} is a name of {other.name} already")
        kin = next((soc for soc in self.socs if soc.npu_arch == arch), Soc(name, arch, name))
        soc = known or replace(kin, name=name.lower(), short_name=name.capitalize(), chips=kin.chips[:1], aliases=())
        soc = replace(soc, aliases=(*soc.aliases, *map(str.lower, aliases)), arch_dirs=(*arch_dirs, *soc.arch_dirs))
        return SocTable(tuple(soc if it is known else it for it in self.socs) if known else (*self.socs, soc))

    def with_chips(self, names: Iterable[str]) -> "SocTable":
        """Narrows a SoC to one chip where `names` has a chip's name."""
        asked = self.named(names)
        return SocTable(tuple(asked.get(soc.name, soc) for soc in self.socs))

    def named(self, names: Iterable[str]) -> dict[str, Soc]:
        """The known SoCs among `names`, by their own names. A chip's name gives its SoC with that chip alone."""
        found: dict[str, Soc] = {}
        for soc in filter(None, map(self._named, names)):
            if found.setdefault(soc.name, soc) != soc:
                raise UsageError(f"a run takes {soc.name} once, as the SoC or as one chip. Give each chip its own run.")
        return found

    def _named(self, name: str) -> Soc | None:
        on_chip = (replace(soc, chips=(chip,)) for soc in self.socs if (chip := soc.chip_called(name)))
        return self.find(name) or next(on_chip, None)

    def require(self, name: str) -> Soc:
        """The SoC of that name, or of that chip."""
        if soc := self._named(name):
            return soc
        names = [soc.name for soc in self.socs]
        close = get_close_matches(name.lower(), names)
        hint = f"Did you mean {' or '.join(close)}?" if close else f"Known SoCs: {', '.join(names)}."
        raise UsageError(f"unknown SoC {name!r}. {hint}")
