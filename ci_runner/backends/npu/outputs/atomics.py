"""Whether a kernel adds atomically. A device orders such adds anew in each launch, so the sums round differently."""

import re
from itertools import islice

from ci_runner.domain.libraries import Libraries
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.repo.parsers.lexer import Source
from ci_runner.repo.repository import Repository
from ci_runner.repo.vendor_build.includes import IncludeResolver
from ci_runner.repo.vendor_build.sources import operator_sources

_ADDS = {b"SetAtomicAdd", b"set_atomic_add", b"AtomicAdd", b"AtomicSub", b"atomicAdd", b"atomicSub"}
_ADDS_OF_THE_C_API = re.compile(rb"asc_(set_)?atomic_(add|sub)\w*")
_MATMUL_CALLS = ("IterateAll", "GetTensorC")
"""Their second argument is `enAtomic`."""
_LONGEST_CALL_TOKENS = 200
_SUFFIXES = (".cpp", ".cc", ".asc", ".h", ".hpp")


def adds_atomically(repository: Repository, operator: Operator, soc: Soc, libraries: Libraries) -> bool:
    """By the code of its kernel and of all that this includes. A device does not say which parts a launch reaches."""
    sources = operator_sources(repository, operator, soc)
    own = [file for file in (*sources.kernel_dir.rglob("*"), sources.kernel_entry) if file and file.is_file()]
    if operator.shared_folder is not None:
        owners = {file: repository.named_after(file.name, operator.folder) for file in own}
        own = [file for file in own if owners[file] in (operator, None)]
    files = IncludeResolver(repository, libraries.folders).closure((f for f in own if f.suffix in _SUFFIXES), operator)
    return any(names_an_atomic_add(Source(file.read_bytes())) for file in files)


def names_an_atomic_add(source: Source) -> bool:
    if source.words & _ADDS or any(map(_ADDS_OF_THE_C_API.fullmatch, source.words)):
        return True
    return any(_second_argument(source, call.end) not in ("", "0", "false") for call in source.find(*_MATMUL_CALLS))


def _second_argument(source: Source, offset: int) -> str:
    depth, commas, text = 0, 0, ""
    for token in islice(source.after(offset), _LONGEST_CALL_TOKENS):
        depth += (token.text in "([{") - (token.text in ")]}")
        if token.text == ";" or (depth == 0 and token.text == ")"):
            break
        if depth == 1 and token.text == ",":
            commas += 1
        elif commas == 1:
            text += token.text
    return text
