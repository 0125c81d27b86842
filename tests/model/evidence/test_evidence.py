"""Each API is run by a test that compares, each instruction in each of its types, and what did not run cannot pass for that."""

import subprocess
import sys
from itertools import product
from pathlib import Path
from textwrap import dedent

import pytest

from ci_runner.kernels.conformance.tables import BITS_OF
from tests.model.api_table import functions
from tests.model.evidence.trace_collector import TRACES

ONLY_SKIP_THE_CASE = ["Matmul::SetTensorScaleA", "Matmul::SetTensorScaleB"]
"""They end a launch as "not modelled", so there is nothing to compare."""
OF_4_BITS = "int4b_t fp4x2_e2m1_t fp4x2_e1m2_t"
WITHOUT_A_MEANING = {
    "Brcb Gather GatherMask Scatter Select": OF_4_BITS,
    "Compare Compares": f"{OF_4_BITS} complex32 complex64 hifloat8_t fp8_e8m0_t",
    "CreateVecIndex": f"{OF_4_BITS} complex32 complex64 hifloat8_t fp8_e8m0_t fp8_e4m3fn_t fp8_e5m2_t bool double",
}
"""Untested. On npuArch 3510 the model takes every type here, and the vendor gives these no meaning to compare with."""


@pytest.fixture
def compared(need):
    need(TRACES.complete, "a run of all tests/model, in one process or with --dist loadgroup, and no failure in it")
    return TRACES.compared


def names_entered(trace):
    names = functions()
    return {names[function] for function in trace.entered(names)}


def test_each_function_and_each_method_is_run_by_a_test_that_compares(compared):
    """A class without methods only holds arguments, and needs none."""
    needed = set(functions().values())

    assert {"Add", "Reg::Add", "Matmul::SetTail", "TPipe::InitBuffer"} <= needed
    assert sorted(needed - names_entered(compared)) == ONLY_SKIP_THE_CASE


def test_each_instruction_is_compared_in_each_type_that_it_takes(compared):
    """An instruction states its types as it runs. Where they depend on its other arguments, each list counts."""
    taken = {(arch, name, dtype) for arch, name, _, dtypes in compared.types for dtype in dtypes}

    assert {("2201", "Add", "int16_t"), ("3510", "Reg::Add", "complex32"), ("3510", "Mmad", "hifloat8_t")} <= taken
    assert {dtype for _, _, dtype in taken} == set(BITS_OF)
    assert compared.types_left_out() == {
        ("3510", name, dtype)
        for names, dtypes in WITHOUT_A_MEANING.items()
        for name, dtype in product(names.split(), dtypes.split())
    }


SNIPPETS = {
    "runs": """Load(); Abs(Y(), A(), 8); Y().SetValue(8, GA().GetSize());
        /* Exp(Y(), A(), 8); */ AscendC::printf("Ln(Y(), A(), 8)");
        if (GetBlockIdx() > 0) Sqrt(Y(), A(), 8);
        if constexpr (false) Relu(Y(), A(), 8);
        const auto unused = [&] { Rsqrt(Y(), A(), 8); };
        Store();""",
    "never runs": "Reciprocal(Y(), A(), 8);",
}


@pytest.fixture(scope="module")
def bench(new_bench):
    return new_bench(SNIPPETS, soc="ascend950", traced=True)


def test_only_what_a_launch_enters_counts(bench):
    bench.run("runs")

    entered = names_entered(TRACES.current)
    assert {"Abs", "GetBlockIdx", "GlobalTensor::GetSize", "LocalTensor::SetValue"} <= entered
    assert not entered & {"Exp", "Ln", "Sqrt", "Relu", "Rsqrt", "Reciprocal"}
    assert not entered & {"Reg::Abs", "Simt::Abs", "Simt::GetBlockIdx", "GetBlockNum"}
    assert not entered & {"ListTensorDesc::GetSize", "LocalTensor::GetSize", "GlobalTensor::SetValue"}


def test_a_type_that_no_launch_gave_is_left_out(bench):
    bench.run("runs")

    left_out = {dtype for _, name, dtype in TRACES.current.types_left_out() if name == "Abs"}
    assert left_out == {"half", "int8_t", "int16_t", "int32_t", "int64_t"}


def test_only_a_marked_test_that_passes_adds_to_the_traces(tmp_path):
    tests = """
        import pytest
        from tests.model.evidence.trace_collector import TRACES

        @pytest.fixture
        def compared(): return TRACES.compared

        def test_reads(compared): assert (compared.symbols, TRACES.complete) == ({"passes"}, False)

        def test_unmarked(): TRACES.current.symbols.add("unmarked")

        @pytest.mark.compares
        @pytest.mark.parametrize("end", ["passes", "skip", "xfail", "deselected"])
        def test_marked(end):
            TRACES.current.symbols.add(end)
            getattr(pytest, end, str)("")
    """
    (tmp_path / "test_it.py").write_text(dedent(tests))
    (tmp_path / "conftest.py").write_text("from tests.model.conftest import pytest_configure")
    command = [sys.executable, "-m", "pytest", "-q", "-k", "not deselected", "--rootdir", tmp_path, tmp_path]

    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)

    assert "3 passed, 1 skipped, 1 deselected, 1 xfailed" in done.stdout
