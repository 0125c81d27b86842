"""A repository's own test programs and pytest files, run on a leased device in a copy of the repository."""

import re
import time
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

from ci_runner.backends.npu.machine.devices import Devices
from ci_runner.backends.npu.machine.tools import BUILD_SECONDS, after, ending, follow
from ci_runner.backends.npu.packages.checkout import copy_checkout
from ci_runner.backends.npu.shared_state import SharedState
from ci_runner.backends.protocol import SuiteOutcome
from ci_runner.cache.store import digest
from ci_runner.domain.comparison import Comparison
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.status import Ending
from ci_runner.process.child import Finished
from ci_runner.settings import Suite

_FINDINGS_SHOWN = 20


@dataclass(frozen=True)
class _BuiltSuite:
    copy: Path
    failure: SuiteOutcome | None = None


class Suites:
    """However many selected operators a suite is tied to, it is built once and each of its items runs once."""

    def __init__(self, root: Path, shared: SharedState, devices: Devices) -> None:
        self._root, self._shared, self._devices = root, shared, devices

    def run(self, suite: Suite, item: str) -> SuiteOutcome:
        built = self._shared.once(("suite", str(self._root), suite.name), _BuiltSuite, lambda: self._build(suite))
        key = ("suite", str(self._root), suite.name, item)
        return built.failure or self._shared.once(key, SuiteOutcome, lambda: self._run(suite, item, built.copy))

    def _environment(self) -> dict[str, str]:
        # Builds such as vllm-ascend's ask npu-smi for the chip, unless this names it.
        return {**self._shared.toolkit.env, "SOC_VERSION": self._shared.machine.chip_name.lower()}

    def _build(self, suite: Suite) -> _BuiltSuite:
        copy = self._shared.folder("suites", digest(str(self._root))) / suite.name
        copy_checkout(self._root, copy)
        if not suite.build:
            return _BuiltSuite(copy)
        self._shared.announce(f"building the suite {suite.name}")
        done = follow(["bash", "-ec", suite.build], cwd=copy, env=self._environment(), give_up=after(BUILD_SECONDS))
        failure = SuiteOutcome(Ending.FAULT, f"the suite's build {ending(done)}", log=done.output)
        return _BuiltSuite(copy, None if done.ok else failure)

    def _run(self, suite: Suite, item: str, copy: Path) -> SuiteOutcome:
        report = self._shared.folder("suites") / f"{digest(str(copy), item)}.xml"
        is_pytest, lines = item in suite.pytest, []
        pytest = ["bash", "-ec", f'{suite.python} -m pytest "$@"', "pytest", f"--junitxml={report}", item]
        with self._devices.next_free() as lease:
            began = time.perf_counter()
            done = follow(
                pytest if is_pytest else ["bash", "-ec", item],
                cwd=copy,
                env={**self._environment(), "ASCEND_RT_VISIBLE_DEVICES": str(lease.device.id)},
                give_up=after(suite.timeout),
                on_line=lambda line: lines.append(line) if suite.expect and re.search(suite.expect, line) else None,
                pass_fds=lease.locks,
            )
            seconds = time.perf_counter() - began
            outcome = _of_pytest(done, report) if is_pytest else _of_program(done, suite, matched=bool(lines))
            if outcome.ending is Ending.FAULT and (unfit := self._devices.examine(lease)):
                outcome = SuiteOutcome(Ending.OUR_FAULT, unfit)
        provenance = self._shared.provenance(str(lease.device))
        return replace(outcome, log=done.output, seconds=seconds, provenance=provenance)


def _of_program(done: Finished, suite: Suite, *, matched: bool) -> SuiteOutcome:
    """catlass's examples exit with 0 after a failed comparison too, so only a program's words can pass it."""
    if done.ok and not suite.expect:
        return SuiteOutcome(Ending.UNCOMPARED, "it exited with 0, but the suite does not say what to `expect` of it")
    if done.ok and matched:
        return SuiteOutcome(Ending.COMPARED, comparisons=(Comparison("output", "suite", True, 1),))
    reason = f"printed no line that matches {suite.expect!r}" if done.ok else ending(done)
    return SuiteOutcome(Ending.FAULT, f"the program {reason}")


def _of_pytest(done: Finished, report: Path) -> SuiteOutcome:
    try:
        tests = list(ElementTree.parse(report).iter("testcase"))
    except (OSError, ElementTree.ParseError):
        tests = []
    ran = [test for test in tests if test.find("skipped") is None]
    failures = [
        Finding(Kind.TEST_FAILURE, Severity.ERROR, f"{test.get('name')}: {problem.get('message', '')}"[:1000])
        for test in ran
        for problem in (*test.findall("failure"), *test.findall("error"))[:1]
    ]
    counts = f"{len(failures)} of {len(ran)} tests fail" if failures else ""
    comparisons = (Comparison("tests", "suite", not failures, len(ran), len(failures), counts),)
    if failures:
        return SuiteOutcome(Ending.FAULT, counts, tuple(failures[:_FINDINGS_SHOWN]), comparisons)
    if not done.ok:
        crashed = done.timed_out or done.returncode < 0 or done.returncode > 128
        return SuiteOutcome(Ending.FAULT if crashed else Ending.BAD_TEST, f"pytest {ending(done)}")
    if not tests:
        return SuiteOutcome(Ending.BAD_TEST, "pytest exited with 0, but reported no test")
    if not ran:
        return SuiteOutcome(Ending.OTHER_LEVEL, f"pytest skipped all of its {len(tests)} tests")
    return SuiteOutcome(Ending.COMPARED, comparisons=comparisons)
