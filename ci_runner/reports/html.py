"""`report.html`: one page that needs no other file. Its script draws the cases from data, a screenful at a time."""

import hashlib
from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Mapping
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined
from pydantic_core import to_json

from ci_runner.domain.results import CaseResult, Results
from ci_runner.reports.causes import by_cause
from ci_runner.reports.escaping import one_line, printable
from ci_runner.reports.headline import outcome_counts, run_facts
from ci_runner.reports.outcome import Outcome, outcome
from ci_runner.reports.text import describe, explain
from ci_runner.reports.trends import bar_length, trend_title, trends
from ci_runner.reports.wording import plural

_FAULTS_OPEN = 3
_FAULTS_WITHOUT_SCRIPT = 50


def _part(name: str) -> str:
    return (files(__package__) / "page" / name).read_text(encoding="utf-8")


_ENVIRONMENT = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_ENVIRONMENT.filters |= {"printable": printable, "bar_length": bar_length, "plural": plural}
# Compiled on import, while a run still waits for its workers.
_PAGE = _ENVIRONMENT.from_string(_part("report.html.j2"))


def render_html(results: Results, logs: Mapping[str, str]) -> Iterator[bytes]:
    style, script = _part("report.css"), _part("report.js")
    rank = {kind: index for index, kind in enumerate(Outcome)}
    ordered = sorted(results.results, key=lambda result: rank[outcome(result)])
    counts = Counter(map(outcome, ordered))
    faults = [group[0] for group in by_cause(result for result in ordered if outcome(result).blocks)]
    rows = (_row(result, any(result is fault for fault in faults[:_FAULTS_OPEN])) for result in ordered)
    data = to_json({"cases": rows, "logs": logs}, inf_nan_mode="strings")
    parts = _PAGE.generate(
        results=results,
        outcome_counts=outcome_counts(results),
        facts=run_facts(results),
        trend_title=trend_title(results.backend),
        trends=trends(results),
        counts={kind: counts[kind] for kind in Outcome if counts[kind]},
        socs=sorted({one_line(result.soc) for result in ordered}),
        failures=list(map(describe, faults[:_FAULTS_WITHOUT_SCRIPT])),
        style=style,
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # With each `<` escaped, the data cannot close its `<script>` element.
        data=data.decode().replace("<", "\\u003c"),
    )
    # The page is encoded in parts. In one string, a single wide character would double or quadruple the whole size.
    return (part.encode() for part in parts)


def _row(result: CaseResult, is_open: bool) -> dict[str, Any]:
    return {
        "outcome": outcome(result),
        "open": is_open,
        "operator": one_line(result.operator),
        "soc": one_line(result.soc),
        "name": one_line(result.case),
        "text": explain(result),
        "origin": result.origin,
        "golden": result.golden,
        "seconds": round(sum(result.seconds.values()), 3),
        "comparisons": result.comparisons,
        "profile": result.profile,
        "base_profile": result.base_profile,
        "provenance": result.provenance,
        "reproduce": printable(result.reproduce),
        "log": result.log,
    }
