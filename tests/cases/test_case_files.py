"""`cases` on files as people save them."""

import csv
import io

import pytest

HEADER = ["testcase_name", "input_shapes", "input_dtypes", "output_shapes", "output_dtypes", "attributes", "remark"]
ROWS = [
    ["尾块_fp16", "((3, 37), (37,))", "('float16',)", "((3, 37),)", "('float16',)", "{'axis': -1}", "非对齐的尾块"],
    ["list", "(((2,), (3,)), None, ())", "(fp32, int8, bf16)", "((5,),)", "('float32',)", "", ""],
]
EXPECTED = [
    ("尾块_fp16", [[3, 37], [37]], ["float16", "float16"], {"axis": -1}),
    ("list", [[[2], [3]], None, []], [["float32", "float32"], None, "bfloat16"], {}),
]


def text(rows=(HEADER, *ROWS), **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


@pytest.fixture
def read(cli, tmp_path):
    def run(content):
        (tmp_path / "cases.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return cli("cases", tmp_path / "cases.csv", "--json")

    return run


@pytest.fixture
def row(read):
    def run(**cells):
        cells = {**dict(zip(HEADER, ROWS[0], strict=True)), **cells}
        return read(text([list(cells), list(cells.values())])).json

    return run


SAVED = {
    "plain": text(lineterminator="\n"),
    "old mac": text(lineterminator="\r"),
    "bom": text().encode("utf-8-sig"),
    "gbk": text().encode("gbk"),
    "utf-16 with tabs": text(delimiter="\t").encode("utf-16"),
    "semicolons": text(delimiter=";"),
    "separator line": "sep=;\n" + text(delimiter=";"),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "title": "Cases of blend, second draft,,,\n\n" + text(),
    "blank rows": text([HEADER, [], ROWS[0], [""] * 7, ROWS[1], []]),
    "typed header": text([[f" {name.replace('_', ' ').title()} " for name in HEADER], *ROWS]),
    "empty columns": text([["", *cells, "", ""] for cells in (HEADER, *ROWS)]),
    "pasted twice": text([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "comment": text([HEADER, ["# the first ones"], *ROWS]),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_gives_the_same_cases_however_it_was_saved(read, content):
    done = read(content)
    assert (done.exit_code, done.json["problems"]) == (0, [])
    assert [(c["name"], c["input_shapes"], c["input_dtypes"], c["attributes"]) for c in done.json["cases"]] == EXPECTED


def test_accents_in_utf_8_are_not_taken_for_gbk(read):
    name = "Seë_Dôsé_Miçsäörö"
    assert read(text([HEADER, [name, *ROWS[1][1:]]])).json["cases"][0]["name"] == name


@pytest.mark.parametrize(
    ("cells", "key", "value"),
    [
        ({"input_shapes": "(8,)"}, "input_shapes", [[8]]),
        ({"input_shapes": "[[2, 3]]"}, "input_shapes", [[2, 3]]),
        ({"input_shapes": "((0, 3), ())"}, "input_shapes", [[0, 3], []]),
        ({"input_shapes": "((4, 1), (5,))", "output_shapes": "ELEWISE"}, "output_shapes", [[4, 5]]),
        ({"input_shapes": "(((2,), (3,)),)", "input_dtypes": "((fp16, int8),)"}, "input_dtypes", [["float16", "int8"]]),
        (
            {"input_shapes": "(((2,), (3,)), (1,))", "input_dtypes": "(fp16, fp16, int8)"},
            "input_dtypes",
            [["float16"] * 2, "int8"],
        ),
        (
            {"input_shapes": "", "stc_inputs": "[[1], [2], [3]]", "stc_input_as_list_distribution": "[2]"},
            "input_shapes",
            [[[1], [2]], [3]],
        ),
        ({"attributes": "{'a': 1}", "other_runtime_params": "{'b': [2]}"}, "attributes", {"a": 1, "b": [2]}),
        ({"attributes": "{'low': -inf}"}, "attributes", {"low": "-inf"}),
        ({"is_enabled": "FALSE"}, "enabled", False),
        ({"api_name": "aclnnAdd", "tensor_view_shapes": "((2,),)", "tensor_dtypes": "int8"}, "level", "aclnn"),
    ],
)
def test_each_cell_form(row, cells, key, value):
    assert row(**cells)["cases"][0][key] == value


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"input_shapes": "((3, -1),)"}, "column input_shapes: a dimension is a whole number from 0, not -1"),
        ({"input_shapes": ""}, "column input_shapes: the cell is empty"),
        ({"input_dtypes": "('flaot16',)"}, "column input_dtypes: unknown dtype 'flaot16'"),
        ({"input_shapes": "((1,), (1,), (1,))", "input_dtypes": "(fp16, fp16)"}, "tensor 3 of 3 has no dtype"),
        ({"attributes": "axis=1"}, "found '=', in 'axis=1'. An example: {'axis': 0}"),
        ({"input_data_ranges": "((identity,),)"}, "column input_data_ranges: a range is (lowest, highest)"),
        ({"precision_tolerances": "0.001"}, "column precision_tolerances: a tolerance is (rtol,"),
        ({"absolute_precision": "tight"}, "column absolute_precision: expected a number"),
        ({"is_enabled": "later"}, "column is_enabled: expected True or False"),
        ({"testcase_name": ""}, "Give the row a name"),
    ],
)
def test_a_broken_cell_is_named(row, cells, cause):
    found = row(**cells)
    assert found["cases"] == []
    assert cause in found["problems"][0]["message"]


def test_a_broken_row_has_its_line_and_leaves_the_others(read):
    done = read("A title\n" + text([HEADER, ROWS[0], [], [*ROWS[1], "surplus"], ROWS[0], ["last", *ROWS[1][1:]]]))
    assert done.exit_code == 1
    assert [case["name"] for case in done.json["cases"]] == ["尾块_fp16", "last"]
    surplus, twice = done.json["problems"]
    assert (surplus["row"], twice["row"]) == (5, 6)
    assert "8 cells" in surplus["message"]
    assert "row 3 has the name" in twice["message"]


@pytest.mark.parametrize(
    ("end", "problems"),
    [("0.5,key=1 same size, any rank", 0), ("0.5,尾块,单核", 0), ("0,5,a decimal comma", 1), ("0.5,,shifted on", 1)],
)
def test_only_a_remark_at_the_end_may_hold_a_comma_unquoted(read, end, problems):
    done = read(f"testcase_name,input_shapes,input_dtypes,absolute_precision,remark\nfirst,[[1]],int8,{end}\n")
    assert (len(done.json["cases"]), len(done.json["problems"])) == (1 - problems, problems)


def test_an_open_quote_does_not_swallow_the_rows_after_it_in_silence(read):
    done = read(f'{",".join(HEADER)}\nfirst,[[1]],int8,[[1]],int8,,"a remark\nsecond,[[1]],int8,[[1]],int8,,\n')
    assert done.exit_code == 1
    assert done.json["problems"][0]["row"] == 2
    assert [case["name"] for case in done.json["cases"]] == ["second"]


def test_a_quote_that_stays_open_for_hundreds_of_lines_is_a_problem_of_its_row(read):
    (problem, *_) = read(f'{",".join(HEADER)}\nfirst,[[1]],int8,[[1]],int8,,"' + "a remark\n" * 300).json["problems"]
    assert (problem["row"], problem["message"][:20]) == (2, "a quote is left open")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a case file"),
        (b"PK\x03\x04\x80\x81\xff\x00\xfe", "not"),
        (text([["name", *HEADER[1:]], *ROWS]), "no testcase_name column"),
        (text([[*HEADER, "input_shapes"], *ROWS]), "input_shapes twice"),
    ],
)
def test_a_file_that_is_no_case_file_is_a_problem(read, content, cause):
    (problem,) = read(content).json["problems"]
    assert cause in problem["message"]


def test_an_operator_is_read_by_name(cli, examples):
    done = cli("cases", "--repo", examples, "--op", "row_sum")
    assert done.exit_code == 0
    assert "short_tail_fp16  float16[21, 13]" in done.stdout


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("is_enable", "is_enabled"), ("input_data_range", "input_data_ranges"), ("input_format", "input_formats")],
)
def test_a_misspelt_column_is_a_problem_and_not_a_silent_default(row, typed, meant):
    (problem,) = row(**{typed: ""})["problems"]
    assert f"{typed}. Did you mean {meant}?" in problem["message"]
    assert not row(**{typed: "", meant: ""})["problems"]


def test_many_files_keep_their_order_and_their_problems(cli, tmp_path):
    files = [tmp_path / f"{number}.csv" for number in range(30)]
    for number, file in enumerate(files):
        file.write_text(text([HEADER, [f"case_{number}", *ROWS[1][1:]], *[["broken", "(("]] * (number == 17)]))
    done = cli("cases", *files, "--json")
    assert [case["name"] for case in done.json["cases"]] == [f"case_{number}" for number in range(30)]
    assert [(problem["file"], problem["row"]) for problem in done.json["problems"]] == [(str(files[17]), 3)]
