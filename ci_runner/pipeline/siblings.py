"""Whether a run on one SoC speaks for another SoC of the same npuArch."""

import re

from ci_runner.cases.discovery import is_for, operator_rows
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.repo import cpp
from ci_runner.repo.repository import Repository
from ci_runner.repo.sources import operator_sources

_REGISTRATION = re.compile(r'AddConfig\s*\(\s*"(\w+)"\s*(?:,([^;]*?))?\)')


def tells_apart(repository: Repository, operator: Operator, first: Soc, second: Soc) -> bool:
    """Whether the operator has sources, a configuration, a branch in its host code or a row for only one of them."""
    sources = operator_sources(repository, operator, first)
    if sources != operator_sources(repository, operator, second):
        return True
    files = (file.relative_to(repository.root).as_posix() for file in sources.host)
    code = "\n".join(cpp.live_code(repository.tree.text(file)) for file in files)
    configs = {name.lower(): config.strip() for name, config in _REGISTRATION.findall(code)}
    if configs.get(first.name) != configs.get(second.name):
        return True
    # An enumerator, such as SocVersion::ASCEND910_93.
    if re.search(rf"\b({first.name.upper()}|{second.name.upper()})\b", code):
        return True
    rows = operator_rows(repository.root, operator)
    return any(is_for(row, second, repository.socs) and not is_for(row, first, repository.socs) for row in rows)
