"""`doctor`: test each assumption about this machine, and say how to fix what fails."""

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
from ci_runner.backends.npu.doctor.checks import (
    CONFORMANCE,
    Check,
    Conformance,
    attempt,
    check_conformance,
    check_machine,
)
from ci_runner.backends.npu.machine.presence import sign_of_device
from ci_runner.cli.conform import check_in_container
from ci_runner.cli.flags import with_settings
from ci_runner.cli.options import echo_json, json_option, repo_option
from ci_runner.cli.run import executor_for
from ci_runner.domain.errors import MachineError
from ci_runner.domain.results import CaseResult
from ci_runner.domain.status import Status
from ci_runner.pipeline.execution.clock import Clock
from ci_runner.pipeline.plan.scope import Request
from ci_runner.pipeline.results.folder import claim
from ci_runner.pipeline.run import Run
from ci_runner.reports.escaping import inert
from ci_runner.settings import OPTIONS, Settings

_EXAMPLE = (Path(str(files("ci_runner"))) / "kernels" / "doctor").resolve()
_MACHINE = (
    "soc",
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

    def graded(self, results: Sequence[CaseResult]) -> None:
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
@click.option(
    "--conformance-minutes",
    "minutes",
    type=click.FloatRange(0, 24 * 60),
    default=30,
    show_default=True,
    metavar="N",
    help="The time for comparing the model's instructions with the device's. 0 leaves that out.",
)
@click.option(
    "--conformance-rows",
    "rows",
    metavar="GLOB",
    multiple=True,
    help="Only such rows, as in 'assumptions/*'. Repeatable.",
)
@json_option
@with_settings(*_MACHINE)
def command(repo: Path, file: Path, minutes: float, rows: tuple[str, ...], as_json: bool, settings: Settings) -> None:
    """Test each assumption about this machine, and say how to fix what fails. Exits with 3 if anything does."""
    checks: list[Check] = []
    report: dict[str, Any] = {
        "version": __version__,
        "platform": platform.platform(),
        "python": platform.python_version(),
    }
    report |= {"checks": [], "runs": {}, CONFORMANCE: []}

    def save() -> None:
        report["checks"] = list(map(asdict, checks))
        file.write_text(json.dumps(report, indent=1), encoding="utf-8")

    save()  # Fails now, and not after the whole run, if the file cannot be written.
    with tempfile.TemporaryDirectory(prefix="npu-kernel-ci-doctor-", ignore_cleanup_errors=True) as scratch:
        try:
            for check in _checks(settings, Path(scratch), Conformance(minutes, rows), report):
                checks.append(check)
                click.echo(inert(f"{check.status:<8} {check.name}: {check.detail}"), err=as_json)
        finally:
            save()
    for row in report[CONFORMANCE]:
        if row["status"] == "differs" and "claim" in row:
            click.echo(inert(f"  {row['row']}. Model: {row['model']}. Device: {row['device']}"), err=as_json)
    click.echo(f"{file} holds all of this, to attach to a bug report.", err=as_json)
    if as_json:
        echo_json(report)
    if any(check.status == "failed" for check in checks):
        click.get_current_context().exit(MachineError.exit_code)


def _checks(given: Settings, scratch: Path, conformance: Conformance, report: dict[str, Any]) -> Iterator[Check]:
    runs = report["runs"]
    # A sum of two floats is exact, so each back end must give exactly the golden's bits.
    settings = Settings(standard="binary", **{name: getattr(given, name) for name, it in OPTIONS.items() if it.machine})
    on_cpu = attempt("the example on cpu", partial(_example, "cpu", settings, scratch, runs))
    yield on_cpu
    if not sign_of_device(settings.driver_root):
        yield Check("device", "skipped", "there is no Ascend device here, so runs use the cpu back end")
        return
    settings, machine = settings.model_copy(update={"soc": given.soc}), []
    for check in check_machine(settings, scratch, contained=settings.image is not None):
        machine.append(check)
        yield check
    on_npu = attempt("the example on npu", partial(_example, "npu", settings, scratch, runs))
    yield on_npu
    yield attempt("agreement", lambda: "both back ends give the same bits from the same inputs", on_cpu, on_npu)
    # A native conformance run needs no TTK. For a container, only the example shows that it works.
    needed = [on_npu] if settings.image else [check for check in machine if check.name != "TTK"]
    yield _conformance(settings, scratch, conformance, report[CONFORMANCE], [on_cpu, *needed])


def _conformance(
    settings: Settings, scratch: Path, asked: Conformance, rows: list[dict[str, Any]], needed: Sequence[Check]
) -> Check:
    if not asked.minutes:
        return Check(CONFORMANCE, "skipped", "--conformance-minutes is 0")
    if obstacle := next((check for check in needed if check.status == "failed"), None):
        return Check(CONFORMANCE, "skipped", f"it needs the check of {obstacle.name}")
    check = check_in_container if settings.image else check_conformance
    try:
        return check(settings, scratch, asked, announce=_Announcer().announce, keep=rows.append)
    except MachineError as error:
        return Check(CONFORMANCE, "failed", str(error))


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
