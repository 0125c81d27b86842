"""A change cannot pass by altering its tests: the base's case runs on it too."""

import shutil

import pytest

SETTINGS = "npu-kernel-ci.toml"
SPEC = "\n\nclass ScaledAddTestSpec:\n    golden = scaled_add\n"
RELAXATIONS = {
    "a standard": (SETTINGS, 'standard = "cosine"'),
    "a tolerance": (None, SPEC + '    tolerance = {"float32": {"standard": "close", "rtol": 0.5, "atol": 0.5}}\n'),
    "a comparison": (None, SPEC + '    def compare(*_, **__): return {"pass": True, "precision": 100}\n'),
    "the inputs": (None, '\n__input__ = {"kernel": {"scaled_add": lambda x1, x2, **_: (x1, 0 * x2)}}\n'),
}
SLIGHTLY_WRONG = "if (alpha_ == 21) alpha_ = 21.2f;"
HARMLESS = "if (alpha_ == 21) alpha_ = 21.000002f;"


@pytest.fixture(autouse=True)
def _two_rows(examples, scaled_add):
    shutil.rmtree(examples.root / "math/row_sum")
    scaled_add.rows("plain", special={"alpha": 21})


@pytest.mark.parametrize("relaxation", RELAXATIONS)
@pytest.mark.parametrize(("code", "exit_code"), [(SLIGHTLY_WRONG, 1), (HARMLESS, 0)], ids=["wrong", "harmless"])
def test_a_relaxed_test_does_not_hide_the_code_that_comes_with_it(
    run, examples, scaled_add, relaxation, code, exit_code
):
    base = examples.commit()
    file, text = RELAXATIONS[relaxation]
    examples.write(file, text) if file else examples.append(scaled_add.golden, text)
    scaled_add.in_kernel(code)
    done = run("--base", base)
    failed = {"special@base": "failed"} if exit_code else {}
    assert (done.exit_code, done.statuses) == (exit_code, {"plain": "passed", "special": "passed", **failed})


def test_a_relaxed_standard_is_tried_on_the_inputs_that_the_plugin_prepares(run, examples, scaled_add):
    examples.append(scaled_add.golden, RELAXATIONS["the inputs"][1].replace("0 * x2", "0 * x2 + 1e-6"))
    base = examples.commit()
    examples.write(*RELAXATIONS["a standard"])
    scaled_add.in_kernel("if (alpha_ == 21) alpha_ = 22;")
    assert run("--base", base).verdict == ("passed", 0)


@pytest.mark.parametrize(("code", "exit_code"), [(SLIGHTLY_WRONG, 1), (HARMLESS, 0)], ids=["wrong", "harmless"])
def test_a_module_that_plugins_share_does_not_hide_the_code_that_comes_with_it(
    run, examples, scaled_add, code, exit_code
):
    examples.write("common/tests/drawing.py", "def prepare(x1, x2, **_):\n    return x1, x2\n")
    imports = "import sys, pathlib\nsys.path.insert(0, str(pathlib.Path(__file__).parents[4] / 'common/tests'))\n"
    marker = 'from drawing import prepare\n__input__ = {"kernel": {"scaled_add": "prepare"}}\n'
    examples.append(scaled_add.golden, imports + marker)
    base = examples.commit()
    examples.replace("common/tests/drawing.py", "return x1, x2", "return x1, 0 * x2")
    scaled_add.in_kernel(code)
    assert run("--base", base).exit_code == exit_code


def test_a_clear_to_zero_does_not_hide_a_sum_that_starts_from_unwritten_memory(run, examples, scaled_add):
    base = examples.commit()
    examples.write(SETTINGS, 'clear_ub = "float32(0)"')
    scaled_add.in_kernel(HARMLESS)
    assert run("--base", base).verdict == ("passed", 0)
    onto_sum = "Add(a, a, b, count); PipeBarrier<PIPE_V>(); Add(sum, sum, a, count);"
    examples.replace(scaled_add.kernel, "Add(sum, a, b, count);", onto_sum)
    assert run("--base", base).verdict == ("failed", 1)


def test_the_bases_case_can_be_asked_for_and_accepted_by_its_own_name(run, examples, scaled_add):
    base = examples.commit()
    scaled_add.rows("plain", special={"alpha": 3})
    scaled_add.in_kernel(SLIGHTLY_WRONG)
    assert run("--base", base, "--case", "special@base").statuses == {"special": "passed", "special@base": "failed"}
    examples.write(SETTINGS, '[[known_failures]]\noperator = "scaled_add"\ncase = "special@base"\nreason = "meant"\n')
    assert run("--base", base).verdict == ("partial", 0)


def test_a_new_row_in_the_folder_of_another_soc_is_not_exercised(run, examples, scaled_add):
    base = examples.commit()
    rows = (examples.root / scaled_add.case_file).read_text().replace("plain", "misplaced").replace("special", "too")
    examples.write(scaled_add.case_file.replace("arch22", "arch35"), rows)
    done = run("--base", base)
    assert done.verdict == ("partial", 0)
    assert "misplaced" in done.notices("not-exercised")[0]


def add_an_input(examples, scaled_add, kind):
    declared = f'this->Input("bias").ParamType({kind}).DataType(dtypes).Format(formats);\n    this->Output('
    examples.replace(scaled_add.definition, "this->Output(", declared)
    examples.replace(f"{scaled_add.path}/op_kernel/scaled_add.cpp", "GM_ADDR y,", "GM_ADDR bias, GM_ADDR y,")


def test_a_new_input_does_not_end_the_comparison_with_the_base(run, examples, scaled_add):
    (examples.root / scaled_add.golden).unlink()
    base = examples.commit()
    add_an_input(examples, scaled_add, "OPTIONAL")
    done = run("--base", base)
    assert (done.verdict, done.statuses) == (("partial", 0), {"plain": "uncompared", "special": "uncompared"})
    scaled_add.in_kernel(SLIGHTLY_WRONG)
    assert "special@base" in run("--base", base).notices("untested")[0]


def test_a_case_that_no_longer_fits_the_operator_is_lost(run, examples, scaled_add):
    shutil.rmtree(examples.root / scaled_add.path / "tests")
    base = examples.commit()
    add_an_input(examples, scaled_add, "REQUIRED")
    done = run("--base", base, "--case", "one_float32")
    assert done.verdict == ("untested", 4)
    assert "now requires bias" in done.notices("untested")[0]


def test_a_row_that_gets_a_newly_required_input_does_not_stand_for_the_bases(run, examples, scaled_add):
    add_an_input(examples, scaled_add, "OPTIONAL")
    base = examples.commit()
    examples.replace(scaled_add.definition, "ParamType(OPTIONAL)", "ParamType(REQUIRED)")
    examples.replace(scaled_add.case_file, "((100,), (100,))", "((100,), (100,), (100,))")
    examples.replace(scaled_add.golden, "x1, x2,", "x1, x2, bias=None,")
    done = run("--base", base)
    assert (done.verdict, done.statuses["plain"]) == (("untested", 4), "passed")
    assert "now requires bias" in done.notices("untested")[0]


def test_a_carried_case_follows_a_renamed_attribute_and_a_generated_one_gets_a_new_default(run, examples, scaled_add):
    (examples.root / scaled_add.golden).unlink()
    base = examples.commit()
    examples.replace(scaled_add.definition, '"alpha"', '"factor"')
    examples.replace(scaled_add.case_file, "'alpha'", "'factor'")
    assert run("--base", base).verdict == ("partial", 0)
    shutil.rmtree(examples.root / scaled_add.path / "tests")
    base = examples.commit()
    examples.replace(scaled_add.definition, "Float(1.0f)", "Float(0.0f)")
    assert run("--base", base, "--case", "tail_float32").verdict == ("untested", 4)


@pytest.mark.parametrize("with_type", [False, True], ids=["its folder", "all of its names"])
def test_a_renamed_operator_keeps_its_base(run, script, examples, scaled_add, with_type):
    base = examples.commit()
    examples.git("mv", scaled_add.path, "math/axpy")
    for file in [file for file in (examples.root / "math/axpy").rglob("*.*") if with_type]:
        text = file.read_text().replace("scaled_add", "axpy").replace("ScaledAdd", "Axpy")
        file.unlink()
        file.with_name(file.name.replace("scaled_add", "axpy")).write_text(text)
    run("--base", base)
    assert [(it.operator, it.rerun.known_as) for it in script.plans[1].targets] == [(scaled_add.path, "math/axpy")]


def test_a_flag_that_accepts_a_lost_golden_does_not_accept_other_outputs(run, examples, scaled_add):
    base = examples.commit()
    (examples.root / scaled_add.golden).unlink()
    assert run("--base", base, "--allow-untested").verdict == ("partial", 0)
    scaled_add.in_kernel(SLIGHTLY_WRONG)
    assert run("--base", base, "--allow-untested").verdict == ("untested", 4)
