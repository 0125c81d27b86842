from xml.etree import ElementTree

import pytest
from junitparser import Error, Failure, JUnitXml, Skipped

from ci_runner.domain.findings import LintFinding, Severity
from ci_runner.reports.writer import write_reports
from tests.reports.samples import HOSTILE, case, every_status, hostile, run

# What junit-10.xsd, the schema of Jenkins' xUnit plugin, allows: required attributes, optional ones, and children.
SCHEMA = {
    "testsuites": ("", "name time tests failures errors", "testsuite"),
    "testsuite": ("name tests failures errors", "time skipped", "properties testcase system-out system-err"),
    "properties": ("", "", "property"),
    "property": ("name value", "", ""),
    "testcase": ("name", "time classname", "skipped error failure system-out system-err"),
    **dict.fromkeys(("skipped", "error", "failure"), ("", "type message", "")),
    "system-out": ("", "", ""),
}


def read_back(results, out):
    write_reports(results, out)
    return [test for suite in JUnitXml.fromfile(str(out / "junit.xml")) for test in suite]


def test_each_status_has_its_junit_form(tmp_path):
    tests = {test.name: test for test in read_back(every_status(), tmp_path)}
    assert {name: [type(result) for result in test.result] for name, test in tests.items()} == {
        "good": [],
        "no_golden": [],
        "stale": [Failure],
        "wrong": [Failure],
        "old": [Skipped],
        "broken_row": [Error],
        "gather": [Skipped],
    }
    assert "uncompared" in tests["no_golden"].system_out
    assert "op_kernel/softsign.h:88" in tests["stale"].result[0].text
    totals = ElementTree.parse(tmp_path / "junit.xml").getroot().attrib
    assert (totals["tests"], totals["failures"], totals["errors"]) == ("7", "2", "1")


@pytest.mark.parametrize("results", [every_status(), hostile(), run(verdict="nothing-to-test")])
def test_it_keeps_to_the_common_schema(tmp_path, results):
    write_reports(results, tmp_path)
    for element in ElementTree.parse(tmp_path / "junit.xml").iter():
        required, optional, children = (set(names.split()) for names in SCHEMA[element.tag])
        assert required <= set(element.attrib) <= required | optional
        assert {child.tag for child in element} <= children


def test_control_characters_are_spelled_out_and_chinese_is_kept(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a.log").write_bytes(HOSTILE.encode() + b"\xff")
    test = read_back(hostile(), tmp_path)[0]
    for text in (test.name, test.classname, test.result[0].message, test.system_out):
        assert "尾块\\x1b[31m\\x00\\x07" in text
        assert "]]> &amp;" in text


def test_a_lint_error_is_a_failure(tmp_path):
    lint = tuple(LintFinding("no-kernel", severity, "no kernel", "a/CMakeLists.txt", 3) for severity in Severity)
    [test] = read_back(run(lint=lint), tmp_path)
    assert (test.name, type(test.result[0])) == ("a/CMakeLists.txt:3 no-kernel", Failure)


@pytest.mark.parametrize("log", ["logs/link", "../secret", "logs/../../secret", "logs/folder/secret", "logs/\0"])
def test_a_log_is_never_read_from_outside_the_folder(tmp_path, log):
    (tmp_path / "secret").write_text("the token")
    (tmp_path / "out/logs").mkdir(parents=True)
    (tmp_path / "out/logs/link").symlink_to(tmp_path / "secret")
    (tmp_path / "out/logs/folder").symlink_to(tmp_path)
    [test] = read_back(run(case("failed", log=log)), tmp_path / "out")
    assert test.system_out is None


def test_a_link_in_a_reports_place_is_replaced(tmp_path):
    (tmp_path / "precious").write_text("mine")
    (tmp_path / "junit.xml").symlink_to(tmp_path / "precious")
    assert len(read_back(run(case()), tmp_path)) == 1
    assert (tmp_path / "precious").read_text() == "mine"
