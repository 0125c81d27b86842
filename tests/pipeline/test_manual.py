from pathlib import Path

from ci_runner.domain.results import CaseResult, NoticeKind, Results
from ci_runner.domain.status import SkipKind, Status, Verdict

DOCS = Path(__file__).parents[2] / "docs"


def test_the_manual_names_every_key_and_every_label_of_the_results():
    text = "".join((DOCS / page).read_text(encoding="utf-8") for page in ("results.md", "gate.md"))
    keys = [field.alias or name for model in (Results, CaseResult) for name, field in model.model_fields.items()]
    assert [word for word in (*keys, *Status, *SkipKind, *Verdict, *NoticeKind) if f"`{word}`" not in text] == []
