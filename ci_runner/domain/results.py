"""The schema of `results.json`. Every report is rendered from it."""

from collections import Counter
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import to_json

from ci_runner.domain.case import Origin
from ci_runner.domain.comparison import Comparison
from ci_runner.domain.findings import Finding, LintFinding
from ci_runner.domain.status import Label, SkipKind, Status, Verdict


def encodable(text: object) -> object:
    """JSON cannot hold the bytes of a file name that is not UTF-8, so they are spelled out."""
    return text.encode(errors="backslashreplace").decode() if isinstance(text, str) else text


def _encodable_finding(finding: LintFinding) -> LintFinding:
    return replace(finding, file=str(encodable(finding.file)), message=str(encodable(finding.message)))


_Text = Annotated[str, BeforeValidator(encodable)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, populate_by_name=True, ser_json_inf_nan="strings", defer_build=True)

    def shrink(self) -> None:
        """Saves memory in a record that is kept for each case: pydantic's set of given fields is most of its size."""
        self.model_fields_set.clear()


class CaseResult(Record):
    operator: str
    soc: str
    case: str
    status: Status
    reason: _Text = ""
    skip: SkipKind | None = None
    origin: Origin = Origin.OWN
    pre_existing: bool = False
    """The case fails in the same way at the base commit, and the gate lets it through."""
    outputs_changed: bool | None = None
    """For an uncompared case that also ran at the base commit, whether its outputs differ from those there."""
    findings: tuple[Finding, ...] = ()
    golden: str | None = None
    """The plugin or the built-in reference that the outputs were compared with."""
    comparisons: tuple[Comparison, ...] = ()
    profile: dict[str, Any] = Field(default_factory=dict)
    base_profile: dict[str, Any] | None = None
    """The profile of the same case on the same inputs at the base commit, if it ran clean there."""
    provenance: dict[str, str] = Field(default_factory=dict)
    """On a device: which one, the hashes of what ran on it, the versions of CANN and the driver, and the clears."""
    seconds: dict[str, float] = Field(default_factory=dict)
    reproduce: str = ""
    log: str | None = None
    """What the code under test printed: a file, relative to the results folder."""
    arrays: tuple[str, ...] = ()
    """Each wrong output and then its golden: `.npy` files, relative to the results folder."""


class SelectedOperator(Record):
    path: str
    name: str
    socs: tuple[str, ...]
    reasons: tuple[_Text, ...]
    edited: bool


class NoticeKind(Label):
    UNTESTED = "untested"
    ALLOWED_UNTESTED = "allowed-untested"
    NOT_EXERCISED = "not-exercised"
    NOT_REGISTERED = "not-registered"
    TESTS_CHANGED = "tests-changed"
    NOTE = "note"


class Notice(Record):
    """Something that the reader should know and that belongs to no single case."""

    kind: NoticeKind
    message: _Text
    operator: str | None = None


class Shard(Record):
    """Which part of a run these results are."""

    index: int = Field(ge=1)
    count: int = Field(ge=1)
    socs: tuple[str, ...] = ()
    """The SoCs that were asked for."""
    run: str
    """The same for all parts of one run: a digest of the commit, the selection and the settings that shape results."""
    unmatched: tuple[str, ...] = ()
    """The `--case` globs that match nothing in this part."""


class Results(Record):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    version: str
    backend: str
    seed: int
    verdict: Verdict
    socs: dict[str, str] = Field(default_factory=dict)
    """The npuArch of each SoC that ran."""
    base: str | None = None
    """The commit that the change was compared with."""
    shard: Shard | None = None
    image: str | None = None
    """The container image that the cases ran in."""
    cancelled: bool = False
    seconds: float = 0.0
    operators: tuple[SelectedOperator, ...] = ()
    notices: tuple[Notice, ...] = ()
    lint: tuple[Annotated[LintFinding, AfterValidator(_encodable_finding)], ...] = ()
    results: tuple[CaseResult, ...] = ()

    def counts(self) -> Counter[Status]:
        return Counter(result.status for result in self.results)

    def to_json(self) -> bytes:
        return to_json(self, by_alias=True, indent=1)
