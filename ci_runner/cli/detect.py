"""`detect`: the device here, or a named SoC."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ci_runner.backends.npu.machine.presence import sign_of_device
from ci_runner.cli.flags import with_settings
from ci_runner.cli.options import echo_json, json_option, repo_option, soc_option
from ci_runner.domain.socs import Soc
from ci_runner.settings import Settings

if TYPE_CHECKING:
    from ci_runner.backends.npu.machine.detection import Machine


@click.command("detect")
@repo_option
@soc_option
@json_option
@with_settings("toolkit", "devices", "driver_root")
def command(repo: Path, soc: Soc | None, as_json: bool, settings: Settings) -> None:
    """Describe the device here, or a named SoC."""
    described = _of_soc(soc)
    if sign_of_device(settings.driver_root):
        from ci_runner.backends.npu.machine.detection import detect
        from ci_runner.backends.npu.machine.toolkit import find_toolkit

        toolkit = find_toolkit(settings)
        machine = detect(settings.model_copy(update={"soc": (soc.name,)}) if soc else settings, toolkit)
        machine.require([soc] if soc else [])
        described = _of_machine(machine) | {"cann": toolkit and toolkit.version}
    if as_json:
        echo_json(described)
    elif described["soc"] is None:
        click.echo("There is no Ascend device here, so runs use the cpu back end. --soc describes a SoC.")
    else:
        _print(described)


def _of_soc(soc: Soc | None) -> dict[str, Any]:
    return {
        "soc": soc and soc.name,
        "npu_arch": soc and soc.npu_arch,
        "capabilities": soc.capabilities if soc else {},
        "devices": [],
        "chip": asdict(soc.chip) if soc and soc.chip else None,
    }


def _of_machine(machine: "Machine") -> dict[str, Any]:
    """Without a platform file, only the chip's name is known: the SoC table may describe another chip of this SoC."""
    return _of_soc(machine.soc) | {
        "devices": [{"id": device.id, "node": str(device)} for device in machine.devices],
        "chip": asdict(machine.chip) if machine.chip else {"name": machine.chip_name},
        "driver": machine.driver,
    }


def _print(described: dict[str, Any]) -> None:
    chip = described["chip"] or {}
    lines = {
        "soc": described["soc"],
        "npuArch": described["npu_arch"],
        "chip": ", ".join(value if name == "name" else f"{name} {value}" for name, value in chip.items()),
        "devices": ", ".join(f"{device['id']} ({device['node']})" for device in described["devices"]) or "none",
        "CANN": described.get("cann"),
        "driver": described.get("driver"),
    }
    for name, value in lines.items():
        if value:
            click.echo(f"{name:<10}{value}")
    for name, present in described["capabilities"].items():
        click.echo(f"{name}: {'yes' if present else 'no'}")
