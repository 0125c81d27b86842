"""Goldens and the other plugins, in each convention."""

import sys
from importlib.util import find_spec

import numpy as np
import pytest

from ci_runner.domain.errors import CaseFault
from ci_runner.domain.signature import Attribute

ADD = "def golden(x1, x2): return x1 + x2"


def compared(steps, kernel=np.add):
    inputs = steps.inputs()
    outputs = kernel(*inputs)
    return steps.compare(outputs if isinstance(outputs, tuple) else [outputs], steps.golden(inputs))


def spec(op, body):
    op.write("assets/spec.py", f"import numpy as np\nclass BlendTestSpec:\n    {ADD}\n    {body}\n")
    return op


@pytest.mark.parametrize(
    "text",
    [
        "__golden__ = {'kernel': {'blend': 'f'}}\ndef f(a, b, **kwargs): return [a + b]",
        "def f(a, b): return a + b\n__golden__ = {'kernel': {'Blend': f}, 'aclnn': {'aclnnBlend': 'g'}}",
        "__spec__ = {'blend': 'S'}\nclass S:\n    @staticmethod\n    def golden(a, b): return a + b",
        "class S:\n    golden = 'numpy.add'\n__spec__ = {'blend': S}",
        "class G:\n    def __init__(self, **kwargs): pass\n    def __call__(self, a, b): return a + b\n"
        "class BlendTestSpec:\n    golden = G",
    ],
    ids=["table", "function", "spec", "dotted name", "callable class"],
)
def test_each_convention_passes_a_right_kernel_and_fails_a_wrong_one(sketch, text):
    op = sketch()
    op.write("assets/any_name.py", text)
    assert compared(op.steps())[0].passed
    assert not compared(op.steps(), np.subtract)[0].passed


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-8", "\r")])
@pytest.mark.parametrize("before", ["", "# 说明\n"])
def test_a_golden_is_found_however_it_was_saved(sketch, encoding, newline, before):
    op, text = sketch(), f"{before}__golden__ = {{'kernel': {{'blend': 'golden'}}}}\n{ADD}\n"
    op.write("assets/golden.py", "").write_text(text, encoding, newline=newline)
    assert compared(op.steps())[0].passed


@pytest.mark.parametrize(
    ("table", "encoding", "cause"),
    [
        ("{'kernel': {'blend': 'golden'}}", "utf-16", "Save it in UTF-8"),
        ("{'kernal': {'blend': 'golden'}}", "utf-8", "no level 'kernal'"),
        ("{'blend': 'golden'}", "utf-8", "no level 'blend'"),
    ],
)
def test_a_golden_that_would_go_unused_is_an_error(sketch, table, encoding, cause):
    op = sketch()
    op.write("assets/golden.py", "").write_text(f"__golden__ = {table}\n{ADD}\n", encoding)
    with pytest.raises(CaseFault, match=cause):
        compared(op.steps())


def test_a_golden_file_that_registers_nothing_is_named_as_the_cause(sketch):
    op = sketch()
    assert "npu-kernel-ci init" in op.steps().why_uncompared
    op.write("assets/golden.py", ADD)
    steps = op.steps()
    assert steps.golden(steps.inputs()) is None
    assert 'golden.py registers none for this kernel. Add `__golden__ = {"kernel": {"blend"' in steps.why_uncompared


def test_an_operator_may_be_named_like_an_interface_whose_specs_are_passed_over(sketch):
    assert compared(sketch("torch_blend").golden(ADD).steps())[0].passed
    op = sketch()
    op.write("assets/spec.py", f"class AclnnBlendTestSpec:\n    {ADD}")
    assert op.steps().golden(op.steps().inputs()) is None


@pytest.mark.parametrize(
    ("tolerance", "cause"),
    [
        ("{'flaot32': {'rtol': 0}}", "unknown dtype 'flaot32'"),
        ("{'float32': {'standrad': 'binary'}}", "Did you mean 'standard'"),
        ("{'float32': {'RTOL': 0}}", "Did you mean 'rtol'"),
    ],
)
def test_a_misspelt_tolerance_does_not_leave_the_default_in_use(sketch, tolerance, cause):
    with pytest.raises(CaseFault, match=cause):
        compared(spec(sketch(), f"tolerance = {tolerance}").steps())


def test_a_torch_golden_may_use_ttks_helpers_and_return_bfloat16(sketch, need):
    need(find_spec("torch"), "torch")
    op = sketch().golden("""
        from ttk.utilities.dtypes import numpy_to_torch_tensor
        def golden(x1, x2): return numpy_to_torch_tensor(x1) + numpy_to_torch_tensor(x2)
    """)
    assert compared(op.steps(input_dtypes="bf16", output_dtypes="bf16", standard="binary"))[0].passed


def test_a_golden_gets_wide_inputs_the_attributes_as_written_and_the_context(sketch):
    op = sketch(attributes=[Attribute("dims", "list_int", False), Attribute("alpha", "float", False, 3.0)]).golden("""
        def golden(x1, x2, *, dims, alpha, beta=5, **kwargs):
            assert (dims, alpha, beta, kwargs["extra"]) == ([0], 3.0, 5, (1,))
            assert "#note" not in kwargs
            assert x1.dtype.name == kwargs["input_dtypes"][0] == "float32" and kwargs["golden_mode"] == "Promote"
            assert (kwargs["short_soc_version"], kwargs["output_ori_shapes"]) == ("Ascend910B", ((40,),))
            return x1 + x2
    """)
    assert compared(
        op.steps(input_dtypes="fp16", output_dtypes="fp16", attributes="{'dims': [0], 'extra': (1,), '#note': 0}")
    )[0].passed


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_the_largest_value_of_a_promoted_golden_is_that_of_the_output(sketch, dtype):
    op = sketch().golden("""
        import numpy as np
        def golden(x1, x2): return np.where(x1 > x2, np.finfo(x1.dtype).max, np.finfo(x1.dtype).min)
    """)
    steps, top = op.steps(input_dtypes=dtype, output_dtypes=dtype), np.finfo(dtype).max

    assert compared(steps, lambda x1, x2: np.where(x1 > x2, top, -top))[0].passed
    assert not compared(steps, lambda x1, x2: np.where(x1 > x2, -top, top))[0].passed
    assert not compared(steps, lambda x1, x2: np.where(x1 > x2, top / 2, -top).astype(dtype))[0].passed


def test_the_largest_value_of_a_golden_that_was_not_promoted_is_only_itself(sketch):
    op = sketch().golden("""
        import numpy as np
        def golden(x1, x2): return np.full(x1.shape, np.finfo(np.float32).max, np.float32)
    """)
    steps = op.steps(input_dtypes="float16", output_dtypes="float16", standard="close")

    assert not compared(steps, lambda x1, x2: np.full_like(x1, np.finfo(np.float16).max))[0].passed


def test_a_golden_that_knows_only_the_operators_dtypes_gets_those(sketch):
    op = sketch().golden("def golden(x1, x2): return (x1 + x2) * {'float32': 1}[x1.dtype.name]")
    assert compared(op.steps())[0].passed


@pytest.mark.parametrize("standard", ["mixed", "close", "hf32"])
def test_a_golden_cannot_change_the_inputs(sketch, standard):
    steps = (
        sketch(inputs="x1 x2 x3")
        .golden("def golden(*xs):\n    for x in xs: x[:] = 0\n    return xs[0]")
        .steps(input_shapes="((40,), (40,), (40,))", input_dtypes="(fp16, int32, fp32)", standard=standard)
    )
    inputs = steps.inputs()
    steps.golden(inputs)
    assert all(map(np.array_equal, inputs, steps.inputs()))


def test_plugins_leave_nothing_behind_and_share_no_modules(sketch, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.chdir(tmp_path)
    all_steps = []
    for name, sign in (("first", 1), ("second", -1)):
        op = sketch(name).golden("""
            def golden(x1, x2):
                from helpers.sign import SIGN
                open("dump.bin", "w").close()
                return x1 + SIGN * x2
        """)
        op.write("assets/helpers/sign.py", f"SIGN = {sign}")
        all_steps.append(op.steps())
    before, path = set(tmp_path.rglob("*")), list(sys.path)
    assert [compared(steps)[0].passed for steps in all_steps * 2] == [True, False] * 2
    assert (set(tmp_path.rglob("*")), sys.path) == (before, path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "def golden(x1, x2): return 1 / 0",
            "math/blend/tests/assets/golden.py:golden raised ZeroDivisionError at line 3",
        ),
        ("import sys\ndef golden(x1, x2): sys.exit(0)", r"called exit\(0\)"),
        ("raise SystemExit", "called exit"),
        ("def golden(x1, x2): x1 + x2", "returned 0 of the case's 1 outputs"),
        ("def golden(x1, x2): return 'fine'", "not an array of numbers"),
        ("def golden(:", "SyntaxError"),
        ("def other(): pass", "names 'golden', but defines no such function"),
        ("import absent_library", "pip install absent_library"),
    ],
)
def test_a_faulty_golden_is_the_tests_fault(sketch, text, cause):
    with pytest.raises(CaseFault, match=cause):
        compared(sketch().golden(text).steps())


def test_a_golden_skips_an_output_by_none_or_by_a_shorter_list(sketch):
    row = {"output_shapes": "((40,), (40,))"}
    steps = sketch(outputs="y z").golden(ADD).steps(**row)
    assert [c.output for c in compared(steps, lambda x1, x2: (x1 + x2, x1))] == ["y"]
    assert not steps.golden(steps.inputs()).complete
    steps = sketch(outputs="y z").golden("def golden(x1, x2): return None, x1").steps(**row)
    assert [c.output for c in compared(steps, lambda x1, x2: (x2, x1))] == ["z"]
    assert not steps.golden(steps.inputs()).complete


def test_a_golden_of_another_size_does_not_broadcast(sketch):
    op = sketch().golden("def golden(x1, x2): return np.zeros(1)")
    assert not compared(op.steps(op.plan()[1]), lambda x1, x2: x1 * 0)[0].passed
    with pytest.raises(CaseFault, match=r"row 2: output y has shape \(40,\), but .* gives \(1,\)"):
        compared(op.steps())


def test_a_golden_may_take_a_one_element_input_for_a_number(sketch):
    op = sketch().golden("def golden(x1, x2): return x1 + float(x2) + 0 * int(x2)")
    assert compared(op.steps(input_shapes="((40,), ())"))[0].passed


@pytest.mark.parametrize("body", ["return abs(x1), x2", "np.abs(x1, out=x1)"])
def test_an_input_plugin_runs_last_and_is_seeded(sketch, body):
    op = sketch()
    op.write(
        "assets/input.py",
        f"""
        import numpy as np
        __input__ = {{"kernel": {{"blend": "inputs"}}}}
        def inputs(x1, x2, input_ranges):
            assert input_ranges == ((-2, 2), (-2, 2))
            x2[:] = np.random.rand(40)
            {body}
    """,
    )
    x1, x2 = op.steps().inputs()
    assert x1.min() >= 0 <= x2.min()
    assert np.array_equal(x2, op.steps().inputs()[1])


@pytest.mark.parametrize(
    ("tolerance", "row", "standard"),
    [
        ("{}", {}, "mixed"),
        ("{}", {"absolute_precision": "1e-8"}, "mixed"),
        ("{}", {"precision_tolerances": "((0.001, 0.001),)"}, "close"),
        ("{}", {"precision_tolerances": "((0.001, 0.001),)", "attributes": "{'enable_hf32': True}"}, "hf32"),
        (
            "{}",
            {"precision_tolerances": "((0.001, 0.001),)", "input_dtypes": "int8", "output_dtypes": "int8"},
            "binary",
        ),
        ("{'int8': {'standard': 'quant'}}", {"input_dtypes": "int8", "output_dtypes": "int8"}, "quant"),
        ("{'float32': {'standard': 'IsClose'}}", {"attributes": "{'enable_hf32': True}"}, "close"),
        ("{'float32': {'standard': 'cross_check'}}", {}, "mixed"),
        ("{'float32': {'standard': 'IsClose'}}", {"standard": "cosine"}, "cosine"),
        ("{}", {"standard": "accumulate"}, "accumulate"),
        ("{'float32': {'max_re_rtol': 5, 'avg_re_rtol': 1.5, 'rmse_rtol': 1.5}}", {}, "mixed"),
    ],
)
def test_the_order_in_which_a_standard_is_chosen(sketch, tolerance, row, standard):
    assert compared(spec(sketch(), f"tolerance = {tolerance}").steps(**row))[0].standard == standard


def test_cross_check_runs_the_third_party(sketch, need):
    need(find_spec("torch"), "torch")
    op = spec(sketch(), "tolerance = {'float32': {'standard': 'cross_check'}}; third_party = {'torch': 'torch.add'}")
    (comparison,) = compared(op.steps())
    assert (comparison.standard, comparison.passed) == ("cross_check", True)
    assert not compared(op.steps(), lambda x1, x2: (x1 + x2) * 1.0005)[0].passed


def test_under_hf32_the_golden_gets_the_operands_as_the_910b_rounds_them(sketch):
    steps = sketch().golden("def golden(x1, x2): return x1").steps(attributes="{'enable_hf32': True}")
    low_bits = steps.golden(steps.inputs()).outputs[0].view(np.uint32) & 0x1FFF
    assert set(low_bits.tolist()) == {0, 0x1000}


def test_a_correctly_rounded_result_meets_a_tolerance_finer_than_its_dtype(sketch):
    op = sketch().golden("def golden(x1, x2): return x1.astype(float) + x2")
    row = {"input_dtypes": "fp16", "output_dtypes": "fp16", "precision_tolerances": "(0.00001, 0)"}
    assert compared(op.steps(**row))[0].passed
    assert not compared(op.steps(**row), lambda x1, x2: np.nextafter(x1 + x2, np.float16(9)))[0].passed


@pytest.mark.parametrize(("folder", "passed"), [("arch22", False), ("arch35", True)])
def test_another_socs_tolerance_does_not_tighten_the_default(sketch, folder, passed):
    op = sketch().golden(ADD).rows({"precision_tolerances": "(0.00001, 0)"}, path=f"st/{folder}/a.csv")
    assert compared(op.steps(*op.plan()), lambda x1, x2: (x1 + x2) * 1.0001)[0].passed is passed


def test_a_rows_tolerance_that_accepts_anything_is_an_error(sketch):
    with pytest.raises(CaseFault, match=r"cases\.csv, row 2: output y: ptol = 1 would accept a wrong result"):
        compared(sketch().golden(ADD).steps(precision_tolerances="((0.001, 1),)"))


def test_pre_compare_works_on_copies(sketch):
    steps = spec(sketch(), "def pre_compare(y, golden): y.sort(); golden.sort()").steps()
    inputs = steps.inputs()
    output = np.add(*inputs)[::-1].copy()
    assert steps.compare([output], steps.golden(inputs))[0].passed
    assert np.array_equal(output, np.add(*inputs)[::-1])


def test_pre_compare_cannot_drop_an_output_in_silence(sketch):
    with pytest.raises(CaseFault, match="returned None for an array"):
        compared(spec(sketch(), "def pre_compare(y, golden): return y, None").steps())


def test_a_golden_is_found_through_a_link_even_beside_one_that_loops(sketch, tmp_path):
    shared = sketch().golden(ADD).write("assets/notes.txt", "").parent.rename(tmp_path / "shared")
    (tmp_path / "math/blend/tests/assets").symlink_to(shared)
    (shared / "loop").symlink_to(shared)
    assert compared(sketch().steps())[0].passed


def test_a_custom_comparison_decides(sketch):
    op = spec(
        sketch(),
        "def compare(y, golden): return {'pass': abs(y[0] - golden[0]) < 1e-3, 'error_info': 'the first'}",
    )
    assert compared(op.steps(), lambda x1, x2: np.where(np.arange(40), 0, x1 + x2))[0].passed
    assert "the first" in compared(op.steps(), lambda x1, x2: x1 + x2 + 1)[0].message
    with pytest.raises(CaseFault, match="must return a dict"):
        compared(spec(sketch(), "def compare(y, golden): return []").steps())


def test_the_arrays_of_a_failure_are_saved_for_compare(sketch, cli, tmp_path):
    steps = sketch().golden(ADD).steps()
    inputs = steps.inputs()
    golden, outputs = steps.golden(inputs), [inputs[0]]
    saved = steps.comparer(outputs, golden).failed_arrays()
    assert list(saved) == ["y.actual", "y.golden"]
    files = [tmp_path / f"{stem}.npy" for stem in saved]
    for file, content in zip(files, saved.values(), strict=True):
        file.write_bytes(content)
    assert np.array_equal(np.load(files[0]), inputs[0])
    assert cli("compare", *files).exit_code == 1


@pytest.mark.parametrize("copy", ["assets/a_backup.py", "archive/golden.py"])
def test_a_stray_copy_does_not_stand_in_for_the_golden(sketch, copy):
    op = sketch().golden(ADD)
    op.write(copy, "__golden__ = {'kernel': {'blend': 'numpy.subtract'}}")
    assert [comparison.passed for comparison in compared(op.steps())] == [True]


@pytest.mark.parametrize(
    ("library", "switch", "state"),
    [
        ("numpy", "numpy.seterr(under='raise')", "numpy.geterr()['under'] == 'raise'"),
        ("torch", "torch.set_default_dtype(torch.float64)", "torch.ones(1).dtype == torch.float64"),
        ("torch", "torch.set_grad_enabled(False)", "not torch.is_grad_enabled()"),
        ("tensorflow", "tensorflow.compat.v1.disable_eager_execution()", "not tensorflow.executing_eagerly()"),
        ("tensorflow", "tensorflow.compat.v1.disable_v2_behavior()", "not tensorflow.executing_eagerly()"),
    ],
)
def test_a_library_is_switched_for_one_operator_alone(sketch, library, switch, state):
    pytest.importorskip(library)

    def switched(name, statement):
        op = sketch(name).golden(f"import {library}\n{statement}\ndef golden(x1, x2): return np.full(40, {state})")
        steps = op.steps()
        return lambda: steps.golden(steps.inputs()).outputs[0].all()

    switching, other = switched("switching", switch), switched("other", "")
    assert [switching(), other(), switching(), other()] == [True, False, True, False]


def test_an_8_bit_output_keeps_its_name_when_the_inputs_are_promoted(sketch):
    op = sketch().golden("""
        def golden(x1, x2, *, input_dtypes, output_dtypes):
            return np.full(40, (input_dtypes[0], output_dtypes[0]) == ("float64", "float8_e5m2"))
    """)
    steps = op.steps(output_dtypes="float8_e5m2")
    assert steps.golden(steps.inputs()).outputs[0].all()


def test_a_cell_of_values_near_the_limit_reaches_the_golden(sketch):
    row = {
        "input_shapes": "((70000,), (1,))",
        "output_shapes": "(70000,)",
        "attributes": f"{{'x1': [{'1,' * 70_000}]}}",
    }
    assert compared(sketch().golden(ADD).steps(**row))[0].passed


@pytest.mark.parametrize("name", ["__goldens__", "_golden_", "__Golden__", "__golden", "GOLDEN", "__inptu__", "_spec_"])
def test_a_near_miss_of_a_marker_is_named(sketch, name):
    op = sketch()
    op.write("assets/golden.py", f"{name} = {{'kernel': {{'blend': 'numpy.add'}}}}")
    with pytest.raises(CaseFault, match=f"golden.py: {name} is no plugin marker"):
        compared(op.steps())


def test_a_table_with_a_name_of_its_own_is_no_near_miss(sketch):
    op = sketch().golden(ADD)
    op.write("ut/data.py", "_golden = {'a': 1}\ninputs = {}\n__all__ = {}\nraise SystemExit")
    op.write("assets/more.py", "_inputs_ = {'kernel': {}}\n__input__ = _inputs_")
    assert compared(op.steps())[0].passed
