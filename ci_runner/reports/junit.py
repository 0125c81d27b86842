"""`junit.xml`: a suite for each operator and SoC, valid under the schema that Jenkins' xUnit plugin enforces."""

from collections import defaultdict
from collections.abc import Mapping
from xml.etree import ElementTree

from junit_xml import TestCase, TestSuite

from ci_runner.domain.findings import LintFinding, Severity
from ci_runner.domain.results import CaseResult, Results
from ci_runner.reports.escaping import clipped, one_line, printable
from ci_runner.reports.outcome import Outcome, outcome
from ci_runner.reports.text import explain

_MESSAGE_CHARACTERS = 1000


def render_junit(results: Results, logs: Mapping[str, str]) -> str:
    suites: defaultdict[str, list[TestCase]] = defaultdict(list)
    for result in results.results:
        suite = one_line(f"{result.operator}.{result.soc}")
        suites[suite].append(_test_case(result, suite, logs.get(result.log or "")))
    for finding in results.lint:
        if finding.severity is Severity.ERROR:
            suites["lint"].append(_lint_case(finding))

    properties = {"backend": one_line(results.backend), "seed": results.seed, "verdict": results.verdict}
    root = ElementTree.Element("testsuites", name="npu-kernel-ci", time=f"{results.seconds:.3f}")
    root.extend([TestSuite(name, cases, properties=properties).build_xml_doc() for name, cases in suites.items()])
    for total in ("tests", "failures", "errors"):
        root.set(total, str(sum(int(element.attrib[total]) for element in root)))
    # The schema knows no `disabled`, and allows three decimals.
    for element in (*root, *root.iter("testcase")):
        element.attrib.pop("disabled", None)
        element.set("time", f"{float(element.get('time', 0)):.3f}")
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, encoding="unicode") + "\n"


def _test_case(result: CaseResult, suite: str, log: str | None) -> TestCase:
    case = TestCase(one_line(result.case), suite, sum(result.seconds.values()), stdout=log)
    kind = outcome(result)
    message = printable(clipped(result.reason, _MESSAGE_CHARACTERS)) or kind.value
    if kind is Outcome.FAILED:
        cause = next((finding.kind for finding in result.findings if finding.severity is Severity.ERROR), kind.value)
        case.add_failure_info(message, explain(result), one_line(cause))
    elif kind is Outcome.ERROR:
        case.add_error_info(message, explain(result))
    elif kind is Outcome.ALREADY_FAILING:
        case.add_skipped_info(f"pre-existing: {message}", explain(result))
    elif kind is Outcome.SKIPPED:
        case.add_skipped_info(message)
    elif kind is Outcome.UNCOMPARED:
        case.stdout = f"uncompared: it ran, but its outputs were not compared with a golden\n{explain(result)}".strip()
    elif result.findings:
        case.stdout = explain(result)
    return case


def _lint_case(finding: LintFinding) -> TestCase:
    case = TestCase(one_line(f"{finding.file}:{finding.line} {finding.rule}"), "lint")
    case.add_failure_info(printable(finding.message), failure_type=one_line(finding.rule))
    return case
