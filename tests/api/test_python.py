import subprocess
import sys

import numpy as np
import pytest

import ci_runner
from ci_runner.domain.errors import UsageError
from tests.conftest import PROJECT

X = np.linspace(-2, 2, 64, dtype=np.float32)


def test_the_examples_of_the_manual_run(repo, blocks, monkeypatch):
    monkeypatch.chdir(repo.root)
    examples = [text for _, language, text in blocks("python.md") if language == "python"]
    assert len(examples) == 4
    exec("\n".join(examples), {})


def test_every_public_name_exists_and_none_is_imported_with_the_package():
    assert all(getattr(ci_runner, name).__name__ == name for name in ci_runner.__all__)
    code = "import sys, ci_runner; print([name for name in sys.modules if name.startswith(('ci_runner.', 'numpy'))])"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=PROJECT, text=True).strip() == "[]"


def test_a_call_takes_views_and_named_inputs_and_changes_none(repo):
    axpy = ci_runner.load(repo.root / "axpy/axpy")
    x, y = X.reshape(8, 8).T, X.astype(">f4").reshape(8, 8)
    z = axpy(x, y=y, alpha=np.float32(2))
    np.testing.assert_allclose(z, 2 * x + y, atol=1e-6)
    assert np.array_equal(y.ravel(), X)
    assert (axpy.backend, axpy.soc) == ("cpu", "ascend910b")


@pytest.mark.parametrize(
    ("inputs", "keywords", "message"),
    [
        ((X,), {}, "needs the input y"),
        ((X, X, X), {}, "has 2 inputs, and got 3"),
        ((X, X), {"alhpa": 1}, r"axpy\(x, y, alpha=\) got 'alhpa'"),
        ((X, X), {"alpha": "much"}, "'alpha' is declared float, but the call gives 'much'"),
        ((X, X.astype(np.float64)), {}, r"takes \(float32, float32 -> float32\) or .*, not \(float32, float64\)"),
        ((X, X), {"output_dtypes": [np.float16]}, r"not \(float32, float32 -> float16\)"),
        ((X, X), {"output_shapes": (64,)}, "a list of shapes"),
    ],
)
def test_a_call_that_does_not_fit_the_definition_says_how(repo, inputs, keywords, message):
    with pytest.raises(TypeError, match=message):
        ci_runner.load("axpy", repo=repo.root)(*inputs, **keywords)


def test_a_finding_is_raised_with_its_line(repo):
    lines = (repo.root / "axpy/axpy.asc").read_text().splitlines()
    line = 1 + lines.index("  DataCopy(zs, b, n);")
    with pytest.raises(ci_runner.OperatorFault, match=f"axpy/axpy.asc:{line}") as raised:
        ci_runner.load("axpy", repo=repo.root)(X, X, output_shapes=[(32,)])
    assert raised.value.findings[0].kind == "out-of-bounds"


def test_a_warning_warns_and_fails_a_strict_call(repo):
    with pytest.warns(ci_runner.KernelWarning, match="axpy/axpy.asc"):
        assert ci_runner.load("axpy", repo=repo.root)(X, X, output_shapes=[(63,)]).shape == (63,)
    with pytest.raises(ci_runner.OperatorFault):
        ci_runner.load("axpy", repo=repo.root, strict=True)(X, X, output_shapes=[(63,)])


def test_load_names_a_wrong_operator_setting_or_soc(repo):
    for op, settings, message in (
        ("scaled_ad", {}, "Did you mean math/scaled_add"),
        ("axpy", {"backedn": "cpu"}, "unknown setting 'backedn'"),
        ("axpy", {"soc": "ascend310p"}, "registers ascend910b, and not ascend310p"),
    ):
        with pytest.raises(UsageError, match=message):
            ci_runner.load(op, repo=repo.root, **settings)


def test_check_raises_for_a_wrong_result_and_for_an_untested_operator(repo):
    repo.replace("axpy/tests/golden.py", "alpha * x + y", "x + y")
    with pytest.raises(AssertionError, match="large  FAILED"):
        ci_runner.load("axpy", repo=repo.root).check()
    (repo.root / "axpy/tests/cases.csv").unlink()
    with pytest.raises(AssertionError, match=r"untested: .* a bare kernel has no tiling"):
        ci_runner.load("axpy", repo=repo.root).check()


def test_an_assertion_names_the_bad_element_and_refuses_a_figure_that_would_do_nothing():
    wrong = X.copy()
    wrong[5] = 9
    with pytest.raises(AssertionError, match=r"at \[5\]: got 9"):
        ci_runner.assert_matches(wrong, X)
    with pytest.raises(TypeError, match="no figure 'rtoll'"):
        ci_runner.assert_matches(X, X, "close", rtoll=1e-9)
    assert ci_runner.assert_matches(X, X, "accumulate", k=8).standard == "accumulate"


@pytest.mark.parametrize(
    ("marker", "path"),
    [(".git", "math/scaled_add"), ("build.sh", "repo/math/scaled_add"), ("npu-kernel-ci.toml", "repo/math/scaled_add")],
)
def test_the_repository_is_found_from_an_operators_folder(examples, marker, path):
    (examples.root.parent / marker).touch()
    assert ci_runner.load(examples.root / "math/scaled_add").path == path
