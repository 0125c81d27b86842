"""A bench on the model: one operator whose kernel holds many snippets."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ci_runner.backends.cpu.backend import CpuBackend
from ci_runner.backends.protocol import Execution
from ci_runner.domain.case import Array, Case, TensorSpec
from ci_runner.domain.dtypes import DTYPES
from ci_runner.domain.socs import Soc
from ci_runner.kernels.conformance.benches import HOST
from ci_runner.repo.repository import Repository
from ci_runner.settings import Settings

_BYTE = next(dtype for dtype in DTYPES if dtype.name == "uint8")
_OPERATOR = "math/bench"


def kernel_source(bench: str, size: int, snippets: Sequence[str]) -> str:
    """Each snippet has a line of its own, which names it as `SnippetN`."""
    lines = [f"  NOINLINE __aicore__ inline void Snippet{i}() {{ {code} }}" for i, code in enumerate(snippets)]
    lines += [
        "  __aicore__ inline void Run(__gm__ int64_t* range) {",
        "    for (int64_t number = range[0], last = range[1]; number <= last; ++number) switch (number) {",
        *(f"      case {i}: Snippet{i}(); break;" for i in range(len(snippets))),
        "    }",
        "  }",
    ]
    source = bench % {"bytes": size, "snippets": "\n".join(lines)}
    return f"#ifndef NOINLINE\n#define NOINLINE [[gnu::noinline]]\n#endif\n{source}"


def padded(values: object, size: int) -> Array:
    """Their bytes, and then zeros."""
    data = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
    return np.pad(data, (0, size - data.size))


class ModelBench:
    """Its methods raise `CaseStopped`."""

    def __init__(self, folder: Path, source: str, soc: Soc, settings: Settings, *, auto_sync: bool = True) -> None:
        option = "" if auto_sync else "add_kernel_sources(KERNEL_SRC bench.cpp AUTO_SYNC false)"
        files = {
            "CMakeLists.txt": f"add_all_modules_sources(OPTYPE bench ACLNNTYPE aclnn)\n{option}\n",
            "op_host/bench_def.cpp": HOST.replace("SOC", soc.name),
            "op_kernel/bench.cpp": source,
        }
        for name, text in files.items():
            (file := folder / _OPERATOR / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        repository = Repository(folder, settings.soc_table)
        self._program = CpuBackend(repository, settings).load(repository.find(_OPERATOR), soc)

    def launch(self, first: int, last: int, inputs: Sequence[Array], output_bytes: int, cores: int = 1) -> Execution:
        """Runs the snippets from `first` to `last` in one kernel."""
        tensors = tuple(TensorSpec(array.shape, _BYTE) for array in inputs)
        attributes = {"first": first, "last": last, "cores": cores}
        return self._program.launch(Case("bench", tensors, (TensorSpec((output_bytes,), _BYTE),), attributes), inputs)
