"""Case files that are Excel workbooks."""

import io
import random
import zipfile

import pytest
from openpyxl import Workbook

from ci_runner.cases.rows.reader import read_rows

HEADER = ["testcase_name", "input_shapes", "input_dtypes", "attributes", "is_enabled"]
TESTS = "math/scaled_add/tests"


def workbook(edit=lambda book: None, **sheets):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    edit(book)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def packed(name, content):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return stream.getvalue()


@pytest.fixture
def found(cli, examples):
    def read(name, content):
        (examples.root / TESTS / name).write_bytes(content)
        listed = cli("cases", "--repo", examples, "--op", "scaled_add", "--json").json
        return [[it for it in listed[key] if it["file"].endswith(name)] for key in ("cases", "problems")]

    return read


def test_every_visible_sheet_with_a_header_holds_rows(found):
    def edit(book):
        book["old"].sheet_state = "hidden"
        book["small"].merge_cells("D4:D5")

    small = [["A title"], [], HEADER, ["a", "((8,),)", "fp16", "{'n': 1}", True], [7, 16, "fp32", None, 0]]
    other = [HEADER, ["b", "((9,),)", "int8"]]
    cases, problems = found("rows.XLSX", workbook(edit, notes=[["Read me"]], small=small, old=other, large=other))
    assert [(it["name"], it["row"], it["input_shapes"], it["attributes"], it["enabled"]) for it in cases] == [
        ("a", 4, [[8]], {"n": 1}, True),
        ("7", 5, [[16]], {"n": 1}, False),
        ("b", 2, [[9]], {}, True),
    ]
    assert problems == []


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xlsx", lambda: workbook(s=[HEADER, ["a", "(8,)", "fp16", "=D9"]]), "the formula has no value"),
        ("a.xlsx", lambda: workbook(s=[HEADER[1:]]), "no testcase_name"),
        ("a.xlsx", lambda: workbook(s=[HEADER])[:900], "damaged"),
        ("a.xlsx", lambda: b"version https://git-lfs.github.com/spec/v1\n", "damaged"),
        ("a.xlsx", lambda: packed("sheet.xml", bytes(65 << 20)), "more than 64 MiB"),
        ("a.xls", lambda: b"\xd0\xcf\x11\xe0" + "testcase_name".encode("utf-16-le"), "Save the file as .xlsx"),
        ("a.ods", lambda: packed("content.xml", "<p>testcase_name</p>"), "Save the file as .xlsx"),
        ("timings.xls", lambda: b"\xd0\xcf\x11\xe0microseconds", None),
        ("timings.xlsx", lambda: workbook(s=[["kernel", "microseconds"]]), None),
        ("~$a.xlsx", lambda: b"a lock file", None),
    ],
)
def test_rows_that_cannot_be_read_are_a_problem_and_other_tables_are_none(found, name, content, cause):
    cases, problems = found(name, content())
    assert cases == []
    assert [cause in it["message"] for it in problems] == ([True] if cause else [])


def test_a_damaged_workbook_gives_its_rows_or_a_problem(tmp_path):
    whole, draw = workbook(s=[HEADER, ["a", "(8,)", "fp16"]]), random.Random(0)
    for _ in range(60):
        at = draw.randrange(len(whole))
        (tmp_path / "a.xlsx").write_bytes(whole[:at] + draw.randbytes(2) + whole[at + 2 :])
        (row,) = read_rows(tmp_path / "a.xlsx")
        assert row.problem or row.inputs[0].shape == (8,)


def test_a_workbook_is_followed_to_its_data_and_its_lost_rows_are_told(cli, examples, tmp_path):
    file, header = examples.root / TESTS / "more.xlsx", [*HEADER[:3], "manual_input_binaries"]
    file.write_bytes(workbook(s=[header, ["a", "(8,)", "fp16", "../../../data/x.npy"], ["b", "(9,)", "fp16"]]))
    common = ("--repo", examples, "--base", examples.commit(), "--json")
    examples.write("data/x.npy", "")
    assert [it["path"] for it in cli("select", *common).json["operators"]] == ["math/scaled_add"]
    file.write_bytes(workbook(s=[header, ["b", "(9,)", "fp16"]]))
    notices = cli("run", *common, "--backend", "cpu", "--soc", "ascend310p", "--out", tmp_path / "out").json["notices"]
    assert f"{TESTS}/more.xlsx: rows dropped: a" in [notice["message"] for notice in notices]
