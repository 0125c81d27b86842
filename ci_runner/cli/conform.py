"""`conform`: the conformance run of `doctor --container`, on both sides of the container. Each line is JSON."""

import os
import select
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import click
from pydantic import BaseModel

from ci_runner.backends.npu.doctor.checks import Check, Conformance, check_conformance
from ci_runner.backends.npu.machine.admission import admit
from ci_runner.backends.npu.machine.detection import detect
from ci_runner.backends.npu.machine.toolkit import find_toolkit
from ci_runner.cache.store import Store
from ci_runner.cli.execute import as_in_the_image
from ci_runner.container.engine import Engine
from ci_runner.container.sandbox import sandbox
from ci_runner.domain.errors import MachineError
from ci_runner.repo.repository import Repository
from ci_runner.settings import Settings


class _ConformanceRequest(BaseModel):
    settings: Settings
    conformance: Conformance


class _Line(BaseModel):
    announcement: str | None = None
    row: dict[str, Any] | None = None
    check: Check | None = None


@click.command("conform")
def command() -> None:
    """Make the conformance run for the main process, until it closes standard input."""

    def send(line: _Line) -> None:
        if select.select([sys.stdin], [], [], 0)[0]:
            sys.exit("the main process is gone")
        click.echo(line.model_dump_json().encode())

    request = _ConformanceRequest.model_validate_json(sys.stdin.buffer.readline())
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        check = check_conformance(
            as_in_the_image(request.settings),
            Path(scratch),
            request.conformance,
            announce=lambda text: send(_Line(announcement=text)),
            keep=lambda row: send(_Line(row=row)),
        )
    send(_Line(check=check))
    click.echo()


def check_in_container(
    settings: Settings,
    scratch: Path,
    conformance: Conformance,
    *,
    announce: Callable[[str], None],
    keep: Callable[[dict[str, Any]], None],
) -> Check:
    """As `check_conformance`. The image is present, and of this version, once the example has run in it."""
    assert settings.image is not None
    layer = Store(settings.cache_dir).layer("doctor")
    admission = admit(Repository(scratch), (), settings, detect(settings, find_toolkit(settings)), announce)
    with ExitStack() as opened:
        for lock in admission.locks:
            opened.callback(os.close, lock)
        inside = settings.model_copy(update={"cache_dir": layer, "shared_cache": (), **admission.settings})
        request = _ConformanceRequest(settings=inside, conformance=conformance).model_dump_json().encode()
        box = sandbox((), (), layer, admission.nodes, admission.mounts)
        lines = opened.enter_context(
            closing(Engine().converse(settings.image, ("conform",), box, request, lambda: False))
        )
        for line in map(_Line.model_validate_json, lines):
            if line.check:
                return line.check
            if line.row:
                keep(line.row)
            else:
                announce(line.announcement or "")
    raise MachineError(f"the container of {settings.image} gave no result of its conformance run.")
