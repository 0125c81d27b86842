"""The runtime sends facts, one table words them, and a finding keeps them as fields."""

import re
from pathlib import Path
from string import Formatter

import pytest

from ci_runner.backends.cpu.device import protocol
from ci_runner.backends.cpu.device.wording import VARIANTS, Facts, word
from ci_runner.domain.case import ABSENT
from ci_runner.domain.findings import Access, Buffer, Kind, Trait
from ci_runner.toolchain.builder import MODEL

FILE = "math/bench/op_kernel/bench.cpp"
SNIPPETS = {
    "overrun": "Load(); Store(); PipeBarrier<PIPE_ALL>(); DataCopy(GY()[1016], Y(), 64);",
    "hazard": "DataCopy(A(), GA(), 1024);\nDataCopy(GY(), A(), 1024);",
    "no memory": "GlobalTensor<float> none; DataCopy(A(), none, 8);",
    "stale": "Load(); Abs(Y(), T_()[8], 8); Store();",
}


def test_the_generated_headers_are_current():
    assert {path: path.read_text() for path in (MODEL / "protocol").rglob("*.h")} == protocol.headers()


def test_the_runtime_uses_every_variant_and_kind():
    """The compiler checks the reverse: it knows no variant, and no count of values, but the header's."""
    code = "".join(path.read_text() for path in MODEL.rglob("*.[ch]*"))

    assert set(re.findall(r"\bfact::(\w+)", code)) == set(VARIANTS)
    used = {name.upper() for name in re.findall(r"\bKind::k(\w+)", code)}
    assert used >= {kind.name.replace("_", "") for kind in Kind if Trait.MODEL in kind.traits}


def test_every_variant_is_worded_from_its_own_values():
    buffer = Buffer("input x", "input", 4)
    samples = {"access": Access(), "other": Access(), "buffer": buffer, "output": buffer}
    for name, variant in VARIANTS.items():
        fields = {field.partition(".")[0] for _, field, _, _ in Formatter().parse(variant.template) if field}
        assert set(variant.names) - samples.keys() - {"offset"} <= fields <= set(variant.names), name
        assert "Access(" not in word(Facts(name, {value: samples.get(value, 7) for value in variant.names})), name


def test_the_manual_explains_every_kind_of_the_model():
    manual = (Path(__file__).parents[2] / "docs/checks.md").read_text()
    assert [kind for kind in Kind if Trait.MODEL in kind.traits and f"`{kind}`" not in manual] == []


@pytest.fixture(scope="module")
def bench(new_bench):
    return new_bench(SNIPPETS)


def test_an_overrun_has_its_access_its_tensor_and_its_offset(bench):
    (found,) = bench.run("overrun").findings

    assert found.access == Access("DataCopy", True, 256, "core 0", "MTE3", FILE, found.line)
    assert (found.buffer, found.offset) == (Buffer("output y", "output", 4096, "output y"), 4064)
    assert found.message == "DataCopy writes bytes 4064 to 4319 of output y (4096 bytes), core 0"


def test_a_hazard_has_the_other_access_and_the_line_of_its_buffer(bench):
    (found,) = bench.run("hazard").findings

    assert (found.kind, found.access.writes, found.access.pipe) == (Kind.MISSING_SYNC, False, "MTE3")
    assert found.other == Access(writes=True, core="core 0", pipe="MTE2", file=FILE, line=found.line - 1)
    assert found.buffer == Buffer("UB", "buffer", 4096, None, FILE, found.buffer.line)
    assert found.message == (
        f"no MTE2_MTE3 flag orders this after line {found.line - 1}\nDataCopy reads a UB buffer of 4096 bytes "
        f"(allocated at line {found.buffer.line}) while pipe MTE2 may still be writing it, offset 0, core 0"
    )


def test_a_tensor_with_no_memory_may_be_an_absent_input(bench):
    assert [found.buffer.tensor for found in bench.run("no memory").findings] == [ABSENT]


def test_a_stale_read_has_the_buffer_that_it_reads(bench):
    (found,) = bench.run("stale").findings

    assert (found.access.api, found.buffer.name, found.offset, found.elements) == ("Abs", "UB", 32, 32)
