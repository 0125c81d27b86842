"""Small operators, written out by each test and built for the host side of the CPU model."""

import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from ci_runner.domain.case import Case, TensorSpec
from ci_runner.domain.dtypes import find_dtype
from ci_runner.domain.socs import SocTable
from ci_runner.ophost import HostProgram
from ci_runner.repo.repository import Repository
from ci_runner.repo.vendor_build.sources import operator_sources
from ci_runner.settings import ENV_PREFIX, Settings
from ci_runner.toolchain.builder import Builder

X_AND_Y = """
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT}).Format({ge::FORMAT_ND});
"""

DEFINITION = """#include "register/op_def_registry.h"
%s
namespace ops {
class Probe : public OpDef {
 public:
  explicit Probe(const char* name) : OpDef(name) {
    %s
    %s
  }
};
OP_ADD(Probe);
}
"""

TILING = """#include "log/log.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"
%s
static ge::graphStatus Tile(gert::TilingContext* context) {
  auto report = [&](int64_t number) { context->GetRawTilingData()->Append(number); };
%s
  return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(Probe).Tiling(Tile)%s;
"""


@dataclass(frozen=True)
class Workshop:
    """A repository around the operator `math/probe`."""

    root: Path
    cache: Path

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)
        return self

    def define(self, body="", *, tensors=X_AND_Y, configs='AICore().AddConfig("ascend910b");', before=""):
        return self.write("math/probe/op_host/probe_def.cpp", DEFINITION % (before, tensors + body, configs))

    def tiling(self, body, *, before="", registration=""):
        """In `body`, `report(n)` appends a number to the tiling data."""
        return self.write("math/probe/op_host/probe_tiling.cpp", TILING % (before, body, registration))

    def inference(self, body, *, before=""):
        source = f"""#include "register/op_impl_registry.h"
            {before}
            static ge::graphStatus Infer(gert::InferShapeContext* context) {{ {body} }}
            IMPL_OP_INFERSHAPE(Probe).InferShape(Infer);"""
        return self.write("math/probe/op_host/probe_infershape.cpp", source)

    def place(self, marker, file="math/probe/op_host/probe_tiling.cpp"):
        lines = (self.root / file).read_text().splitlines()
        return file, next(number for number, line in enumerate(lines, 1) if marker in line)

    def settings(self, **chosen):
        machine = {name: os.environ.get(ENV_PREFIX + name.upper()) for name in ("toolchain_dir", "compiler")}
        return Settings(cache_dir=self.cache, **{name: value for name, value in machine.items() if value}, **chosen)

    def build(self, soc="ascend910b", **chosen):
        repository, settings, soc = Repository(self.root), self.settings(**chosen), SocTable().require(soc)
        operator = repository.find("math/probe")
        sources = operator_sources(repository, operator, soc)
        return HostProgram(Builder(repository, settings), operator, sources, soc, settings)

    @staticmethod
    def tensor(*shape, dtype="float32", **details):
        return TensorSpec(shape, find_dtype(dtype), **details)

    def case(self, inputs=None, outputs=None, **details):
        return Case("case", inputs or (self.tensor(4, 8),), outputs or (self.tensor(4, 8),), **details)

    def reported(self, program, case=None, inputs=None):
        return memoryview(program.tile(case or self.case(), inputs).data).cast("q").tolist()


@pytest.fixture(scope="session")
def new_workshop(tmp_path_factory, build_cache):
    def create():
        workshop = Workshop(tmp_path_factory.mktemp("host"), build_cache)
        workshop.write("math/probe/CMakeLists.txt", "add_all_modules_sources(OPTYPE probe ACLNNTYPE aclnn)\n")
        return workshop.write("math/probe/op_kernel/probe.cpp", "").define()

    return create


@pytest.fixture
def shop(new_workshop):
    return new_workshop()
