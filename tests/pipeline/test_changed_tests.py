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
