"""`action`: the steps of action.yml. Each input arrives as a variable, `INPUT_` and its name."""

import io
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from importlib.metadata import requires
from pathlib import Path

import click

from ci_runner.backends.registry import open_backend
from ci_runner.container.cann import cann_image
from ci_runner.container.nesting import is_container_without_daemon
from ci_runner.container.packages import imported_packages
from ci_runner.container.release import built_name, runner_image, source_tag
from ci_runner.domain.errors import FatalError, MachineError, UsageError
from ci_runner.domain.operator import Operator
from ci_runner.forges.github.annotations import Annotation, annotations, workflow_commands
from ci_runner.forges.github.artifacts import call_suffix, can_upload, downloaded
from ci_runner.forges.github.base import find_base
from ci_runner.forges.github.job import Job
from ci_runner.forges.github.outputs import outputs_of, write_outputs
from ci_runner.forges.github.scratch import Scratch
from ci_runner.repo.repository import Repository
from ci_runner.repo.selection.selector import select
from ci_runner.reports.escaping import inert
from ci_runner.reports.reader import read_results
from ci_runner.reports.summary import render_breakdown, render_summary
from ci_runner.settings import NATIVE, OPTIONS, Settings, items_of, load_settings, variable_of

_PUBLISH_FLAGS = {"true": (), "false": (), "comment": ("--no-check",), "check": ("--no-comment",)}
_NO_SANDBOX = Annotation(
    False,
    "npu-kernel-ci runs without a sandbox",
    "This runner is a container with no Docker daemon, so the code under test can read whatever the job can. "
    "Give it a daemon, or accept this with `container: none`.",
)


@click.group("action")
def command() -> None:
    """The steps of action.yml."""


@command.command()
def tag() -> None:
    """Print the tag of the image that belongs to these sources."""
    click.echo(source_tag(_project()))


@command.command()
def fetch() -> None:
    """Find and fetch the base, and name the build cache."""
    with _explained():
        job = Job.described_by(os.environ)
        everything = _choice("all", "false", "true") == "true"
        if sum(map(bool, (everything, _input("op"), _input("base")))) > 1:
            raise UsageError("give at most one of the inputs `base`, `op` and `all`.")
        if not everything and not _input("op"):
            _output(base=find_base(job, _repo(), _input("base"), os.environ.get("GITHUB_TOKEN", "")) or "")
        if _input("command") == "run" and not _input("cache_dir"):
            native = _input("container") == NATIVE or is_container_without_daemon()
            toolchain = source_tag(_project()) + ("-native" if native else "-image")
            keys = _scratch().cache_keys(toolchain, f"{job.run_id}-{os.environ.get('GITHUB_RUN_ATTEMPT')}")
            _output(cache=_scratch().cache, **keys)


@command.command()
def run() -> None:
    """Carry out the input `command`, and write the outputs, the job summary and the annotations."""
    job, scratch = Job.described_by(os.environ), _scratch()
    out = scratch.results
    artifact = _input("artifact_name") or scratch.artifact
    cached = scratch.cached_files()
    os.environ.update({variable_of(name): _input(name) for name in OPTIONS if _input(name)})
    with _explained():
        upload = _choice("upload", "auto", "true", "false")
        _output(upload=str(can_upload(job.server_url)).lower() if upload == "auto" else upload)
        try:
            what = _choice("command", "run", "matrix", "report", "publish")
            if what == "matrix":
                code = _matrix()
            elif what == "report":
                code = _report(out)
            else:
                code = _run(job, scratch, out)
        finally:
            _output(built=str(bool(scratch.cached_files() - cached)).lower())
            if (out / "results.json").exists():
                results = read_results(out)
                _output(results=out, artifact=artifact, **outputs_of(results))
                _tell(render_summary(results), annotations(results, _repo(), job.workspace))
    _exit(code)


@command.command()
def publish() -> None:
    """Send the results to GitHub. After a run, a failure to do so leaves the verdict alone."""
    flags = _PUBLISH_FLAGS[_choice("publish", *_PUBLISH_FLAGS)]
    named = Path(_input("results") or ".")
    folders = [named] if (named / "results.json").exists() else downloaded(named)
    folder, *others = folders or [named]
    if others:
        raise UsageError(
            f"{named} holds the results of several jobs, such as {folder.name} and {others[0].name}. "
            "Download one, or merge shards with `command: report`."
        )
    try:
        _call("publish", "--to=github", f"--repo={_repo()}", *_flags("name"), *flags, "--", str(folder))
    except MachineError as error:
        if _input("command") == "publish":
            raise
        _tell("", [Annotation(False, "npu-kernel-ci could not publish", inert(str(error)))])


def _run(job: Job, scratch: Scratch, out: Path) -> int:
    if not _input("cache_dir"):
        os.environ.setdefault(variable_of("cache_dir"), str(scratch.cache / "builds"))
        os.environ.setdefault(variable_of("toolchain_dir"), str(scratch.cache / "toolchain"))
    os.environ.setdefault(variable_of("cache_layer"), "\n".join(job.cache_layers))
    settings = load_settings(_repo(), {})
    repository = Repository(_repo(), settings.soc_table)
    # A change that affects no operator waits for no image and no download.
    operators = _operators(repository, settings)
    if settings.container is None and operators and is_container_without_daemon():
        _tell("", [_NO_SANDBOX])
        os.environ[variable_of("container")] = NATIVE
        settings = load_settings(_repo(), {})
    if settings.container != NATIVE:
        scratch.temporary.mkdir(parents=True, exist_ok=True)
        tempfile.tempdir = str(scratch.temporary)  # The container must see the export of the base.
    if settings.container is None:
        os.environ[variable_of("container")] = (
            _image(repository, settings) if operators else built_name(source_tag(_project()))
        )
    elif settings.container == NATIVE and operators:
        _install([*imported_packages(repository, operators), *settings.packages])
    cases = (f"--case={glob.strip()}" for glob in _input("case").splitlines() if glob.strip())
    return _call("run", *_targets(), *cases, *_flags("shard"), f"--out={out}")


def _matrix() -> int:
    with redirect_stdout(io.StringIO()) as printed:
        code = _call("matrix", *_targets(), *_flags("max_shards"), "--json")
    # GitHub refuses an empty matrix, and a required check needs a verdict even when there is nothing to test.
    idle = [{"soc": soc, "shard": "1/1"} for soc in items_of(_input("soc")) or [""]]
    jobs = json.loads(printed.getvalue())["include"] or idle
    _output(matrix=json.dumps({"include": jobs}))
    return code


def _report(out: Path) -> int:
    folder = Path(_input("results") or ".")
    if not (found := downloaded(folder)):
        raise UsageError(f"{folder} holds no results. Download the shards' artifacts, and name their folder `results`.")
    socs = (f"--soc={soc}" for soc in items_of(_input("soc")))
    return _call("report", *socs, f"--out={out}", "--", *map(str, found))


def _targets() -> list[str]:
    named = [f"--op={op}" for op in items_of(_input("op"))]
    base = os.environ.get("BASE")
    unnamed = f"--base={base}" if base else "--all"
    return [f"--repo={_repo()}", *(named or [unnamed])]


def _operators(repository: Repository, settings: Settings) -> Sequence[Operator]:
    """All the operators that the run will select, and perhaps more."""
    if base := os.environ.get("BASE"):
        return [it.operator for it in select(repository, base, None, settings.selection, with_lint=False).affected]
    return [repository.find(op) for op in items_of(_input("op"))] or repository.operators


def _image(repository: Repository, settings: Settings) -> str:
    released = os.environ.get("ACTION_REPOSITORY")
    registry = _input("registry") or (f"ghcr.io/{released}" if released else "")
    arguments = dict(line.strip().partition("=")[::2] for line in _input("build_args").splitlines() if line.strip())
    backend = open_backend(settings.backend, repository, settings)
    socs = backend.socs_for([repository.socs.require(name) for name in settings.soc])
    runner = runner_image(_project(), registry, arguments, _say)
    if not backend.needs_toolkit_image:
        return runner
    return cann_image(_project(), runner, socs[0], repository, arguments, _say)


def _say(text: str) -> None:
    click.echo(inert(text))


def _install(packages: Sequence[str]) -> None:
    """Installs into the action's own environment. pip runs outside the checkout, so no module there can replace it."""
    compiler = [name for name in requires("npu-kernel-ci") or () if name.startswith("ziglang")]
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--", *compiler, *packages]
    torch = ["sh", str(_project() / "scripts/install-torch"), sys.executable]
    for what, words, variable in (
        (", ".join((*compiler, *packages)), pip, "PIP_INDEX_URL"),
        ("the CPU build of torch", torch, "TORCH_INDEX_URL"),
    ):
        if subprocess.run(words, cwd=sys.prefix, check=False).returncode:
            raise MachineError(f"cannot install {what}. The step's log says why, and {variable} can name a mirror.")


def _call(name: str, *arguments: str) -> int:
    subcommand: click.Command = import_module(f"ci_runner.cli.{name}").command
    try:
        return subcommand.main(arguments, f"npu-kernel-ci {name}", standalone_mode=False) or 0
    except click.UsageError as error:
        raise UsageError(error.format_message()) from error


@contextmanager
def _explained() -> Iterator[None]:
    """Shows a fatal error in the job summary and as an annotation, so that nobody needs to open the log."""
    try:
        yield
    except FatalError as error:
        _tell(render_breakdown(str(error)), [Annotation(True, "npu-kernel-ci could not finish", inert(str(error)))])
        _exit(error.exit_code)


def _tell(summary: str, notes: list[Annotation]) -> None:
    with Path(os.environ["GITHUB_STEP_SUMMARY"]).open("a", encoding="utf-8") as stream:
        stream.write(summary)
    for line in workflow_commands(notes):
        click.echo(line)


def _exit(code: int) -> None:
    _output(**{"exit-code": code})
    click.get_current_context().exit(code)


def _output(**outputs: object) -> None:
    write_outputs(Path(os.environ["GITHUB_OUTPUT"]), outputs)


def _input(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def _choice(name: str, *words: str) -> str:
    if (word := _input(name).lower() or words[0]) not in words:
        raise UsageError(f"the input `{name}` must be one of {', '.join(words)}, not {_input(name)!r}.")
    return word


def _flags(name: str) -> list[str]:
    return [f"--{name.replace('_', '-')}={_input(name)}"] if _input(name) else []


def _repo() -> Path:
    if not (repo := Path(_input("repo"))).is_dir():
        raise UsageError(f"the input `repo` names {repo}, which is no folder. Put actions/checkout before this step.")
    return repo.resolve()


def _project() -> Path:
    return Path(os.environ.get("GITHUB_ACTION_PATH", ""))


def _scratch() -> Scratch:
    job = f"{os.environ.get('GITHUB_JOB')}-{os.environ.get('JOB_INDEX') or 0}"
    return Scratch(Path(os.environ["RUNNER_TEMP"], "npu-kernel-ci"), job, call_suffix(os.environ))
