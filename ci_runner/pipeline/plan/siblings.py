"""Whether a run on one SoC also covers another SoC of the same npuArch."""

import re

from ci_runner.cases.rows.discovery import is_for, operator_rows
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.repo.parsers import cpp
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import join
from ci_runner.repo.vendor_build.sources import operator_sources

_REGISTRATION = re.compile(r'AddConfig\s*\(\s*"(\w+)"\s*(?:,([^;]*?))?\)')


def tells_apart(repository: Repository, operator: Operator, first: Soc, second: Soc) -> bool:
    """Whether the operator has sources, a configuration, a branch in its host code or a row for only one of them."""
    sources = operator_sources(repository, operator, first)
    if sources != operator_sources(repository, operator, second):
        return True
    files = repository.tree.walk(join(operator.folder, "op_host"), ("op_api",))
    code = "\n".join(cpp.live_code(repository.tree.text(it)) for it in files if it.endswith(cpp.SOURCE_SUFFIXES))
    calls = [call for call in _REGISTRATION.finditer(code) if call[1].lower() in (first.name, second.name)]
    if len({(call[2] or "").strip() for call in calls}) > 1:
        return True
    # One configuration may be altered between the two calls.
    if calls and calls[0][2] and calls[0][2].strip() in _REGISTRATION.sub("", code[calls[0].end() : calls[-1].start()]):
        return True
    if re.search(rf"\b({first.name}|{second.name})\b", _REGISTRATION.sub("", code), re.IGNORECASE):
        return True
    rows = operator_rows(repository.root, operator)
    return any(is_for(row, second, repository.socs) and not is_for(row, first, repository.socs) for row in rows)
