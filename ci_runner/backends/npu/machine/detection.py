"""Which chip this machine has, and which devices."""

import configparser
import platform
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass

from ci_runner import SETTINGS_FILE
from ci_runner.backends.npu.machine.presence import device_numbers, sign_of_device
from ci_runner.backends.npu.machine.toolkit import ACL_CALLS, DRIVER, QUERY_SECONDS, Toolkit, version_in
from ci_runner.backends.npu.machine.tools import ending
from ci_runner.backends.npu.ttk.faults import explanation
from ci_runner.domain.chips import Chip
from ci_runner.domain.errors import MachineError, UsageError
from ci_runner.domain.socs import Soc, SocTable
from ci_runner.process import child
from ci_runner.settings import NO_DEVICE, Settings

_CALLED_910 = ("ascend910_93", "ascend910")


@dataclass(frozen=True)
class Device:
    id: int
    """The runtime's logical id. In a container it restarts at 0."""
    number: int
    """The N of its node, which is the same for every container of a host."""

    def __str__(self) -> str:
        return f"/dev/davinci{self.number}"


@dataclass(frozen=True)
class Machine:
    chip_name: str
    """The full name, such as `Ascend910B3`."""
    soc: Soc
    chip: Chip | None
    """From the toolkit's platform file. None without one."""
    devices: tuple[Device, ...]
    """Those that the settings allow."""
    driver: str

    def require(self, asked: Sequence[Soc]) -> None:
        if other := next((soc for soc in asked if soc.name != self.soc.name), None):
            raise UsageError(
                f"--soc {other.name} contradicts the device, which is an {self.chip_name} ({self.soc.name}). "
                "Leave --soc out, or run on the model with --backend cpu."
            )


class _NoAnswer(Exception):
    pass


def detect(settings: Settings, toolkit: Toolkit | None) -> Machine:
    """Raises `MachineError`."""
    if not (sign := sign_of_device(settings.driver_root)):
        raise MachineError("there is no Ascend device here: no /dev/davinci*, and no npu-smi. Use --backend cpu.")
    try:
        name = (toolkit and _name_from_runtime(toolkit)) or _name_from_smi(settings)
        numbers = device_numbers(settings.driver_root)
        devices = [Device(*both) for both in enumerate(numbers)] or _devices_from_smi()
    except _NoAnswer as error:
        raise MachineError(
            f"{sign} shows an Ascend device, but it cannot be queried: {error}. "
            "`npu-kernel-ci doctor` checks the driver, and --backend cpu runs without it."
        ) from error
    if settings.devices == (NO_DEVICE,):
        raise UsageError("ASCEND_RT_VISIBLE_DEVICES hides every device. Correct or unset it, or use --backend cpu.")
    if unknown := set(settings.devices).difference(device.id for device in devices):
        raise UsageError(
            f"there is no device {min(unknown)} here, only {', '.join(str(device.id) for device in devices)}. "
            "Correct --devices or ASCEND_RT_VISIBLE_DEVICES."
        )
    soc, chip = _described(name, toolkit, settings.soc_table)
    allowed = tuple(device for device in devices if not settings.devices or device.id in settings.devices)
    return Machine(name, soc, chip, allowed, version_in(settings.driver_root / DRIVER / "version.info"))


def _name_from_runtime(toolkit: Toolkit) -> str | None:
    done = child.run([*ACL_CALLS, "name"], env=toolkit.env, timeout=QUERY_SECONDS)
    found = re.search(r"^chip=([\w-]+)$", done.output, re.MULTILINE)
    return found[1] if found and done.ok else None


def _smi(*arguments: str) -> str:
    if not shutil.which("npu-smi"):
        raise _NoAnswer("no toolkit's runtime names the chip, and npu-smi is not on the PATH")
    command = ["npu-smi", "info", *arguments]
    try:
        done = child.run(command, timeout=QUERY_SECONDS)
    except OSError as error:
        raise _NoAnswer(f"npu-smi does not start ({error.strerror})") from error
    # It may report such an error and exit with 0.
    if failure := re.search(r"^.{0,200}\bret is (-\d+)", done.output, re.MULTILINE):
        raise _NoAnswer(f"`{' '.join(command)}` says {failure[0].strip()!r}{explanation(int(failure[1]))}")
    if not done.ok:
        raise _NoAnswer(f"`{' '.join(command)}` {ending(done)}")
    return done.output


def _values(text: str, key: str) -> list[str]:
    return re.findall(rf"^[ \t]*{key}[ \t]*:[ \t]*(\S+)", text, re.MULTILINE)


def _card_ids() -> list[str]:
    if ids := [value for value in _values(_smi("-l"), "NPU ID") if value.isdigit()]:
        return ids
    raise _NoAnswer("`npu-smi info -l` lists no NPU")


def _name_from_smi(settings: Settings) -> str:
    """The fields of each family are those that vllm-ascend:setup.py reads."""
    query = ("-t", "board", "-i", _card_ids()[0])
    board = _smi(*query)
    board = board if _values(board, "Chip Name") else _smi(*query, "-c", "0")
    chip, kind, model = (next(iter(_values(board, key)), "") for key in ("Chip Name", "Chip Type", "NPU Name"))
    if not chip:
        raise _NoAnswer("npu-smi gives no Chip Name")
    if "a2g3" in chip.lower():
        return "Ascend910B1"
    if not chip.startswith("Ascend"):
        return (kind or "Ascend") + chip
    if chip == "Ascend910" and not model:
        return _named_by_user(settings)
    return f"{chip}_{model}" if model else chip


def _named_by_user(settings: Settings) -> str:
    """`npu-smi` calls two SoCs Ascend910. Only the NPU Name tells them apart."""
    named = {soc.short_name for soc in map(settings.soc_table.find, settings.soc) if soc and soc.name in _CALLED_910}
    if len(named) != 1:
        choices = " or ".join(f"--soc {name}" for name in _CALLED_910)
        raise _NoAnswer(f"npu-smi calls the chip Ascend910, and gives no NPU Name. Name it with {choices}")
    return named.pop()


def _devices_from_smi() -> list[Device]:
    """The columns are those that vllm-ascend:vllm_ascend/cpu_binding.py reads."""
    try:
        header, *lines = _smi("-m").strip().splitlines()
    except (_NoAnswer, ValueError):
        header, lines = "", []
    columns = re.findall(r"\w+ (?:Logic ID|Phy-ID|ID|Name)", header)
    rows = [dict(zip(columns, line.split(), strict=False)) for line in lines]
    pairs = [
        (logical := row.get("Chip Logic ID", row.get("NPU ID", "")), row.get("Chip Phy-ID", logical)) for row in rows
    ]
    devices = [Device(int(logical), int(number)) for logical, number in pairs if logical.isdigit() and number.isdigit()]
    return devices or [Device(rank, int(card)) for rank, card in enumerate(_card_ids())]


def _described(name: str, toolkit: Toolkit | None, table: SocTable) -> tuple[Soc, Chip | None]:
    file = toolkit.home / f"{platform.machine()}-linux/data/platform_config/{name}.ini" if toolkit else None
    if file is None or not file.is_file():
        return _known(table, _short_name(name, table), name), None
    ini = configparser.ConfigParser(strict=False, interpolation=None, allow_no_value=True)

    def number(section: str, *keys: str) -> int:
        return next((int(value) for key in keys if (value := ini.get(section, key, fallback=""))), 0)

    try:
        ini.read(file, encoding="utf-8")
        soc = _known(table, ini.get("version", "Short_SoC_version"), name)
        cores = number("SoCInfo", "cube_core_cnt", "ai_core_cnt"), number("SoCInfo", "vector_core_cnt")
        sizes = [number("AICoreSpec", f"{buffer}_size") for buffer in ("ub", "l1", "l0_a", "l0_b", "l0_c")]
        chip = Chip(name, *cores, *(*sizes, number("SoCInfo", "l2_size")))
    except (configparser.Error, ValueError) as error:
        raise MachineError(f"the platform file {file} is unreadable: {error}. Install the toolkit again.") from error
    if (arch := ini.get("version", "NpuArch", fallback="")) not in ("", soc.npu_arch):
        raise MachineError(f"{file} gives the npuArch {arch}, but the SoC table has {soc.npu_arch} for {soc.name}.")
    return soc, chip


def _short_name(name: str, table: SocTable) -> str:
    # As a full name, Ascend910B is a first-generation 910. Only a digit after it makes a 910B.
    if name.lower() == "ascend910b":
        return "ascend910"
    names = (spelling for soc in table.socs for spelling in (soc.name, *soc.aliases))
    return max((short for short in names if name.lower().startswith(short)), key=len, default=name)


def _known(table: SocTable, short_name: str, name: str) -> Soc:
    if soc := table.find(short_name):
        return soc
    raise MachineError(
        f"the chip {name} is in no SoC of the table. Add {short_name} to `extra_socs` in {SETTINGS_FILE}."
    )
