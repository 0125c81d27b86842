"""A test bench: one operator whose kernel holds many snippets, so that they share one build. And runs of the examples."""

import json
import os
import shutil
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from ci_runner.backends.npu.doctor.conformance.model import ModelBench, kernel_source, padded
from ci_runner.domain.errors import OperatorFault
from ci_runner.domain.socs import SocTable
from ci_runner.kernels.conformance.benches import VECTOR
from ci_runner.kernels.conformance.tables import exact
from ci_runner.settings import ENV_PREFIX, Settings
from tests.model.evidence.trace_collector import TRACES
from tests.model.evidence.tracing import tracing


def pytest_configure(config):
    config.pluginmanager.register(TRACES)


@dataclass(frozen=True)
class Ran:
    y: np.ndarray | None
    findings: tuple
    log: str
    profile: dict | None = None

    @property
    def kinds(self):
        return {finding.kind + ("?" if finding.severity == "warning" else "") for finding in self.findings}


class Bench:
    BYTES = 4096
    UNTOUCHED = 0xAB

    def __init__(
        self, root, cache, snippets, auto_sync=True, kernel=VECTOR, size=BYTES, soc="ascend910b", traced=False, **given
    ):
        """What a `traced` bench runs for a test that is marked `compares` counts as tested."""
        self._size = size
        self._names = list(snippets)
        machine = {name: os.environ.get(ENV_PREFIX + name.upper()) for name in ("toolchain_dir", "compiler")}
        settings = Settings(cache_dir=cache, **given, **{name: value for name, value in machine.items() if value})
        source = kernel_source(kernel, size, list(snippets.values()))
        self._soc = SocTable().require(soc)
        self._model = ModelBench(root, source, self._soc, settings, auto_sync=auto_sync)
        self._tracing = (lambda: tracing(settings)) if traced else nullcontext

    def run(self, name, a=(), b=(), *, cores=1, b_bytes=None, output_bytes=None):
        """The inputs are padded with zeros. A launch that does not reach its end has no `y`."""
        inputs, number = [padded(a, self._size), padded(b, b_bytes or self._size)], self._names.index(name)
        try:
            with self._tracing():
                execution = self._model.launch(number, number, inputs, output_bytes or self._size, cores)
        except OperatorFault as fault:
            assert all(finding.kind != "compile-error" for finding in fault.findings), fault.log
            return Ran(None, fault.findings, TRACES.current.read(fault.log, self._soc.npu_arch))
        log = TRACES.current.read(execution.log, self._soc.npu_arch)
        return Ran(execution.outputs[0], execution.findings, log, execution.profile)

    def check(self, name, row):
        """That a row of a table gives what numpy gives, and leaves every other byte alone."""
        a, b = row.inputs()
        expected = np.full(self.BYTES, self.UNTOUCHED, np.uint8).view(row.target)
        with np.errstate(all="ignore"):
            row.expect(a, b, expected)

        ran = self.run(name, a, b)

        assert ran.findings == ()
        actual, expected = ran.y.view(row.compared), expected.view(row.compared)
        if row.ulps:
            np.testing.assert_array_max_ulp(actual, expected, row.ulps)
        else:
            np.testing.assert_array_equal(exact(actual), exact(expected))


@pytest.fixture(scope="session")
def new_bench(tmp_path_factory, build_cache):
    return lambda *arguments, **options: Bench(tmp_path_factory.mktemp("bench"), build_cache, *arguments, **options)


@pytest.fixture
def add_example(examples):
    """Copies in one of the families that `examples` leaves out."""
    return lambda family: shutil.copytree(Path(__file__).parents[2] / "examples" / family, examples.root / family)


@pytest.fixture
def run_example(cli, examples, tmp_path):
    """Gives the exit code and the results, of one case or of all."""

    def run(operator, case=None, *options, soc="ascend910b"):
        target = ("--backend", "cpu", "--op", operator, "--soc", soc, *(("--case", case) if case else ()))
        done = cli("run", "--repo", examples, *target, "--jobs", 1, "--out", tmp_path / "out", *options)
        results = json.loads((tmp_path / "out/results.json").read_text())["results"]
        return done.exit_code, results[0] if case else results

    return run


@pytest.fixture
def blames(examples):
    """Whether a result has a finding of this kind at the one line of the file that holds `piece`."""

    def check(result, kind, file, piece, severity="error"):
        (line,) = (n for n, text in enumerate((examples.root / file).read_text().splitlines(), 1) if piece in text)
        findings = {(it["kind"], it["severity"], it["file"], it["line"]) for it in result["findings"]}
        return (kind, severity, file, line) in findings

    return check
