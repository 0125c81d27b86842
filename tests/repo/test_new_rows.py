"""Which rows count as new work."""

import pytest

from ci_runner.pipeline.plan.changed_tests import changed_tests, new_rows
from ci_runner.repo.repository import Repository
from ci_runner.repo.selection.selector import select

HEADER = "testcase_name,input_shapes,input_dtypes,attributes,is_enabled,soc_series\n"
ONE, TWO = "math/add/tests/st/one.csv", "math/add/tests/st/two.csv"
FIRST, OFF = """first,"((8,),)",float16,"{'a': 1, 'b': 2}"\n""", 'off,"((4,),)",float16,,0\n'


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({ONE: OFF, TWO: FIRST}, set()),
        ({ONE: OFF + """first,[[8]],"('float16',)","{'b':2,'a':1}",True\n"""}, set()),
        ({ONE: FIRST + OFF + 'more,"((9,),)",float16\nlater,"((9,),)",float16,,0\n'}, {(ONE, 4)}),
        ({ONE: FIRST + OFF.replace(",0", ",1")}, {(ONE, 3)}),
        ({ONE: FIRST.replace("\n", ",,Ascend950\n") + OFF}, {(ONE, 2)}),
        ({TWO: FIRST.replace("8", "16")}, {(TWO, 2)}),
    ],
    ids=["moved", "spelled otherwise", "added", "enabled", "other SoCs", "same name in another file"],
)
def test_a_row_is_new_if_it_tests_something_else(ops, files, expected):
    ops.add("math/add")
    ops.write(ONE, HEADER + FIRST + OFF)
    ops.commit()
    for file, rows in files.items():
        ops.write(file, HEADER + rows)
    repository = Repository(ops.root)
    assert new_rows(repository, select(repository, "HEAD")) == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"tests/one.csv": FIRST}, ["rows moved to math/add/tests"]),
        ({"tests/one.csv": FIRST.replace("8", "9")}, ["rows moved to math/add/tests", "rows changed"]),
        ({"tests/st/two.csv": FIRST}, []),
        ({"tests/st/arch35/one.csv": FIRST + OFF}, ["rows dropped"]),
    ],
    ids=["to another folder", "and changed", "within the folder", "another folder had it already"],
)
def test_rows_that_move_are_not_called_dropped(ops, files, expected):
    ops.add("math/add")
    for file in (ONE, "math/add/tests/st/arch35/one.csv"):
        ops.write(file, HEADER + FIRST)
    ops.write("math/add/tests/x.bin", "1234")
    ops.commit()
    ops.git("rm", "-q", ONE, "math/add/tests/x.bin")
    for file, rows in files.items():
        ops.write(f"math/add/{file}", HEADER + rows)
    repository = Repository(ops.root)
    assert [notice.message for notice in changed_tests(repository, select(repository, "HEAD"))] == [
        "the data file math/add/tests/x.bin is deleted",
        *(f"{ONE}: {what}: first" for what in expected),
    ]
