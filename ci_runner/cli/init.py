"""`init`: writes a starter case file and golden from an operator's definition."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ci_runner.cli.flags import with_settings
from ci_runner.cli.options import repo_option, soc_option
from ci_runner.domain.errors import CaseStopped, MachineError, UsageError
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.settings import Settings

if TYPE_CHECKING:
    from ci_runner.backends.protocol import Backend


@click.command("init")
@click.argument("op")
@repo_option
@soc_option
@with_settings("cache_dir", "library", "timeout")
def command(op: str, repo: Path, soc: Soc | None, settings: Settings) -> None:
    """Write a case file and a golden for OP to start from. Nothing is overwritten."""
    from ci_runner.backends.registry import open_backend
    from ci_runner.cases.goldens.plugins import plugin_files
    from ci_runner.cases.rows.discovery import is_for, operator_rows
    from ci_runner.cases.rows.starter import case_file, golden_file
    from ci_runner.cases.search.generated import generate
    from ci_runner.cli.operators import echo_line
    from ci_runner.domain.case import Case
    from ci_runner.pipeline.plan.libraries import LibraryDownloader
    from ci_runner.repo.repository import Repository

    repository = Repository(repo, settings.soc_table)
    operator, backend = repository.find(op), open_backend("cpu", repository, settings)
    soc = _soc(operator, soc, backend, settings)
    rows = [row for row in operator_rows(repo, operator) if row.level == "kernel" and is_for(row, soc, repository.socs)]
    shared = operator.shared_folder is not None
    goldens = [path for path, text in plugin_files(repo, operator) if not shared or operator.name.encode() in text]
    for kept in dict.fromkeys((*(row.file for row in rows), *(path.relative_to(repo) for path in goldens))):
        echo_line(f"kept   {kept}")
    if rows and goldens:
        echo_line(f"{operator.path} has cases for {soc.name} and a golden already.")
        return
    try:
        announce = partial(click.echo, err=True)
        backend.prepare([soc], announce)
        libraries = LibraryDownloader(repository, settings).libraries(repository, operator, soc, announce)
        program = backend.load(operator, soc, libraries)
        planned = () if rows else generate(operator, soc, program.signature, program.infer, program.probe)
    except CaseStopped as stop:
        raise UsageError(f"the definition of {operator.path} cannot be read: {stop.reason}") from None
    cases = [case for case in planned if isinstance(case, Case)]
    tests = repo / operator.folder / "tests"
    if not rows:
        path = tests.joinpath("st", *soc.arch_dirs[:1], f"ttk_kernel_{operator.name}_st.csv")
        _write(path, case_file(operator.name, program.signature, cases), repo)
        if not cases:
            echo_line("Its rows are disabled, and the remark of each says what to fill in.", indent=7)
    if not goldens:
        path = tests / "assets" / "golden.py"
        path = path.with_stem(f"{operator.name}_golden") if shared or path.exists() else path
        _write(path, golden_file(operator.name, program.signature), repo)
        echo_line("It compares nothing until you fill in the formula.", indent=7)
    echo_line(f"Then: npu-kernel-ci run --op {operator.path} --soc {soc.name}")


def _soc(operator: Operator, asked: Soc | None, backend: "Backend", settings: Settings) -> Soc:
    if operator.definition is None and operator.bare is None:
        raise UsageError(
            f"{operator.path} has no definition, from which init would take its inputs and outputs. "
            f"Write one, with OP_ADD, in {operator.folder}/op_host/{operator.name}_def.cpp."
        )
    usable = [soc for soc in settings.soc_table.socs if operator.may_register(soc.name) and backend.supports(soc)]
    if not usable or (asked and asked not in usable):
        raise UsageError(
            f"init reads the definition on the CPU model, which cannot run {operator.path}"
            f"{f' on {asked.name}' if asked else ''}. It registers {', '.join(operator.socs) or 'no SoC'}."
        )
    return asked or usable[0]


def _write(path: Path, text: str, repo: Path) -> None:
    from ci_runner.cli.operators import echo_line

    shown = path.relative_to(repo)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise UsageError(f"{shown} is in the way, and init overwrites nothing. Move it, and run init again.") from None
    except OSError as error:
        raise MachineError(f"{shown} cannot be written: {error.strerror}.") from None
    echo_line(f"wrote  {shown}")
