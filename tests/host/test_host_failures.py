"""Whatever host code does, the case ends with a status that blames the right party, at the right line."""

import platform

import pytest

from ci_runner.domain.case import Origin
from ci_runner.domain.errors import NotModelled, OperatorFault, Refused

MISDEEDS = {
    "refuse": 'OP_CHECK_IF(true, OP_LOGE(context, "rank %d is not supported", 2), return ge::GRAPH_FAILED);',
    "invalid": 'OP_LOGE_FOR_INVALID_DTYPE("Probe", "x", Ops::Base::ToString(ge::DT_FLOAT), "int"); return 1;',
    "silent": "return ge::GRAPH_FAILED;",
    "past_rank": "gert::Shape copy = context->GetInputShape(0)->GetStorageShape(); report(copy.GetDim(2));",
    "null": "report(context->GetInputShape(9)->GetStorageShape().GetDimNum());",
    "in_libc": "memcpy(reinterpret_cast<void*>(zero), context, 4096 + zero);",
    "divide": "report(7 / zero);",
    "abort": "abort();",
    "throw": "report(std::vector<int>().at(3));",
    "recurse": "report(Deeper(0));",
    "hog": "for (;;) new char[1 << 26];",
    "exit": "exit(0);",
    "spin": "while (zero == 0) {}",
    "flood": 'for (int line = 0; line < 20000; ++line) OP_LOGE(context, "%0100d", line); context->SetBlockDim(1);',
    "forgetful": 'OP_LOGE(context, "too wide");',
    "loads": 'if (dlopen("libtoolkit.so", RTLD_LAZY) == nullptr) return ge::GRAPH_FAILED;',
    "declared": "ge::Operator().GetInputsSize();",
    "entry": 'std::string value; context->GetPlatformInfo()->GetPlatformRes("AICoreSpec", "unheard_of", value);',
    "debug": 'OP_LOGD(context, "%d", 1 / zero); report(NoReturn() * 0);',
}


@pytest.fixture(scope="module")
def misbehaving(new_workshop):
    shop = new_workshop().define('Attr("misdeed").String();')
    shop.tiling(
        "volatile long zero = 0; const std::string misdeed = context->GetAttrs()->GetStr(0);\n"
        + "\n".join(f'if (misdeed == "{name}") {{ {code} }}' for name, code in MISDEEDS.items()),
        before="""#include <dlfcn.h>
        #include "graph/operator.h"
        #include "platform/platform_infos_def.h"
        static int Deeper(int depth) { return Deeper(depth + 1) + 1; }
        static int NoReturn() {}""",
    )
    program = shop.build()
    return shop, lambda misdeed, **details: program.tile(shop.case(attributes={"misdeed": misdeed}, **details), None)


def places(stopped):
    return [(finding.kind, finding.file, finding.line) for finding in stopped.value.findings]


@pytest.mark.parametrize(
    ("misdeed", "text"), [("refuse", "rank 2 is not supported"), ("invalid", "x has dtype DT_FLOAT, expected int")]
)
def test_a_refusal_quotes_the_operators_own_error(misbehaving, misdeed, text):
    shop, tile = misbehaving
    with pytest.raises(Refused) as refusal:
        tile(misdeed)
    file, line = shop.place(f'"{misdeed}"')
    assert refusal.value.reason == f"tiling turns the case down: {text}"
    assert places(refusal) == [("refused", file, line)]
    assert f"[{file}:{line}] {text}" in refusal.value.log


def test_a_refusal_needs_no_log(misbehaving):
    with pytest.raises(Refused, match=r"^tiling turns the case down$"):
        misbehaving[1]("silent")


def test_logging_an_error_and_asking_for_no_cores_is_a_refusal(misbehaving):
    with pytest.raises(Refused, match="tiling gives up: too wide"):
        misbehaving[1]("forgetful")


def test_reading_past_the_rank_refuses_only_cases_that_the_author_did_not_write(misbehaving):
    _, tile = misbehaving
    assert tile("past_rank").data == bytes(8)
    for origin in (Origin.BORROWED, Origin.GENERATED):
        with pytest.raises(Refused, match=r"reads dimension 2 of a tensor of shape \[4, 8\]") as raised:
            tile("past_rank", origin=origin)
        assert raised.value.missing_axis == 2


@pytest.mark.parametrize(
    ("misdeed", "text", "marker"),
    [
        ("null", "follows a null pointer", '"null"'),
        ("in_libc", "follows a null pointer", '"in_libc"'),
        ("abort", "crashes: Aborted", '"abort"'),
        ("throw", "throws an exception that nothing catches: vector", '"throw"'),
        ("recurse", "crashes: Segmentation fault", "static int Deeper"),
        ("hog", "needs more than 1024 MiB", '"hog"'),
        pytest.param(
            *("divide", "divides by zero", '"divide"'),
            marks=pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 traps a division by zero"),
        ),
    ],
)
def test_a_crash_is_a_finding_at_the_operators_line(misbehaving, misdeed, text, marker):
    shop, tile = misbehaving
    with pytest.raises(OperatorFault, match=f"tiling {text}") as fault:
        tile(misdeed)
    assert not isinstance(fault.value, Refused)
    assert places(fault) == [("crash", *shop.place(marker))]


def test_exiting_cleanly_is_no_tiling(misbehaving):
    with pytest.raises(OperatorFault, match="tiling exited with status 0"):
        misbehaving[1]("exit")


def test_a_hang_is_a_finding_at_the_loop(misbehaving):
    shop, _ = misbehaving
    with pytest.raises(OperatorFault, match="tiling did not end within 1 s") as fault:
        shop.build(timeout=1).tile(shop.case(attributes={"misdeed": "spin"}), None)
    assert places(fault) == [("hang", *shop.place('"spin"'))]


def test_a_flood_of_output_is_cut_and_the_case_goes_on(misbehaving):
    tiling = misbehaving[1]("flood")
    assert tiling.block_dim == 1
    assert "bytes of output cut" in tiling.log and len(tiling.log) < 200_000


@pytest.mark.parametrize(
    ("misdeed", "name"),
    [("declared", "ge::Operator::GetInputsSize"), ("entry", "AICoreSpec.unheard_of"), ("loads", "binary library")],
)
def test_a_gap_in_the_model_is_named_when_it_is_reached(misbehaving, misdeed, name):
    with pytest.raises(NotModelled, match=name):
        misbehaving[1](misdeed)


def test_what_is_harmless_with_the_vendors_build_is_harmless_here(misbehaving):
    assert misbehaving[1]("debug").data == bytes(8)


def test_a_compile_error_in_tiling_is_the_operators(shop):
    with pytest.raises(OperatorFault, match="does not compile") as fault:
        shop.tiling("context->SetBlokDim(1);").build()
    assert places(fault) == [("compile-error", *shop.place("SetBlokDim"))]


def test_a_crash_while_registering_is_a_finding_too(shop):
    with pytest.raises(OperatorFault, match="the definition follows a null pointer") as fault:
        shop.tiling("", before="int* nowhere; int early = *nowhere;").build()
    assert places(fault) == [("crash", *shop.place("nowhere"))]
