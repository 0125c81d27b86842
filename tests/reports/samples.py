"""Results to render, made without running anything."""

from ci_runner.domain.comparison import Comparison, Mismatch
from ci_runner.domain.findings import Finding, Kind, LintFinding, Severity
from ci_runner.domain.results import CaseResult, Notice, NoticeKind, Results, SelectedOperator

HOSTILE = (
    "</script><img src=x onerror=alert(1)> **bold** [link](http://x.invalid) `tick` ``` | @octocat #12 :tada: $x$ 尾块"
    "\x1b[31m\x00\x07\r::error::one\n::error::two\n  ::add-mask::three ##[error]four ##vso[task.complete] ]]> &amp;"
    "\n```\n# heading\n=cmd|' /C calc'!A0"
)


def case(status="passed", name="tail_fp16", operator="math/softsign", **fields):
    reproduce = f"npu-kernel-ci run --op {operator} --soc ascend910b --case {name}"
    defaults = {"soc": "ascend910b", "reproduce": reproduce, "seconds": {"launch": 0.02, "golden": 0.01}}
    return CaseResult(operator=operator, case=name, status=status, **{**defaults, **fields})


def stale_read(line=88, file="math/softsign/op_kernel/softsign.h", severity=Severity.ERROR):
    return Finding(Kind.STALE_READ, severity, "32 bytes of UB that this launch never wrote reach output y", file, line)


def wrong_tail():
    return Comparison(
        output="y",
        standard="mixed",
        passed=False,
        elements=4096,
        bad=24,
        message="24 of 4096 elements are off",
        worst=(Mismatch((4095,), "0.0", "1.5"),),
        pattern="the last 24 elements",
        bad_map=(*[0] * 254, 8, 16),
        error_decades=((-2, 4), (0, 20)),
    )


def run(*cases, verdict="failed", **fields):
    operators = tuple(
        SelectedOperator(path=path, name="op", socs=("ascend910b",), reasons=("changed common/tile.h",), edited=True)
        for path in dict.fromkeys(result.operator for result in cases)
    )
    defaults = {"version": "0", "backend": "cpu", "seed": 0, "socs": {"ascend910b": "2201"}, "operators": operators}
    return Results(verdict=verdict, results=cases, **{**defaults, **fields})


def every_status():
    return run(
        case("passed", "good"),
        case("uncompared", "no_golden", reason="no golden exists"),
        case("failed", "stale", reason="it reads stale data", findings=(stale_read(),)),
        case("failed", "wrong", soc="ascend950", reason="y is wrong", comparisons=(wrong_tail(),)),
        case("failed", "old", reason="it hangs", pre_existing=True),
        case("error", "broken_row", reason="cases.csv, row 3: no such dtype"),
        case("skipped", "gather", reason="not modelled: Gather", skip="not-modelled"),
    )


def hostile(text=HOSTILE):
    """Every field that the code under test can reach holds `text`."""
    finding = Finding(Kind.CRASH, Severity.ERROR, text, text, 1)
    comparison = Comparison(text, text, False, 2, 1, text, 1.0, (Mismatch((0,), text, text),), text, (1, 0), ((0, 1),))
    fields = {"soc": text, "reason": text, "golden": text, "profile": {text: text}, "log": "logs/a.log"}
    fields["base_profile"] = {"bytes": {text: 1, "V": text}, "cube_macs": 10**400, "balance": [text]}
    return run(
        case("failed", text, text, findings=(finding,), comparisons=(comparison,), **fields),
        *(case(status, text, text, **fields) for status in ("error", "skipped", "uncompared")),
        case("failed", text, text, pre_existing=True, **fields),
        socs={text: text},
        operators=(SelectedOperator(path=text, name=text, socs=(text,), reasons=(text,), edited=True),),
        notices=tuple(Notice(kind=kind, message=text, operator=f"x{text}") for kind in NoticeKind),
        lint=(LintFinding(text, Severity.ERROR, text, text, 1),),
    )


def large(count):
    """Every other case fails, each in a way of its own and at length."""
    return run(
        *(
            case("failed", f"尾块_{index}", f"math/op{index % 997}", reason="错" * 300, findings=(stale_read(index),))
            if index % 2
            else case("passed", f"case_{index}", f"math/op{index % 997}")
            for index in range(count)
        )
    )
