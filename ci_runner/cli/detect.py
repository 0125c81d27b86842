"""`detect`: the device here, or a named SoC."""

from pathlib import Path

import click

from ci_runner.backends.npu.detection import device_nodes, sign_of_device
from ci_runner.cli.options import echo_json, json_option, repo_option, soc_option
from ci_runner.domain.errors import MachineError
from ci_runner.domain.socs import Soc


@click.command("detect")
@repo_option
@soc_option
@json_option
def command(repo: Path, soc: Soc | None, as_json: bool) -> None:
    """Describe the device here, or a named SoC."""
    if soc is None and (sign := sign_of_device()):
        raise MachineError(
            f"{sign} shows an Ascend device, but this version cannot query one. Name its SoC with --soc."
        )
    devices = device_nodes()
    if as_json:
        echo_json(
            {
                "soc": soc and soc.name,
                "npu_arch": soc and soc.npu_arch,
                "capabilities": soc.capabilities if soc else {},
                "devices": devices,
            }
        )
    elif soc is None:
        click.echo("There is no Ascend device here, so runs use the cpu back end. --soc describes a SoC.")
    else:
        click.echo(f"soc       {soc.name}\nnpuArch   {soc.npu_arch}\ndevices   {', '.join(devices) or 'none'}")
        for name, present in soc.capabilities.items():
            click.echo(f"{name}: {'yes' if present else 'no'}")
