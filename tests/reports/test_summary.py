import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ci_runner.domain.results import Notice
from ci_runner.reports.escaping import prose
from ci_runner.reports.headline import headline
from ci_runner.reports.summary import render_summary
from ci_runner.reports.text import describe
from tests.reports.samples import HOSTILE, case, every_status, hostile, large, run, stale_read

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
AWKWARD = st.lists(
    st.sampled_from([*"`*_[]()<>|\\#@:$~&!-=. \n\r\t\x1b\x85a1尾", "```", "::", "##[", "www.a.b", "<b>", "1. "]),
    min_size=1,
    max_size=12,
).map("".join)


def test_the_verdict_comes_first_then_failures_then_the_selection_then_the_gaps():
    changed = Notice(kind="tests-changed", message="2 rows were dropped", operator="math/softsign")
    page = render_summary(every_status().model_copy(update={"notices": (changed,)}))
    landmarks = [
        "npu-kernel-ci: failed",
        "2 failed, 1 error, 1 already failing, 1 passed, 1 uncompared, 1 skipped",
        "not a device",
        "2 rows were dropped",
        "op_kernel/softsign.h:88",
        "reproduce: npu-kernel-ci run --op math/softsign --soc ascend910b --case stale",
        "at [4095]: got 0.0, expected 1.5",
        "it hangs",
        "edited: changed `common/tile.h`",
        "not modelled: Gather",
    ]
    positions = [page.index(landmark) for landmark in landmarks]
    assert positions == sorted(positions)


def test_a_reason_that_quotes_a_finding_is_not_told_twice():
    reason = f"under --strict: stale-read: {stale_read().message}. It fails at the base too"
    assert describe(case("failed", reason=reason, findings=(stale_read(),))).splitlines() == [
        "math/softsign  ascend910b  tail_fp16  FAILED",
        "  under --strict",
        "  stale-read: 32 bytes of UB that this launch never wrote reach output y",
        "    math/softsign/op_kernel/softsign.h:88",
        "  It fails at the base too",
        "  reproduce: npu-kernel-ci run --op math/softsign --soc ascend910b --case tail_fp16",
    ]


def test_one_fault_is_told_once_however_many_cases_it_breaks():
    page = render_summary(run(*(case("failed", f"case{index}", findings=(stale_read(),)) for index in range(40))))
    assert page.count("softsign.h:88") == 1
    assert "39 more cases" in page


@pytest.mark.parametrize(
    ("results", "words"),
    [
        (run(verdict="nothing-to-test"), "no operator is affected"),
        (run(verdict="nothing-to-test", notices=[Notice(kind="not-registered", message="")]), "registers this SoC"),
        (run(verdict="partial", notices=[Notice(kind="not-exercised", message="")]), "1 changed, not exercised"),
        (run(case("error"), cancelled=True), "cancelled; 1 error"),
    ],
)
def test_the_headline_says_what_the_verdict_rests_on(results, words):
    assert words in headline(results)


@pytest.mark.parametrize("limit", [20_000, 65_535, 1_000_000])
def test_a_large_run_fits_its_limit_and_counts_what_is_left_out(limit):
    page = render_summary(large(2000), limit)
    assert len(page.encode()) <= limit
    shown = page.count("```text")
    assert shown > 0
    assert f"and {1000 - shown:,} more" in page
    assert "Selected: 997 operators" in page


def test_a_flood_in_every_field_still_leaves_the_failure_in_a_comment():
    page = render_summary(hostile("`\x1b错" * 10_000), 65_000)
    assert len(page.encode()) <= 65_000
    assert "```text" in page


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(AWKWARD)
@example(HOSTILE)
def test_users_text_never_becomes_markup_or_a_mention(text):
    def parsed(text):
        blocks = MARKDOWN.parse(render_summary(hostile(f"{text}@")))
        return blocks, [token for block in blocks for token in block.children or ()]

    (blocks, spans), (plain_blocks, plain_spans) = parsed(text), parsed("plain")
    assert [block.type for block in blocks] == [block.type for block in plain_blocks]
    assert {span.type for span in spans} == {"text", "code_inline", "strong_open", "strong_close"}
    assert sum(span.type == "strong_open" for span in spans) == sum(span.type == "strong_open" for span in plain_spans)
    assert not re.search(r"[@#$<`]|www\.a|:\w", "\n".join(span.content for span in spans if span.type == "text"))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(AWKWARD)
@example(HOSTILE)
def test_users_text_never_commands_a_terminal_or_a_runner(text):
    block = describe(hostile(text).results[0])
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]|##\w*\[", block)
    assert not any(line.lstrip().startswith("::") for line in block.splitlines())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("no golden. `npu-kernel-ci init math/a` writes one", "no golden. `npu-kernel-ci init math/a` writes one"),
        ("in a/b `git add -f`. Then `x`", "in `a/b` `git add -f`. Then `x`"),
        ("an open `tick and @name", "an open `` `tick `` and `@name`"),
    ],
)
def test_a_command_in_backticks_stays_one_code_span(text, expected):
    assert prose(text) == expected
