import math
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ci_runner.cases.rows.cells import CellError, parse_cell

seeded = settings(max_examples=200, derandomize=True, deadline=None, database=None)
words = st.text(st.characters(min_codepoint=32, max_codepoint=126) | st.sampled_from("形状，（"), max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**70), 2**70) | st.floats() | words,
    lambda inner: (
        st.lists(inner, max_size=4) | st.lists(inner, max_size=4).map(tuple) | st.dictionaries(words, inner, max_size=3)
    ),
    max_leaves=10,
)


@seeded
@given(values)
def test_whatever_python_prints_reads_back(value):
    assert repr(parse_cell(repr(value))) == repr(value)


@seeded
@given(
    st.lists(
        st.sampled_from([*"()[]{},:'\"-+. \\e0x_", "1", "inf", "float(", "None", "a", "，", "²", "\0"]), max_size=12
    )
)
def test_any_text_is_a_value_or_a_cell_error(pieces):
    with suppress(CellError):
        value = parse_cell("".join(pieces))
        assert isinstance(value, tuple | list | dict | str | int | float | None)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("((-inf, float('inf')),)", ((-math.inf, math.inf),)),
        ("-float('inf')", -math.inf),
        ("(ND, NCHW)", ("ND", "NCHW")),
        ("TRUE", True),
        ("1.00E-08", 1e-8),
        ("('int8')", "int8"),
        ("((2, 3),(4,), (05, 6))", ((2, 3), (4,), (5, 6))),
        ("((2, 3))", (2, 3)),
        ("（（2，3），）", ((2, 3),)),
        ("{‘mode’： ‘mean’}", {"mode": "mean"}),
        ("{'mode': 'relu'''}", {"mode": "relu"}),
        ("", None),
    ],
)
def test_the_forms_that_people_type(text, value):
    assert parse_cell(text) == value


def test_minus_zero_keeps_its_sign_where_asked():
    assert repr(parse_cell("(-0, 0)", signed_zero=True)) == "(-0.0, 0)"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("__import__('os').system('true')", "found '\\('"),
        ("2 * 3", "found '\\*'"),
        ("((2, 3), (4,)", "found the end of the cell"),
        ("(,)", "expected a value"),
        ("(" * 100_000, "nest more than 16"),
        ("1," * 200_000, "the limit is 200,000"),
        ("9" * 5000, "too large"),
    ],
    ids=lambda value: value[:20],
)
def test_code_and_monsters_are_refused(text, cause):
    with pytest.raises(CellError, match=cause):
        parse_cell(text)
