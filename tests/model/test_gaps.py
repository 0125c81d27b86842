"""A build is "not modelled" only where it asks the toolkit for what the toolkit has."""

import json

import pytest

from ci_runner.backends.cpu.kernel.build import dialect_of
from ci_runner.domain.errors import CaseStopped, MachineError, NotModelled
from ci_runner.domain.libraries import NO_LIBRARIES, Libraries
from ci_runner.domain.socs import SocTable
from ci_runner.ophost.executable import _DIALECT as HOST
from ci_runner.process.child import Finished
from ci_runner.repo.parsers.declared_names import declared_names
from ci_runner.repo.repository import Repository
from ci_runner.settings import load_settings
from ci_runner.toolchain.builder import Builder
from ci_runner.toolchain.diagnostics import compile_failure
from ci_runner.toolchain.gaps import ModelGaps
from ci_runner.toolchain.staging import Staged

ADD = "math/scaled_add/op_kernel/scaled_add.h"
TILE_IO = "common/inc/op_kernel/tile_io.h"
SUM = "Add(sum, a, b, count);"
USING = "using namespace AscendC; "
AUTHORS = None


@pytest.fixture
def gap_in(examples):
    """What the model lacks for a piece of code, or None if its error is the author's."""

    def compile_one(code, build="ascend910b", libraries=NO_LIBRARIES):
        builder = Builder(Repository(examples.root), load_settings(examples.root, {}), libraries)
        dialect = HOST if build == "host" else dialect_of(SocTable().require(build), cube=False)
        with pytest.raises(CaseStopped) as stop:
            builder.check(dialect, Staged({f"@repo/{ADD}": code.encode()}), f"@repo/{ADD}")
        return stop.value.reason.removeprefix("not modelled: ") if isinstance(stop.value, NotModelled) else AUTHORS

    return compile_one


@pytest.mark.parametrize(
    ("code", "gap"),
    [
        ("void f(AscendC::LocalTensor<float> x) { x.size(); }", AUTHORS),
        ("void f(AscendC::LocalTensor<float> x) { x.SetUserTag(1); }", "SetUserTag"),
        ("struct Mine {}; void f(Mine x) { x.SetUserTag(1); }", AUTHORS),
        ("namespace my { struct LocalTensor {}; } void f(my::LocalTensor x) { x.SetUserTag(1); }", AUTHORS),
        ("struct Mine : AscendC::LocalTensor<float> {}; void f(Mine x) { x.SetUserTag(1); }", "SetUserTag"),
        (USING + "void f() { Store(1); }", AUTHORS),
        (USING + "void f() { DeepNorm(1); }", "DeepNorm"),
        (USING + "namespace my { void DeepNorm(int); } void f() { DeepNorm(1); }", AUTHORS),
        ("void f() { AscendC::DeepNorm(1); }", "DeepNorm"),
        ("namespace my {} void f() { my::DeepNorm(1); }", AUTHORS),
        ("namespace my { using namespace AscendC; } void f() { my::DeepNorm(1); }", "DeepNorm"),
        ("void f() { std::DeepNorm(1); }", AUTHORS),
        ("void f() { GetBlockIdx(); }", AUTHORS),
        ("using namespace AscendC::Te;", "Te"),
        ("using namespace AscendC::Tea;", AUTHORS),
        ('#include "adv_api/hccl/hccl.h"', "adv_api/hccl/hccl.h"),
        ('#include "adv_api/hccl/hcl.h"', AUTHORS),
        ('#include "adv_apy/hccl/hccl.h"', AUTHORS),
    ],
)
def test_a_kernel_is_excused_only_for_what_it_asks_the_toolkit_for(gap_in, code, gap):
    assert gap_in(code) == gap


@pytest.mark.parametrize(
    ("code", "gap"),
    [
        ("void f() { AscendC::DeepNorm(1); }", AUTHORS),
        ("void f(gert::TilingContext* context) { context->GetTilingCond(); }", "GetTilingCond"),
        ("void f(gert::Shape shape) { shape.GetTilingCond(); }", AUTHORS),
        ('#include "register/op_def_registy.h"', AUTHORS),
    ],
)
def test_host_code_has_names_of_its_own(gap_in, code, gap):
    assert gap_in(code, "host") == gap


@pytest.mark.parametrize(
    ("header", "excused"), [("kit/gemm.h", True), ("op_kernel/tile_oi.h", False), ("adv_api/math/coss.h", False)]
)
def test_an_absent_library_excuses_no_slip(gap_in, header, excused):
    assert bool(gap_in(f'#include "{header}"', libraries=Libraries(incomplete=True))) == excused


def test_a_renamed_helper_is_missed_even_if_the_toolkit_has_its_name(cli, examples, tmp_path):
    examples.append(TILE_IO, "\n__aicore__ inline void DeepNorm(int) {}\n")
    examples.replace(ADD, SUM, f"{SUM} DeepNorm(1);")
    examples.commit()
    examples.replace(TILE_IO, "void DeepNorm", "void Normalise")

    done = cli("run", "--repo", examples, "--base", "HEAD", "--max-cases", 1, "--out", tmp_path / "out")

    results = json.loads((tmp_path / "out/results.json").read_text())["results"]
    assert done.exit_code == 1
    assert any("undeclared identifier 'DeepNorm'" in result["reason"] for result in results if result["reason"])


def test_a_folder_of_the_authors_has_none_of_the_toolkits_headers(examples, run_example):
    examples.append(ADD, '#include "helpers/log.h"\n')

    assert "'helpers/log.h' file not found" in run_example("scaled_add", "tail_fp32")[1]["reason"]


def test_a_kernel_file_that_is_gone_fails(examples, run_example):
    (examples.root / "math/scaled_add/op_kernel/scaled_add.cpp").unlink()

    assert run_example("scaled_add", "tail_fp32")[1]["status"] == "failed"


def test_a_compiler_that_dies_is_the_machines_fault(examples):
    gaps = ModelGaps("2201", Staged({}), Repository(examples.root), NO_LIBRARIES)

    assert isinstance(compile_failure(Finished(-9, ""), gaps), MachineError)


def test_declarations_are_told_from_uses():
    code = """struct A : B { using C = D; };
        template <class T> __aicore__ inline const E<T>& F(int) { return G(1); }
        constexpr int H = I * J;
        void K() { x = a * L(1); if (a > M(2)) N(3); else O(4); P<int>(5); }  // int Q;"""

    assert declared_names(code) == set("ACFHK")
