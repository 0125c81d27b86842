"""Which rows an operator gets, and how they fit its signature."""

import math
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ci_runner.cases.budget import memory_needed, spread
from ci_runner.cases.case_list import row_names
from ci_runner.domain.case import Case, Origin
from ci_runner.domain.errors import CaseFault
from ci_runner.domain.signature import Attribute
from ci_runner.domain.socs import SocTable
from ci_runner.domain.status import Ending

SOC = SocTable().require("ascend910b")


def test_own_rows_are_those_of_the_socs_folders_and_series(sketch):
    op = sketch()
    op.rows({"testcase_name": "any"}, {"testcase_name": "950", "soc_series": "('Ascend950',)"})
    op.rows(
        {"testcase_name": "here"}, {"testcase_name": "not", "soc_series": "('-Ascend910B',)"}, path="st/arch22/a.csv"
    )
    op.rows({"testcase_name": "there"}, path="st/arch35/a.csv")
    op.write("ut/timings.csv", "kernel,microseconds\nadd,3\n")
    assert [(case.name, case.origin) for case in op.plan()] == [("any", Origin.OWN), ("here", Origin.OWN)]
    assert row_names(op.root, op.operator, SOC, SocTable()) == ("any", "here")


def test_rows_under_the_earlier_name_of_the_socs_folder_are_its_own(sketch):
    assert [case.origin for case in sketch().rows({}, path="st/arch32/a.csv").plan()] == [Origin.OWN]


def test_a_folder_of_a_soc_from_the_settings_holds_rows_for_that_soc_alone(sketch):
    op = sketch().rows({"testcase_name": "any"})
    for folder in ("mychip", "nickname", "V300"):
        op.rows({"testcase_name": folder}, path=f"st/{folder}/a.csv")
    socs = SocTable().with_soc("MyChip", "3510", ("Nickname",), ("V300",))
    assert [case.name for case in op.plan(socs)] == ["any"]
    assert set(row_names(op.root, op.operator, socs.require("mychip"), socs)) == {"any", "mychip", "nickname", "V300"}


@pytest.mark.parametrize(
    ("folder", "series"), [("st", "Ascend91OB"), ("st/arch2", ""), ("st/arch35", "('Ascend910B',)")]
)
def test_a_row_that_no_soc_would_run_is_a_skip_and_does_not_vanish(sketch, folder, series):
    op = sketch().rows({}).rows({"testcase_name": "lost", "soc_series": series}, path=f"{folder}/more.csv")
    _, lost = op.plan()
    assert (lost.name, lost.ending) == ("lost", Ending.DISABLED)
    assert "more.csv, row 2 is for no known SoC" in lost.reason


def test_without_own_rows_another_socs_are_borrowed_where_the_dtypes_exist(sketch):
    op = sketch().rows(
        {}, {"input_dtypes": "int64"}, {"is_enabled": "0"}, {"input_shapes": "(("}, path="st/arch35/a.csv"
    )
    assert [(case.name, case.origin) for case in op.plan()] == [("case0", Origin.BORROWED)]


def test_a_borrowed_row_takes_the_output_size_that_the_operator_infers(sketch):
    (case,) = sketch().rows({"output_shapes": "(80,)"}, path="st/arch35/a.csv").plan()
    assert case.outputs[0].shape == (40,)


def test_a_row_with_an_empty_input_is_not_borrowed(sketch):
    op = sketch().rows({"input_shapes": "(0, 4)"}, {}, path="st/arch35/a.csv")
    assert [case.name for case in op.plan()] == ["case1"]


def test_disabled_and_broken_rows_count_as_rows(sketch):
    disabled, broken = sketch().rows({"is_enabled": "False"}, {"input_shapes": "((4,"}).plan()
    assert disabled.ending is Ending.DISABLED
    assert broken.ending is Ending.BAD_TEST
    assert broken.reason.startswith("math/blend/tests/st/cases.csv, row 3: column input_shapes")


def test_aclnn_rows_are_skipped_and_leave_room_for_generated_cases(sketch):
    *generated, skipped = sketch().rows({"api_name": "aclnnBlend"}).plan()
    assert {case.origin for case in generated} == {Origin.GENERATED}
    assert skipped.ending is Ending.OTHER_LEVEL


def test_names_stay_unique_over_files(sketch):
    op = sketch().rows({}, path="st/a.csv").rows({}, path="st/b.csv")
    assert [case.name for case in op.plan()] == ["case0", "case0@b"]


def test_a_row_gets_one_slot_for_each_parameter(sketch):
    case = sketch(inputs="x* scale bias?").case(input_shapes="((2,), (3,), (4,), (), None)", output_shapes="(9,)")
    assert [tensor.shape for tensor in case.inputs[0]] == [(2,), (3,), (4,)]
    assert (case.inputs[1].shape, case.inputs[2]) == ((1,), None)


def test_attributes_take_their_declared_types_and_may_set_an_input(sketch):
    declared = [
        Attribute("alpha", "float", False),
        Attribute("sizes", "list_int", False),
        Attribute("keep", "bool", False),
    ]
    op = sketch(inputs="x axes$:int64", attributes=declared)
    case = op.case(
        input_shapes="((4,), (2,))",
        input_dtypes="(fp32, int64)",
        attributes="{'alpha': 2, 'sizes': 3, 'keep': 1, 'axis': [0, -1], 'extra': 0}",
    )
    assert repr(case.attributes) == "{'alpha': 2.0, 'sizes': (3,), 'keep': True}"
    assert op.steps(case).inputs()[1].tolist() == [0, -1]


@pytest.mark.parametrize("key", ["alhpa", "Alpha", "alpha_"])
def test_a_misspelled_attribute_does_not_leave_the_default_to_be_tested(sketch, key):
    case = sketch(attributes=[Attribute("alpha", "float", False, 1.0)]).case(attributes=repr({key: 2}))
    assert case.ending is Ending.BAD_TEST
    assert f"no {key!r}. Did you mean 'alpha'?" in case.reason


@pytest.mark.parametrize("given", [{"alpha": 2, "alpha2": 3}, {"alpha": None, "alpha2": 3}, {"#alpha": 2}, {"beta": 2}])
def test_other_keys_are_left_to_the_golden(sketch, given):
    case = sketch(attributes=[Attribute("alpha", "float", False, 1.0)]).case(attributes=repr(given))
    assert case.arguments == repr(given)


def test_an_output_shares_memory_by_name_or_by_index(sketch):
    assert sketch(inputs="grad var", outputs="var").case().inplace == {0: 1}
    assert sketch().case(output_inplace_indexes="(1,)").inplace == {0: 1}


def test_a_spreadsheets_decimal_comma_is_one_number(sketch):
    assert sketch().case(absolute_precision="1,00E-03").outputs[0].tolerance.atol == 0.001


def test_outputs_that_a_row_leaves_out_are_inferred(sketch):
    case = sketch().case(input_dtypes="fp16", output_shapes="", output_dtypes="", precision_tolerances="(0.01, 0.02)")
    (output,) = case.outputs
    assert (output.shape, output.dtype.name, output.tolerance.rtol) == ((40,), "float16", 0.01)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"input_shapes": "((4,),)"}, "requires the input x2"),
        ({"input_shapes": "((4,), (4,), (4,))"}, "3 inputs, but the operator has 2 (x1, x2)"),
        ({"attributes": "{}"}, "requires 'dim'"),
        ({"attributes": "{'dim': 0.5}"}, "'dim' is declared int"),
        ({"attributes": "{'dim': 0, 'x2': 'all'}"}, "must be numbers"),
        ({"output_inplace_indexes": "(7,)"}, "no input 7"),
    ],
)
def test_a_row_that_does_not_fit_the_signature_is_an_error(sketch, row, cause):
    planned = sketch(attributes=[Attribute("dim", "int", True)]).case(**{"attributes": "{'dim': 0}", **row})
    assert planned.ending is Ending.BAD_TEST
    assert cause in planned.reason


numbers = st.integers(-2, 5) | st.sampled_from([0.5, math.inf, math.nan, 2**64, True, None])
cells = st.recursive(
    numbers | st.sampled_from(["fp16", "ND", "ELEWISE", {}, {"dim": (0, 1)}, {"x": 1}, {"other": [[1], 2]}]),
    lambda inner: st.lists(inner, max_size=3).map(tuple),
    max_leaves=6,
).map(repr)
COLUMNS = [
    *(f"{side}_{name}" for side in ("input", "output") for name in ("shapes", "dtypes", "formats", "ori_shapes")),
    *("attributes", "input_data_ranges", "precision_tolerances", "absolute_precision", "output_inplace_indexes"),
    *("soc_series", "is_enabled", "stc_input_as_list_distribution", "manual_input_binaries"),
]


@settings(max_examples=100, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(row=st.dictionaries(st.sampled_from(COLUMNS), cells, min_size=1, max_size=2))
def test_any_row_is_a_case_with_inputs_or_has_a_reason(sketch, row):
    op = sketch(inputs="x* other?", attributes=[Attribute("dim", "int", False)])
    planned = op.rows(row).plan()[0]
    if isinstance(planned, Case):
        with suppress(CaseFault):
            assert len(op.steps(planned).inputs()) == 2
    else:
        assert planned.reason


def test_an_attribute_may_be_infinite(sketch):
    op = sketch(attributes=[Attribute("limits", "list_float", False)])
    assert op.case(attributes="{'limits': [inf, 1]}").attributes["limits"] == (math.inf, 1.0)


def test_a_limit_keeps_each_dtype_and_a_spread_of_sizes(sketch):
    rows = [
        {
            "testcase_name": f"{dtype}_{n}",
            "input_shapes": f"(({n},), ({n},))",
            "input_dtypes": dtype,
            "output_dtypes": dtype,
        }
        for dtype in ("fp32", "fp16")
        for n in range(1, 10)
    ]
    cases = sketch().rows(*rows).plan()
    assert [case.name for case in spread(cases, 6)] == ["fp32_1", "fp32_5", "fp32_9", "fp16_1", "fp16_5", "fp16_9"]
    assert spread(cases, 100) == cases


def test_the_memory_of_a_huge_case_is_known_without_making_it(sketch):
    case = sketch().case(input_shapes="((1099511627776,), (1,))")
    assert 4 * 4 * 2**40 <= memory_needed(case) <= 16 * 4 * 2**40


def test_an_attribute_may_have_the_suffix_of_the_vendors_generated_python(sketch):
    op = sketch(attributes=[Attribute("nan", "float", True)])
    assert op.case(attributes="{'nan_in__': 1}").attributes == {"nan": 1.0}


def test_a_private_attribute_is_no_misspelling_of_a_public_one(sketch):
    op = sketch(attributes=[Attribute("paddings", "list_int", False, ())])
    assert op.case(attributes="{'@padding': [1]}").attributes == {"@padding": (1,)}


def test_values_are_broadcast_and_given_for_each_tensor_of_a_list(sketch):
    op = sketch(inputs="x1* x2")
    steps = op.steps(input_shapes="(((2,), (3,)), (2, 2))", attributes="{'x1': [[1, 2], 5], 'x2': [7, 8]}")
    (first, second), x2 = steps.inputs()
    assert (first.tolist(), second.tolist(), x2.tolist()) == ([1, 2], [5, 5, 5], [[7, 8], [7, 8]])
