"""The settings of a run: flag > `NPU_KERNEL_CI_*` variable > `npu-kernel-ci.toml` > default.

Each setting is stated once, in `Settings`. Its flag, its variable, its key and its row in the manual derive from that.
"""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    model_validator,
)

from ci_runner import SETTINGS_FILE
from ci_runner.domain.bare import BareKernel
from ci_runner.domain.clear_values import OFF, parse_clear_value
from ci_runner.domain.errors import UsageError
from ci_runner.domain.machine import MOST_JOBS, usable_cores, usable_memory
from ci_runner.domain.operator import SelectionRules
from ci_runner.domain.socs import SocTable
from ci_runner.domain.waivers import Waiver

ENV_PREFIX = "NPU_KERNEL_CI_"
GIB = 1 << 30
NO_DEVICE = -1
"""As the only item of `devices`: the runner's environment hides all of them."""
NATIVE = "none"
"""The value of `container` for a run without one."""
CLEARS = ("clear_l0", "clear_ub", "clear_l1", "clear_atomic")
"""The settings that decide what a launch finds in memory."""
_LARGEST_FILE = 1 << 20
_LONGEST_SECONDS = 30 * 24 * 3600
_CANN_DOWNLOADS = (
    "https://gitcode.com/cann",
    "https://gitcode.com/cann-src-third-party",
    "https://cann-3rd.obs.cn-north-4.myhuaweicloud.com",
)


@dataclass(frozen=True)
class Option:
    """How a setting is spelled, and who may set it."""

    metavar: str = ""
    """Empty for a switch, and for a choice among fixed words."""
    default: str = ""
    """The default in words, where the value does not speak for itself."""
    machine: bool = False
    """The setting concerns the machine, so the repository under test may not set it."""
    file_only: bool = False
    bare: str = ""
    """What the flag means without a value, if it may stand so."""


def items_of(text: str) -> list[str]:
    """A variable holds a list as text, with commas or line ends between the items.

    The commas in a requirement such as `a[b,c]>=1,<2` belong to it.
    """
    return [item.strip() for item in re.split(r"\n|,(?!\s*[<>=!~]|[\w, -]*\])", text) if item.strip()]


def _items(value: object) -> object:
    return items_of(value) if isinstance(value, str) else value


def _switch_or_items(value: object) -> object:
    words = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}
    return words.get(value.strip().lower(), _items(value)) if isinstance(value, str) else value


def _clear_value(value: object) -> str | None:
    """A workflow or a TOML file may give a switch here: true means the value 0, and false means no clear."""
    text = str(value).strip()
    if text.lower() in ("true", "false", "none"):
        return "0" if text.lower() == "true" else None
    if text.lower() == OFF:
        return OFF
    parse_clear_value(text)
    return text


def _percent(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("Input should be a percentage, such as 10")
    if not isinstance(value, str):
        return value
    return None if value.strip().lower() == "none" else value.strip().removesuffix("%")


def _user_cache() -> Path:
    try:
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "npu-kernel-ci"
    except RuntimeError:  # A container's user may have no home. Only a command that builds needs one.
        return Path("/nonexistent/.cache/npu-kernel-ci")


def _half_of_the_memory() -> float:
    return round(min(usable_memory() / 2 / GIB, 8.0), 2)


def _visible_devices() -> tuple[int, ...]:
    """As the runtime reads it: up to the first item that is no number (runtime:src/runtime/core/src/runtime.cc)."""
    if (text := os.environ.get("ASCEND_RT_VISIBLE_DEVICES")) is None:
        return ()
    numbers = takewhile(re.compile("[0-9]{1,9}").fullmatch, text.split(","))
    return tuple(map(int, numbers)) or (NO_DEVICE,)


def _toolkit_in_use() -> Path | None:
    return Path(home).absolute() if (home := os.environ.get("ASCEND_HOME_PATH")) else None


def _command(value: str) -> str:
    return str(Path(value).expanduser().absolute()) if "/" in value else value


_Listed = BeforeValidator(_items)
# Workers have another current folder, and no shell expands `~` in a variable or after `=`.
_Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
_Clearing = Annotated[str | None, BeforeValidator(_clear_value), Option("[VALUE]", "a poison", bare="0")]


class KnownFailure(BaseModel):
    """Cases that are accepted as failing. `operator`, `case` and `soc` are globs."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True, defer_build=True)

    operator: str = Field(min_length=1)
    case: str = "*"
    soc: str = "*"
    reason: str = Field(min_length=1)


_Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_]+$")]


class ExtraSoc(BaseModel):
    """A SoC that the table lacks, or further names and folders for one that it has."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    name: _Name
    npu_arch: str
    aliases: tuple[_Name, ...] = ()
    arch_dirs: tuple[_Name, ...] = ()


class Suite(BaseModel):
    """A repository's own tests of some operators, for a device. Commands run in a copy of the repository."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    name: str = Field(pattern=r"^\w[\w.-]{0,63}$")
    operators: tuple[str, ...] = Field(min_length=1)
    build: str = ""
    pytest: tuple[str, ...] = ()
    python: str = "python3"
    programs: tuple[str, ...] = ()
    expect: re.Pattern[str] | None = None
    """What a program prints when its results are right."""
    timeout: float = Field(default=1800, gt=0, le=_LONGEST_SECONDS)
    kernel_cases: bool = True
    """False for operators that only their suites can build."""

    @model_validator(mode="after")
    def _has_items(self) -> "Suite":
        if not self.pytest and not self.programs:
            raise ValueError("a suite needs `pytest` files or `programs`")
        return self


def _named_apart(suites: tuple[Suite, ...]) -> tuple[Suite, ...]:
    if len({suite.name for suite in suites}) < len(suites):
        raise ValueError("each suite needs a name of its own")
    return suites


def _table_with(extra_socs: tuple[ExtraSoc, ...]) -> SocTable:
    table = SocTable()
    for soc in extra_socs:
        table = table.with_soc(soc.name, soc.npu_arch, soc.aliases, soc.arch_dirs)
    return table


def _fitting_the_table(extra_socs: tuple[ExtraSoc, ...]) -> tuple[ExtraSoc, ...]:
    _table_with(extra_socs)
    return extra_socs


def _distinct(kernels: tuple[BareKernel, ...]) -> tuple[BareKernel, ...]:
    paths = [kernel.path for kernel in kernels]
    if twice := next((path for path in paths if paths.count(path) > 1), None):
        raise ValueError(f"two kernels have the path {twice}. Rename one")
    return kernels


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    backend: Annotated[Literal["auto", "cpu", "npu"], Option()] = Field(
        default="auto", description="Where kernels run. `auto` means `npu` wherever an Ascend device is present."
    )
    soc: Annotated[tuple[str, ...], _Listed, Option("SOC", "one for each modelled npuArch")] = Field(
        default=(), description="A SoC to run for, or one of its chips, such as `Ascend910B3`."
    )
    standard: Annotated[str | None, Option("NAME", "chosen for each output")] = Field(
        default=None, description="The precision standard for every comparison."
    )
    seed: Annotated[int, Option("N")] = Field(default=0, ge=0, description="Seed of the input data.")
    max_cases: Annotated[int | None, Option("N", "all")] = Field(
        default=None, ge=1, description="Cases to keep for each operator and SoC, spread over dtypes and sizes."
    )
    repeat: Annotated[int, Option("N")] = Field(
        default=1, ge=1, description="Launches of each case. Every one of them must pass."
    )
    clear_l0: _Clearing = Field(
        default=None, description="Fill L0A, L0B and L0C before each launch. Alone, with 0. `off` skips it."
    )
    clear_ub: _Clearing = Field(default=None, description="Fill UB before each launch. Alone, with 0. `off` skips it.")
    clear_l1: _Clearing = Field(default=None, description="Fill L1 before each launch. Alone, with 0. `off` skips it.")
    clear_atomic: Annotated[bool, Option()] = Field(
        default=False, description="Zero the outputs and the workspace before each launch."
    )
    profile_runs: Annotated[int, Option("N")] = Field(
        default=5, ge=0, le=1000, description="On a device, timed launches of each case that runs clean. 0 times none."
    )
    profile_cases: Annotated[int, Option("N")] = Field(
        default=4, ge=0, description="Cases of each edited operator whose profile is plotted against the base's."
    )
    max_growth: Annotated[float | None, BeforeValidator(_percent), Option("PERCENT", "none")] = Field(
        default=None, ge=0, description="With a base, fail a case whose work or device time grows by more than this."
    )
    timeout: Annotated[float, Option("SECONDS")] = Field(
        default=120, gt=0, le=_LONGEST_SECONDS, description="Time that a case's tiling, kernel or golden may take."
    )
    time_budget: Annotated[float | None, Option("SECONDS", "none")] = Field(
        default=None, gt=0, le=_LONGEST_SECONDS, description="Time for the whole run. What does not fit is skipped."
    )
    jobs: Annotated[int, Option("N", "the number of cores")] = Field(
        default_factory=usable_cores, ge=1, le=MOST_JOBS, description="Worker processes."
    )
    memory: Annotated[float, Option("GIB", "half of the memory, at most 8", machine=True)] = Field(
        default_factory=_half_of_the_memory,
        gt=0,
        le=1 << 20,
        description="Memory for the cases in flight, summed over workers. A case that needs more is skipped.",
    )
    fail_on: Annotated[Literal["new", "any"], Option()] = Field(
        default="new", description="With a base, whether a failure that the base has too fails the run."
    )
    strict: Annotated[bool, Option()] = Field(default=False, description="Fail a case on any warning.")
    allow_untested: Annotated[bool | tuple[str, ...], BeforeValidator(_switch_or_items), Option()] = Field(
        default=False, description="Accept untested operators. A variable or the file may list globs of paths instead."
    )
    known_failures: Annotated[tuple[KnownFailure, ...], Option(default="none", file_only=True)] = Field(
        default=(), description="Cases that are accepted as failing, each with a reason."
    )
    waivers: Annotated[tuple[Waiver, ...], Option(default="none", file_only=True)] = Field(
        default=(), description="Single findings that are accepted, each by its kind and place, with a reason."
    )
    selection: Annotated[SelectionRules, Option(default="none", file_only=True)] = Field(
        default=SelectionRules(), description="Operators to select always or never, and rules from paths to operators."
    )
    extra_socs: Annotated[
        tuple[ExtraSoc, ...], AfterValidator(_fitting_the_table), Option(default="none", file_only=True)
    ] = Field(default=(), description="SoCs to add to the SoC table.")
    suites: Annotated[tuple[Suite, ...], AfterValidator(_named_apart), Option(default="none", file_only=True)] = Field(
        default=(), description="The repository's own pytest files and programs, to run on a device."
    )
    kernels: Annotated[tuple[BareKernel, ...], AfterValidator(_distinct), Option(default="none", file_only=True)] = (
        Field(default=(), description="Kernels that are launched with `<<<>>>`.")
    )
    library: Annotated[tuple[_Folder, ...], _Listed, Option("DIR", "none")] = Field(
        default=(), description="A checkout of a source library that operators include."
    )
    out: Annotated[Path, Option("DIR", machine=True)] = Field(
        default=Path("npu-kernel-ci-results"), description="The folder for the results."
    )
    cache_dir: Annotated[_Folder, Option("DIR", "~/.cache/npu-kernel-ci/builds", machine=True)] = Field(
        default_factory=lambda: _user_cache() / "builds", description="The build cache."
    )
    cache_limit: Annotated[float, Option("GIB", machine=True)] = Field(
        default=10, ge=0, description="The size of `cache_dir`, and of `toolchain_dir`, past which old entries go."
    )
    shared_cache: Annotated[tuple[_Folder, ...], _Listed, Option("DIR", "none", machine=True)] = Field(
        default=(), description="A further build cache, which is read and never written."
    )
    toolchain_dir: Annotated[_Folder, Option("DIR", "~/.cache/npu-kernel-ci/toolchain", machine=True)] = Field(
        default_factory=lambda: _user_cache() / "toolchain", description="This machine's one-time set-up."
    )
    compiler: Annotated[
        Annotated[str, AfterValidator(_command)] | None, Option("PATH", "the bundled one", machine=True)
    ] = Field(default=None, description="A system clang++ for the CPU model.")
    container: Annotated[str | None, Option("IMAGE", NATIVE, machine=True)] = Field(
        default=None, description="A runner image in which to build and run the code under test."
    )
    packages: Annotated[tuple[str, ...], _Listed, Option("REQUIREMENT", "none", machine=True)] = Field(
        default=(), description="A pip package that goldens need, to add to that image."
    )
    cache_layer: Annotated[tuple[str, ...], _Listed, Option("NAME", "one for each branch", machine=True)] = Field(
        default=(), description="The part of the build cache that a container writes. Further ones are only read."
    )
    devices: Annotated[tuple[int, ...], _Listed, Option("ID", "ASCEND_RT_VISIBLE_DEVICES, or all", machine=True)] = (
        Field(default_factory=_visible_devices, description="A device that the run may lease, by its logical id.")
    )
    toolkit: Annotated[_Folder | None, Option("DIR", "ASCEND_HOME_PATH, or the system's", machine=True)] = Field(
        default_factory=_toolkit_in_use, description="The CANN toolkit."
    )
    ttk: Annotated[_Folder, Option("DIR", machine=True)] = Field(
        default=Path("/opt/ttk"), description="A checkout of TTK, with its Python environment in `.venv`."
    )
    third_party: Annotated[_Folder | None, Option("DIR", "none", machine=True)] = Field(
        default=None, description="What the repository's `build.sh` would otherwise download."
    )
    download_from: Annotated[tuple[str, ...], _Listed, Option("URL", "CANN's own", machine=True)] = Field(
        default=_CANN_DOWNLOADS,
        description="An address below which `third_party` files may be downloaded for a container.",
    )
    skip_helpers: Annotated[bool, Option(machine=True)] = Field(
        default=False, description="Do not check a device's health with the helpers. The report says so."
    )
    lease_dir: Annotated[_Folder, Option("DIR", machine=True)] = Field(
        default=Path("/tmp/npu-kernel-ci-leases"), description="The locks by which a machine's jobs share its devices."
    )
    driver_root: Annotated[_Folder, Option("DIR", machine=True)] = Field(
        default=Path("/"), description="The root below which the driver has its nodes and its files."
    )

    _overrides: frozenset[str] = PrivateAttr(default=frozenset())

    @property
    def overrides(self) -> frozenset[str]:
        """The settings that a flag or a variable gives."""
        return self._overrides

    @property
    def image(self) -> str | None:
        """The container image that cases run in, if any."""
        return None if self.container == NATIVE else self.container

    @property
    def soc_table(self) -> SocTable:
        return _table_with(self.extra_socs).with_chips(self.soc)


OPTIONS: Mapping[str, Option] = {
    name: next(item for item in field.metadata if isinstance(item, Option))
    for name, field in Settings.model_fields.items()
}


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def variable_of(name: str) -> str:
    return ENV_PREFIX + name.upper()


def load_settings(root: Path, flags: Mapping[str, Any]) -> Settings:
    """The settings for the repository at `root`. `flags` has only the flags that were given."""
    # The environment outranks the file, so the sources are asked one by one: an error can then name its origin.
    variables = _read_variables()
    try:
        settings = Settings(**{**read_settings_file(root), **variables, **flags})
    except ValidationError as error:
        problem = error.errors()[0]
        name, *inner = problem["loc"]
        assert isinstance(name, str)
        key = "".join(
            f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in inner if "[" not in str(part)
        )
        if name in flags:
            where = flag_of(name)
        elif name in variables:
            where = variable_of(name)
        else:
            where = f"{root / SETTINGS_FILE}: {name}{key if OPTIONS[name].file_only else ''}"
        # Our own checks of a table, or of a list of tables, name the entry that is wrong.
        is_table = OPTIONS[name].file_only and isinstance(problem["input"], list | dict)
        quotable = problem["type"] != "missing" and not (is_table and problem["type"] == "value_error")
        given = f", not {problem['input']!r}" if quotable else ""
        raise UsageError(f"{where}: {problem['msg'].removeprefix('Value error, ')}{given}.") from error
    settings._overrides = frozenset({*variables, *flags})
    return settings


def _read_variables() -> dict[str, Any]:
    names = (name for name, option in OPTIONS.items() if not option.file_only)
    return {name: value for name in names if (value := os.environ.get(variable_of(name)))}


def read_settings_file(root: Path) -> dict[str, Any]:
    """What a repository's own file sets. The repository is untrusted, and may not configure the machine."""
    path = root / SETTINGS_FILE
    if not path.exists():
        return {}
    if not path.is_file() or not path.resolve().is_relative_to(root.resolve()) or path.stat().st_size > _LARGEST_FILE:
        raise UsageError(f"{path} must be a file of the repository, of at most 1 MiB.")
    try:
        return stated_settings(path.read_text(encoding="utf-8-sig"), root)
    except UnicodeError as error:
        raise UsageError(f"{path} is not UTF-8: {error}. Save it in that encoding.") from error


def stated_settings(text: str, root: Path) -> dict[str, Any]:
    """What that text would set as the file of the repository at `root`."""
    path = root / SETTINGS_FILE
    values = parse_settings(text, str(path))
    for name in values:
        if name not in OPTIONS:
            close = get_close_matches(name, OPTIONS, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else "docs/settings.md lists the settings."
            raise UsageError(f"{path}: unknown setting {name!r}. {hint}")
        if OPTIONS[name].machine:
            raise UsageError(
                f"{path}: {name!r} concerns the machine, so the repository under test may not set it. "
                f"Use {flag_of(name)} or {variable_of(name)}."
            )
    if isinstance(libraries := _items(values.get("library")), list):
        values["library"] = [_inside(root, item) if isinstance(item, str) else item for item in libraries]
    return values


def parse_settings(text: str, label: str) -> dict[str, Any]:
    """The keys of a settings file, unchecked. A key may be spelled as its flag is, with dashes."""
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        return {key.replace("-", "_"): value for key, value in tomllib.loads(text).items()}
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{label} is not valid TOML: {error}.") from error


def _inside(root: Path, library: str) -> Path:
    if "\0" not in library and (folder := (root / library).resolve()).is_relative_to(root.resolve()):
        return folder
    raise UsageError(
        f"{root / SETTINGS_FILE}: the library {library!r} lies outside the repository. "
        f"Name it with {flag_of('library')} or {variable_of('library')}."
    )
