"""Reports two things that pytest has no outcome for: uncompared cases, and operators of which nothing ran.

The plugin reads only pytest's reports, so that it also works in xdist's controller, which has no items.
"""

from collections.abc import Generator
from dataclasses import asdict, dataclass

import pytest

from ci_runner.domain.status import Status
from ci_runner.reports.headline import backend_name

_ATTRIBUTE = "npu_kernel_ci"


@dataclass(frozen=True)
class ItemResult:
    target: str
    backend: str
    status: str
    """The value of a `Status`, since xdist sends only plain types."""
    reason: str
    tested: bool


ITEM_RESULT = pytest.StashKey[ItemResult]()


def _item_result(report: pytest.TestReport | pytest.CollectReport) -> ItemResult | None:
    fields = getattr(report, _ATTRIBUTE, None)
    return ItemResult(**fields) if fields else None


class Reporting:
    def __init__(self) -> None:
        self._results: list[ItemResult] = []

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if item_result := item.stash.get(ITEM_RESULT, None):
            setattr(report, _ATTRIBUTE, asdict(item_result))
            if report.skipped:  # A skip is reported at the row, and not at the line of this plugin that skipped it.
                path, line, _ = item.reportinfo()
                report.longrepr = (str(path), (line or 0) + 1, f"Skipped: {item_result.reason}")
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "setup" and (item_result := _item_result(report)):
            self._results.append(item_result)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport | pytest.CollectReport) -> tuple[str, str, str] | None:
        item_result = _item_result(report)
        if item_result and item_result.status == Status.UNCOMPARED and report.when == "call" and report.passed:
            return "uncompared", "u", "UNCOMPARED"
        return None

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.OK and self._untested():
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not self._results:
            return
        backends = " and ".join(sorted({backend_name(item_result.backend) for item_result in self._results}))
        terminalreporter.section(f"npu-kernel-ci: {backends}")
        for target, reason in dict.fromkeys(
            (it.target, it.reason) for it in self._results if it.status == Status.UNCOMPARED
        ):
            terminalreporter.line(f"uncompared: {target}: {reason}", yellow=True)
        for target, reason in self._untested().items():
            terminalreporter.line(f"untested: {target}: no case ran ({reason})", red=True)

    def _untested(self) -> dict[str, str]:
        tested = {it.target for it in self._results if it.tested or it.status != Status.SKIPPED}
        return {
            item_result.target: item_result.reason for item_result in self._results if item_result.target not in tested
        }
