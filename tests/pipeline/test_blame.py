"""The rules of the verdict, as properties of the one function that assigns blame."""

from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ci_runner.domain.case import Guess, Origin
from ci_runner.domain.comparison import Comparison
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.status import Ending, Status
from ci_runner.pipeline.gate.acceptance import Acceptance
from ci_runner.pipeline.gate.blame import Base, Circumstances, blame
from ci_runner.pipeline.protocol import Entry, RawResult, Stage
from ci_runner.settings import Settings

SETTINGS = Settings()
RIGHT, WRONG = Comparison("y", "mixed", True, 9), Comparison("y", "mixed", False, 9, bad=3)
ANYTHING = (Guess("a shape", "anything"),)


def launched(ending, **facts):
    facts = {"outputs": {"y": "same"}, "inputs_digest": "same", "running": 0.01, "stage": Stage.GOLDEN, **facts}
    return RawResult(ending=ending, launches=1, **facts)


def stopped(ending, stage=Stage.LAUNCH, **facts):
    return RawResult(ending=ending, stage=stage, reason="so", **facts)


def found(kind, severity=Severity.ERROR):
    return (Finding(kind, severity, "so", "kernel.h", 1),)


def passing(**facts):
    return launched(Ending.COMPARED, **{"comparisons": (RIGHT,), **facts})


CLEAN = {
    "passed": passing(),
    "uncompared": launched(Ending.UNCOMPARED),
    "the golden does not load": launched(Ending.BAD_TEST),
    "the golden raises": launched(Ending.PLUGIN_RAISED),
    "the golden is too slow": launched(Ending.PLUGIN_TOO_SLOW),
}
BY_THE_CODE = {
    "wrong": passing(comparisons=(WRONG,), outputs={"y": "other"}),
    "wrong, with an excuse": passing(comparisons=(WRONG,), outputs={"y": "other"}, doubt="the golden gives NaN"),
    "an overrun": passing(findings=found(Kind.OUT_OF_BOUNDS)),
    "an overrun, and the golden raises": launched(Ending.PLUGIN_RAISED, findings=found(Kind.OUT_OF_BOUNDS)),
    "a new warning": passing(findings=found(Kind.MISSING_SYNC, Severity.WARNING)),
    "an unwritten output": passing(findings=found(Kind.UNWRITTEN_OUTPUT)),
    "inference refuses": passing(inference=found(Kind.INFERENCE)),
    "inference disagrees": passing(inference=found(Kind.INFERENCE, Severity.WARNING)),
    "no longer declared": passing(undeclared="x is int8"),
    "a compile error": stopped(Ending.FAULT, findings=found(Kind.COMPILE_ERROR)),
    "a crash": stopped(Ending.FAULT, findings=found(Kind.CRASH)),
    "no kernel for the key": stopped(Ending.FAULT, findings=found(Kind.MISSING_KERNEL)),
    "tiling refuses": stopped(Ending.REFUSED),
    "refused in planning": stopped(Ending.REFUSED, Stage.PLAN),
    "an assertion": stopped(Ending.REFUSED, findings=found(Kind.ASSERTION)),
    "a huge workspace": stopped(Ending.OVER_MEMORY),
    "far slower": stopped(Ending.TOO_SLOW, running=120),
    "hanging when the time is up": stopped(Ending.NO_TIME, running=5),
}
BY_SOMETHING_ELSE = {
    "not modelled": stopped(Ending.NOT_MODELLED),
    "too large": stopped(Ending.OVER_MEMORY, Stage.PLAN),
    "a little slower": stopped(Ending.TOO_SLOW, running=0.02),
    "its golden hangs when the time is up": stopped(Ending.NO_TIME, Stage.GOLDEN, running=5),
    "disabled": stopped(Ending.DISABLED, Stage.PLAN),
    "dropped": stopped(Ending.DROPPED, Stage.PLAN),
    "another level": stopped(Ending.OTHER_LEVEL, Stage.PLAN),
    "no cases": stopped(Ending.NO_CASES, Stage.PLAN),
}
ERRORS = {
    "a broken row": stopped(Ending.BAD_TEST, Stage.PLAN),
    "cancelled": stopped(Ending.CANCELLED),
    "our fault": stopped(Ending.OUR_FAULT),
}
NO_TIME = stopped(Ending.NO_TIME, Stage.BUILD)
OUTCOMES = {**CLEAN, **BY_THE_CODE, **BY_SOMETHING_ELSE, **ERRORS, "no time": NO_TIME, "built": stopped(Ending.BUILT)}
NOTHING_NEW = (Acceptance(), Acceptance(known="an old entry", allowed=True))


def circumstances(twin, acceptances=NOTHING_NEW):
    for origin, edited, guessed, acceptance in product(Origin, (False, True), (False, True), acceptances):
        entry = Entry(name="case", origin=origin, guesses=ANYTHING if guessed and origin is Origin.GENERATED else ())
        yield Circumstances(entry, SETTINGS, edited, Base(twin), acceptance)


def test_the_outcomes_here_cover_every_ending():
    assert {raw.ending for raw in OUTCOMES.values()} == set(Ending)


@pytest.mark.parametrize("base", OUTCOMES)
def test_what_ran_clean_at_the_base_must_run_clean_now_for_every_pair_of_outcomes(base):
    for (head, raw), case in product(OUTCOMES.items(), circumstances(OUTCOMES[base])):
        result, where = blame(raw, case), (head, case)
        if base not in CLEAN:
            # Whatever the base says, a case that now passes is green, and our own fault is never an old failure.
            assert head != "passed" or not result.red, where
            assert head != "our fault" or result.fails, where
        elif head in BY_THE_CODE:
            assert (result.status, result.red) == (Status.FAILED, True), where
        elif head in BY_SOMETHING_ELSE:
            assert (result.status, result.fails, result.red) == (Status.SKIPPED, False, True), where
        elif head in ERRORS:
            assert (result.status, result.red) == (Status.ERROR, True), where
        elif head == "no time":
            assert (result.status, result.red) == (Status.SKIPPED, False), where
        elif base == "passed":
            assert result.red is (head != "passed"), where
        elif head in ("passed", "uncompared"):
            assert not result.red, where


@pytest.mark.parametrize("name", [name for name in OUTCOMES if name not in ("cancelled", "our fault")])
def test_a_reached_operator_is_not_blamed_for_ending_as_it_did_at_the_base(name):
    for case in circumstances(OUTCOMES[name], [Acceptance()]):
        assert not blame(OUTCOMES[name], replace(case, edited=False)).red, case


def test_an_entry_that_the_change_adds_accepts_lost_ground_but_allow_untested_accepts_no_wrong_result():
    for (head, raw), case in product(OUTCOMES.items(), circumstances(CLEAN["passed"], [Acceptance()])):
        known = blame(raw, replace(case, acceptance=Acceptance(known="meant", known_now="meant")))
        assert known.red is (head in ("cancelled", "our fault")), head
        allowed = blame(raw, replace(case, acceptance=Acceptance(allowed=True, allowed_now=True)))
        assert allowed.red or not blame(raw, replace(case, base=None)).red, head
        assert not allowed.red or head not in BY_SOMETHING_ELSE, head


@pytest.mark.parametrize("head", [name for name in BY_SOMETHING_ELSE if name != "disabled"])
def test_a_new_row_that_does_not_run_is_untested(head):
    case = Circumstances(Entry(name="row", new=True), SETTINGS, base=Base(None))
    assert blame(OUTCOMES[head], case).untested
    assert not blame(OUTCOMES[head], replace(case, entry=Entry(name="row"))).red


def test_a_skip_that_the_base_had_no_time_to_explain_is_untested():
    for head, case in product(("tiling refuses", "not modelled", "far slower"), circumstances(NO_TIME, [Acceptance()])):
        assert blame(OUTCOMES[head], case).red, (head, case)


FINDINGS = st.lists(st.builds(Finding, st.sampled_from(Kind), st.sampled_from(Severity), st.just("so")), max_size=2)
RAW_RESULTS = st.builds(
    RawResult,
    ending=st.sampled_from(Ending),
    stage=st.sampled_from(Stage),
    launches=st.integers(0, 1),
    findings=FINDINGS,
    comparisons=st.lists(st.sampled_from((RIGHT, WRONG)), max_size=1),
    doubt=st.sampled_from((None, "an excuse")),
    unprepared=st.sampled_from((None, "no inputs")),
    undeclared=st.sampled_from((None, "x is int8")),
    running=st.sampled_from((0.01, 9.0)),
    inputs_digest=st.sampled_from(("same", "other")),
    outputs=st.sampled_from(({}, {"y": "same"}, {"y": "other"})),
)


@settings(max_examples=1000, derandomize=True, database=None, deadline=None)
@given(RAW_RESULTS, st.sampled_from(list(CLEAN.values())))
def test_beside_a_clean_base_only_a_clean_run_or_a_lack_of_time_is_green(head, twin):
    for case in circumstances(twin):
        if not blame(head, case).red:
            assert not head.wrong
            assert not head.errors
            if head.ending is not Ending.NO_TIME:
                assert head.launches or head.ending in (Ending.COMPARED, Ending.UNCOMPARED, Ending.BUILT)
                assert len(head.comparisons) >= len(twin.comparisons)
                assert not head.warnings
                graded = head.ending is Ending.COMPARED or head.comparisons
                assert graded or head.outputs in ({}, twin.outputs) or head.inputs_digest != twin.inputs_digest


@pytest.mark.parametrize("kind", ["carried", "altered", "built"])
def test_what_ran_clean_must_still_do_so_for_a_carried_case_an_altered_row_and_a_declared_build(kind):
    twins = [OUTCOMES["built"]] if kind == "built" else CLEAN.values()
    for twin, (head, raw) in product(twins, {**BY_THE_CODE, **BY_SOMETHING_ELSE, **ERRORS}.items()):
        for case in circumstances(twin):
            entry = case.entry.model_copy(update={"carried": kind == "carried", "new": kind == "altered"})
            case = replace(case, entry=entry, base=Base(twin, same=kind != "altered"))
            launch_only = kind == "built" and raw.launches
            assert launch_only or blame(raw, case).red, (head, twin, case)


def test_a_golden_that_moves_from_one_output_to_another_loses_a_comparison():
    outputs = {"y": "same", "z": "same"}
    twin = launched(Ending.UNCOMPARED, outputs=outputs, comparisons=(RIGHT,))
    case = Circumstances(Entry(name="row"), SETTINGS, base=Base(twin))
    assert not blame(twin, case).red
    assert blame(twin.having(comparisons=(replace(RIGHT, output="z"),)), case).untested


def test_a_carried_case_whose_outputs_cannot_be_compared_with_the_bases_is_untested():
    case = Circumstances(Entry(name="row", carried=True), SETTINGS, base=Base(CLEAN["uncompared"]))
    assert not blame(CLEAN["uncompared"], case).red
    assert blame(launched(Ending.UNCOMPARED, outputs={"y": "other"}, inputs_digest="other"), case).untested


def test_an_old_failure_and_an_old_entry_do_not_cover_a_worse_failure():
    def wrong(error):
        return passing(comparisons=(replace(WRONG, max_error=error),))

    reached = Circumstances(Entry(name="row"), SETTINGS, edited=False, base=Base(wrong(0.2)))
    assert [blame(wrong(error), reached).red for error in (0.3, 1000)] == [False, True]
    listed = replace(reached, acceptance=Acceptance(known="slightly off"))
    assert not blame(wrong(0.5), listed).red
    assert all(blame(OUTCOMES[head], listed).red for head in ("a compile error", "an overrun", "tiling refuses"))
