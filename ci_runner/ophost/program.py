"""An operator's host side, built for one SoC. Each request has a fresh process, so no case affects another."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ci_runner.domain.case import ArraySlot, Case, Shape, flatten, members
from ci_runner.domain.dtypes import DType, find_dtype
from ci_runner.domain.errors import NotModelled, OperatorFault, ValuesWithheld
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.ophost import request
from ci_runner.ophost.declarations import declare
from ci_runner.ophost.description import describe, place_of
from ci_runner.ophost.executable import Executable
from ci_runner.ophost.failures import MEMORY_BYTES, failure, refusal
from ci_runner.process import child, model_server
from ci_runner.process.memory_files import content, memory_file
from ci_runner.repo.vendor_build.sources import OperatorSources
from ci_runner.settings import Settings
from ci_runner.toolchain.builder import Builder
from ci_runner.toolchain.staging import unstage
from ci_runner.toolchain.symbols import Place

_STAGES = {"describe": "the definition", "infer": "shape inference", "infer-types": "dtype inference", "tile": "tiling"}
_LONGEST_ANSWER_BYTES = 16 << 20
_CONDITIONAL_SELECTION = re.compile(rb"(?ms)\A(?=.*ASCENDC_TPL_ARGS_SEL).*^\s*#\s*(if|ifdef|elif|else)\b")


@dataclass(frozen=True)
class Tiling:
    key: int
    block_dim: int
    data: bytes
    workspace_bytes: int
    """The size that tiling set, with or without the system's part."""
    schedule_mode: int
    local_memory_bytes: int
    declarations: str
    """C++ to put before the kernel: the structs of the operator's `BEGIN_TILING_DATA_DEF` classes."""
    data_type: str | None
    """The struct that `GET_TILING_DATA` means, whatever the key. None leaves it to the kernel's own registration."""
    kernel_type: int | None
    """The `ASCENDC_TPL_*` kernel type that the template selection gives this key."""
    log: str
    key_is_encoded: bool = False
    """The key comes from `GET_TPL_TILING_KEY`."""
    block_dim_set_at: Place = (None, None)

    @property
    def decisions(self) -> object:
        return self.key, self.block_dim, self.data


class HostProgram:
    def __init__(
        self, builder: Builder, operator: Operator, sources: OperatorSources, soc: Soc, settings: Settings
    ) -> None:
        """Builds and describes. Raises `CaseStopped`."""
        if operator.op_type is None:
            raise NotModelled("an operator without an AI Core definition")
        self._op_type, self._soc, self._timeout = operator.op_type, soc, settings.timeout
        self._executable = Executable(builder, operator, sources, soc, settings)
        self._registered, _ = self._ask("describe")
        if self._registered["definition"] is None:
            raise NotModelled(f"a definition of {operator.op_type} that `OP_ADD` does not register in a plain build")
        self._description = describe(operator.op_type, self._registered, soc)
        classes = self._registered["tiling_classes"]
        self.declarations = declare(classes.values())
        self.data_type: str | None = classes.get(operator.op_type, {}).get("name")
        self.signature = self._description.signature
        self.findings = self._description.findings
        self.infers: bool = self._registered["infers"]
        self.kernel_file = self._description.settings.get("opFile.value")
        self.kernel_function = self._description.settings.get("opInterface.value")

    def infer(self, case: Case) -> tuple[Shape | None, ...]:
        """A shape for each output slot, or None where there is none. Raises `Refused` if inference rejects the case."""
        try:
            shapes = iter(self._shapes(case, None))
        except (NotModelled, ValuesWithheld):
            return (None,) * len(case.outputs)
        return tuple(_agreed(tuple(islice(shapes, len(members(slot))))) for slot in case.outputs)

    def output_shapes(self, case: Case, inputs: Sequence[ArraySlot] | None) -> tuple[Shape | None, ...]:
        for fault in self._executable.broken_inference:
            if isinstance(fault, OperatorFault):
                raise fault.with_traceback(None)
        return self._shapes(case, inputs)

    def _shapes(self, case: Case, inputs: Sequence[ArraySlot] | None) -> tuple[Shape | None, ...]:
        if self.infers:
            answer, _ = self._ask("infer", self._node(case, inputs))
            return tuple(None if shape is None else tuple(shape) for shape in answer["shapes"])
        return tuple(
            None if source is None else _agreed(tensor.shape for tensor in members(case.inputs[source]))
            for source, slot in zip(self._description.shape_sources, case.outputs, strict=False)
            for _ in members(slot)
        )

    def output_dtypes(self, case: Case) -> tuple[DType | None, ...]:
        if not self._registered["infers_types"]:
            return tuple(None for _ in flatten(case.outputs))
        answer, _ = self._ask("infer-types", self._node(case, None))
        return tuple(name and find_dtype(name) for name in answer["types"])

    def tile(self, case: Case, inputs: Sequence[ArraySlot] | None, soc: Soc | None = None) -> Tiling:
        """Without `inputs`, tiling sees only the values that the case itself states. `soc` gives another chip."""
        if not self._registered["tiles"]:
            raise self._executable.lack_of_tiling()
        answer, log = self._ask("tile", self._node(case, inputs), soc)
        selection = answer["selection"] or {}
        # Selections under a condition on the kernel's dtypes or arch look different to the host.
        if "missing" in selection and not self._executable.mentions(_CONDITIONAL_SELECTION):
            raise refusal("tiling gives a key for which no kernel is built", [selection["missing"]], log)
        return Tiling(
            key=answer["key"],
            block_dim=answer["block_dim"],
            data=bytes.fromhex(answer["data"]),
            workspace_bytes=answer["workspace_bytes"],
            schedule_mode=answer["schedule_mode"],
            local_memory_bytes=answer["local_memory_bytes"],
            declarations=self.declarations,
            data_type=self.data_type,
            kernel_type=selection.get("kernel_type"),
            log=log,
            key_is_encoded=answer["selection"] is not None,
            block_dim_set_at=place_of(answer["block_dim_set_at"]),
        )

    def _node(self, case: Case, inputs: Sequence[ArraySlot] | None) -> Iterable[request.Item]:
        return request.node_items(self.signature, self._description.private_attributes, case, inputs)

    def _ask(
        self, verb: str, node: Iterable[request.Item] = (), soc: Soc | None = None
    ) -> tuple[Mapping[str, Any], str]:
        encoded = request.encode(soc or self._soc, verb, self._op_type, node)
        answer, done = self._run(encoded)
        while symbol := self._executable.absent_at(answer.get("address", 0)):
            self._executable.link_in(symbol)
            answer, done = self._run(encoded)
        if stopped := failure(_STAGES[verb], answer, done, self._executable.path, self._timeout):
            raise stopped
        return answer, unstage(done.output)

    def _run(self, encoded: bytes) -> tuple[Mapping[str, Any], child.Finished]:
        with memory_file("request") as asked, memory_file("answer") as answered:
            os.pwrite(asked, encoded, 0)
            descriptors = (asked, answered)
            done = model_server.run(
                self._executable.path,
                descriptors,
                timeout=self._timeout,
                pass_fds=descriptors,
                memory_bytes=MEMORY_BYTES,
            )
            text = content(answered, _LONGEST_ANSWER_BYTES).decode(errors="replace")
        try:
            return json.loads(text), done
        except ValueError:
            return {}, done


def _agreed(shapes: Iterable[Shape | None]) -> Shape | None:
    """The one known shape that all members of a slot have."""
    distinct = set(shapes)
    shape = distinct.pop() if len(distinct) == 1 else None
    return None if shape is None or any(size < 0 for size in shape) else shape
