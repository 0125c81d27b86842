"""A test bench: one operator whose kernel holds many snippets, so that they share one build. And runs of the examples."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from ci_runner.backends.cpu.backend import CpuBackend
from ci_runner.domain.case import Case, TensorSpec
from ci_runner.domain.dtypes import find_dtype
from ci_runner.domain.errors import OperatorFault
from ci_runner.domain.socs import SocTable
from ci_runner.repo.repository import Repository
from ci_runner.settings import ENV_PREFIX, Settings

HOST = """#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"
namespace ops {
struct Bench : OpDef {
  explicit Bench(const char* name) : OpDef(name) {
    Input("a").ParamType(REQUIRED).DataType({ge::DT_UINT8}).Format({ge::FORMAT_ND});
    Input("b").ParamType(REQUIRED).DataType({ge::DT_UINT8}).Format({ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_UINT8}).Format({ge::FORMAT_ND});
    Attr("snippet").Int();
    Attr("cores").Int();
    AICore().AddConfig("ascend910b");
    AICore().AddConfig("ascend950");
  }
};
OP_ADD(Bench);
}
static ge::graphStatus Tile(gert::TilingContext* context) {
  *context->GetTilingData<int64_t>() = *context->GetAttrs()->GetInt(0);
  context->SetBlockDim(*context->GetAttrs()->GetInt(1));
  context->GetWorkspaceSizes(1)[0] = (16 << 20) + 4096;
  return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(Bench).Tiling(Tile);
"""

KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
constexpr uint32_t kBytes = %(bytes)d;

// A, B, Y and T are buffers in UB. GA, GB, GY and GW are the inputs, the output and the workspace.
// Inlining these into each snippet would double the time of the build.
struct Bench {
  TPipe pipe;
  TBuf<> buffers[4];
  GM_ADDR memory[4];
  template <class T> LocalTensor<T> Local(int i) { return buffers[i].Get<T>(); }
  template <class T> GlobalTensor<T> Global(int i) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(memory[i]));
    return tensor;
  }
#define VIEW(name, Kind, i) template <class T = float> [[gnu::noinline]] auto name() { return Kind<T>(i); }
  VIEW(A, Local, 0) VIEW(B, Local, 1) VIEW(Y, Local, 2) VIEW(T_, Local, 3)
  VIEW(GA, Global, 0) VIEW(GB, Global, 1) VIEW(GY, Global, 2) VIEW(GW, Global, 3)
  template <HardEvent event> void Sync() { SetFlag<event>(0); WaitFlag<event>(0); }
  [[gnu::noinline]] void Load() {
    DataCopy(A<uint8_t>(), GA<uint8_t>(), kBytes);
    DataCopy(B<uint8_t>(), GB<uint8_t>(), kBytes);
    Duplicate(Y<uint16_t>(), uint16_t{0xABAB}, kBytes / 2);
    PipeBarrier<PIPE_ALL>();
  }
  [[gnu::noinline]] void Store() {
    PipeBarrier<PIPE_ALL>();
    DataCopy(GY<uint8_t>(), Y<uint8_t>(), kBytes);
  }
%(snippets)s
};

__global__ __aicore__ void bench(GM_ADDR a, GM_ADDR b, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
  GET_TILING_DATA_WITH_STRUCT(int64_t, snippet, tiling);
  Bench bench;
  bench.memory[0] = a, bench.memory[1] = b, bench.memory[2] = y, bench.memory[3] = workspace;
  for (auto& buffer : bench.buffers) bench.pipe.InitBuffer(buffer, kBytes);
  void (Bench::*const snippets[])() = {%(table)s};
  (bench.*snippets[snippet])();
}
"""


@dataclass(frozen=True)
class Ran:
    y: np.ndarray | None
    findings: tuple
    profile: dict | None = None

    @property
    def kinds(self):
        return {finding.kind + ("?" if finding.severity == "warning" else "") for finding in self.findings}


class Bench:
    BYTES = 4096
    UNTOUCHED = 0xAB

    def __init__(self, root, cache, snippets, auto_sync=True, kernel=KERNEL, size=BYTES, soc="ascend910b", **given):
        self._size = size
        self._names = list(snippets)
        bodies = "\n".join(f"  void Snippet{i}() {{ {code} }}" for i, code in enumerate(snippets.values()))
        table = ", ".join(f"&Bench::Snippet{i}" for i in range(len(snippets)))
        option = "" if auto_sync else "add_kernel_sources(KERNEL_SRC bench.cpp AUTO_SYNC false)"
        files = {
            "CMakeLists.txt": f"add_all_modules_sources(OPTYPE bench ACLNNTYPE aclnn)\n{option}\n",
            "op_host/bench_def.cpp": HOST,
            "op_kernel/bench.cpp": kernel % {"bytes": size, "snippets": bodies, "table": table},
        }
        for name, text in files.items():
            (root / "math/bench" / name).parent.mkdir(parents=True, exist_ok=True)
            (root / "math/bench" / name).write_text(text)
        machine = {name: os.environ.get(ENV_PREFIX + name.upper()) for name in ("toolchain_dir", "compiler")}
        settings = Settings(cache_dir=cache, **given, **{name: value for name, value in machine.items() if value})
        repository = Repository(root)
        self._program = CpuBackend(repository, settings).load(repository.find("math/bench"), SocTable().require(soc))

    def run(self, name, a=(), b=(), *, cores=1, b_bytes=None, output_bytes=None):
        """The inputs are padded with zeros. A launch that does not reach its end has no `y`."""
        inputs = [np.zeros(self._size, np.uint8), np.zeros(b_bytes or self._size, np.uint8)]
        for padded, array in zip(inputs, (a, b), strict=True):
            data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
            padded[: data.size] = data
        whole, second = (TensorSpec(array.shape, find_dtype("uint8")) for array in inputs)
        output = TensorSpec((output_bytes or self._size,), whole.dtype)
        case = Case(name, (whole, second), (output,), {"snippet": self._names.index(name), "cores": cores})
        try:
            execution = self._program.launch(case, inputs)
        except OperatorFault as fault:
            assert all(finding.kind != "compile-error" for finding in fault.findings), fault.log
            return Ran(None, fault.findings)
        return Ran(execution.outputs[0], execution.findings, execution.profile)


@pytest.fixture(scope="session")
def new_bench(tmp_path_factory, build_cache):
    return lambda *arguments, **options: Bench(tmp_path_factory.mktemp("bench"), build_cache, *arguments, **options)


@pytest.fixture
def add_example(examples):
    """Copies in one of the families that `examples` leaves out."""
    return lambda family: shutil.copytree(Path(__file__).parents[2] / "examples" / family, examples.root / family)


@pytest.fixture
def run_example(cli, examples, tmp_path):
    """Gives the exit code and the results, of one case or of all."""

    def run(operator, case=None, *options, soc="ascend910b"):
        target = ("--backend", "cpu", "--op", operator, "--soc", soc, *(("--case", case) if case else ()))
        done = cli("run", "--repo", examples, *target, "--jobs", 1, "--out", tmp_path / "out", *options)
        results = json.loads((tmp_path / "out/results.json").read_text())["results"]
        return done.exit_code, results[0] if case else results

    return run


@pytest.fixture
def blames(examples):
    """Whether a result has a finding of this kind at the one line of the file that holds `piece`."""

    def check(result, kind, file, piece, severity="error"):
        (line,) = (n for n, text in enumerate((examples.root / file).read_text().splitlines(), 1) if piece in text)
        findings = {(it["kind"], it["severity"], it["file"], it["line"]) for it in result["findings"]}
        return (kind, severity, file, line) in findings

    return check
