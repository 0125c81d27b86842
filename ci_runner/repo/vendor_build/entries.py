"""Which file a build compiles as an operator's kernel, as far as its sources tell without being compiled."""

import re

from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.domain.spelling import snake_case
from ci_runner.repo.parsers import cpp
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import join
from ci_runner.repo.vendor_build.sources import kernel_entry

_SETTING = '"opFile.value"'
_FILE = re.compile(rf'{_SETTING}\s*,\s*(?:"([^"]*)"\s*\))?')
_RECEIVER = re.compile(r"\s*(\w+)\s*\.")
_CONFIG = re.compile(r'AddConfig\s*\(\s*"(\w+)"\s*(?:,\s*(\w+)\s*)?\)')


def kernel_entries(repository: Repository, operator: Operator, soc: Soc) -> list[str]:
    """One file, or several if the definition does not plainly say which is this SoC's."""
    tree, folder = repository.tree, join(operator.folder, "op_kernel")
    if (named := kernel_entry(repository, operator, soc)) and tree.is_file(named.text):
        return [named.text]
    files = dict.fromkeys((operator.definition or "", *(entry.file for entry in repository.registrations(operator))))
    code = "\n".join(cpp.live_code(tree.text(file)) for file in files)
    if (named and not named.known) or "" in _FILE.findall(code):
        return [file for file in tree.walk(folder) if file.endswith(cpp.UNIT_SUFFIXES)]
    found = []
    for stem in _stems(code, soc):
        candidates = (f"{folder}/{it}.cpp" for it in (stem, snake_case(operator.op_type or ""), operator.name) if it)
        found += list(filter(tree.is_file, candidates))[:1]
    return found


def _stems(code: str, soc: Soc) -> list[str | None]:
    """The values that `opFile.value` may have for a SoC. None is the default."""
    configs: dict[str, str] = {}
    every: list[str | None] = [None, *_FILE.findall(code)]
    found: list[str | None] = []
    for statement in re.split("[;{}]", code):
        if stems := _FILE.findall(statement):
            if not (receiver := _RECEIVER.match(statement)):
                return every
            configs[receiver[1]] = stems[-1]
        for name, config in _CONFIG.findall(statement):
            if not soc.is_called(name):
                continue
            if config in configs:
                found.append(configs[config])
            else:
                found += every if config else [None]
    return found or every
