"""`doctor`: test each assumption about this machine, and say how to mend what fails."""

import json
import platform
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import click

from ci_runner import __version__
from ci_runner.backends.npu.doctor.checks import Check, attempt, check_machine
from ci_runner.backends.npu.presence import sign_of_device
from ci_runner.cli.flags import with_settings
from ci_runner.cli.options import echo_json, json_option, repo_option
from ci_runner.cli.run import executor_for
from ci_runner.domain.errors import MachineError
from ci_runner.domain.results import CaseResult
from ci_runner.domain.status import Status
from ci_runner.pipeline.clock import Clock
from ci_runner.pipeline.folder import claim
from ci_runner.pipeline.run import Run
from ci_runner.pipeline.scope import Request
from ci_runner.reports.escaping import inert
from ci_runner.settings import OPTIONS, Settings

_EXAMPLE = (Path(str(files("ci_runner"))) / "kernels" / "doctor").resolve()
_MACHINE = (
    "container",
    "devices",
    "toolkit",
    "ttk",
    "skip_helpers",
    "lease_dir",
    "driver_root",
    "cache_dir",
    "toolchain_dir",
    "compiler",
)


class _Announcer:
    def announce(self, text: str) -> None:
        click.echo(inert(text), err=True)

    def advance(self, done: int, total: int) -> None:
        pass

    def judged(self, results: Sequence[CaseResult]) -> None:
        pass


@click.command("doctor")
@repo_option
@click.option(
    "--out",
    "file",
    type=click.Path(dir_okay=False, path_type=Path),
    default="npu-kernel-ci-doctor.json",
    show_default=True,
    metavar="FILE",
    help="The file to attach to a bug report.",
)
@json_option
@with_settings(*_MACHINE)
def command(repo: Path, file: Path, as_json: bool, settings: Settings) -> None:
    """Test each assumption about this machine, and say how to mend what fails. Exits with 3 if anything does."""
    checks: list[Check] = []
    runs: dict[str, Any] = {}
    with tempfile.TemporaryDirectory(prefix="npu-kernel-ci-doctor-", ignore_cleanup_errors=True) as scratch:
        for check in _checks(settings, Path(scratch), runs):
            checks.append(check)
            click.echo(inert(f"{check.status:<8} {check.name}: {check.detail}"), err=as_json)
    report = {
        "version": __version__,
        "platform": platform.platform(),
        "python": platform.python_version(),
        "checks": list(map(asdict, checks)),
        "runs": runs,
    }
    file.write_text(json.dumps(report, indent=1), encoding="utf-8")
    click.echo(f"{file} holds all of this, to attach to a bug report.", err=as_json)
    if as_json:
        echo_json(report)
    if any(check.status == "failed" for check in checks):
        click.get_current_context().exit(MachineError.exit_code)


def _checks(given: Settings, scratch: Path, runs: dict[str, Any]) -> Iterator[Check]:
    # A sum of two floats is exact, so each back end must give the golden's very bits.
    settings = Settings(standard="binary", **{name: getattr(given, name) for name, it in OPTIONS.items() if it.machine})
    yield (on_cpu := attempt("the example on cpu", partial(_example, "cpu", settings, scratch, runs)))
    if not sign_of_device(settings.driver_root):
        yield Check("device", "skipped", "there is no Ascend device here, so runs use the cpu back end")
        return
    yield from check_machine(settings, scratch, contained=settings.image is not None)
    yield (on_npu := attempt("the example on npu", partial(_example, "npu", settings, scratch, runs)))
    yield attempt("agreement", lambda: "both back ends give the same bits from the same inputs", on_cpu, on_npu)


def _example(backend: str, settings: Settings, scratch: Path, runs: dict[str, Any]) -> str:
    settings = settings.model_copy(update={"backend": backend, "out": scratch / f"on-{backend}"})
    with claim(settings.out, _EXAMPLE) as folder, executor_for(_EXAMPLE, settings) as executor:
        clock = Clock(None, lambda: False)
        results = Run(Request(_EXAMPLE, settings), folder, executor, _Announcer(), clock, Path.cwd()).complete()
    logs = {name: (folder.path / name).read_text(errors="replace") for it in results.results if (name := it.log)}
    runs[backend] = {"results": json.loads(results.to_json()), "logs": logs}
    if wrong := next((it for it in results.results if it.status is not Status.PASSED), None):
        raise MachineError(f"the case {wrong.case} ends as {wrong.status}: {wrong.reason}")
    notes = [notice.message for notice in results.notices]
    if not results.results:
        raise MachineError(f"nothing ran: {'; '.join(notes)}")
    return "; ".join((f"{len(results.results)} cases pass", *notes))
