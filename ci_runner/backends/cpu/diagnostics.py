"""Deciding whose fault a failed build is: the operator's, or a gap in the model."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from ci_runner.backends.cpu import gnu_arrays
from ci_runner.backends.cpu.staging import repository_path, unstage
from ci_runner.domain.errors import CaseFault, CaseStopped, MachineError, NotModelled, OperatorFault
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.domain.libraries import Libraries
from ci_runner.process.child import Finished, describe_exit

_DIAGNOSTIC = re.compile(r"^(.+?):(\d+):\d+: (?:fatal )?(error|note): (.*)$", re.MULTILINE)
_MISSING_HEADER = re.compile(r"'(.+)' file not found")
_UNKNOWN_NAME = re.compile(
    r"(?:use of undeclared identifier|unknown type name|no (?:member|template|type) named) '(\w+)'"
)
_DECLARED_GAP = re.compile(r'static.assert.*"?not modelled: ([^"]+)')
_UNDEFINED_SYMBOL = re.compile(r"undefined (?:hidden )?(?:symbol: |reference to `)([^\n']+)")
_MOST_FINDINGS = 5


class LibraryMissing(MachineError):
    """A build lacks a header, and a library that may hold it could not be downloaded."""


@dataclass(frozen=True)
class _Error:
    message: str
    file: str | None
    line: int | None


@cache
def _documented() -> frozenset[str]:
    """The names and the header folders in the vendor's API documentation."""
    lines = (files(__package__) / "documented.txt").read_text().splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


def is_documented_header(name: str) -> bool:
    return name in _documented() or f"{name.partition('/')[0]}/" in _documented()


def _errors(output: str) -> list[_Error]:
    """Each error, at the first place in the repository that it or one of its notes names."""
    errors: list[_Error] = []
    for name, line, level, message in _DIAGNOSTIC.findall(output):
        file = repository_path(name)
        if level == "error":
            errors.append(_Error(unstage(message), file, int(line) if file else None))
        elif errors and errors[-1].file is None and file:
            errors[-1] = _Error(errors[-1].message, file, int(line))
    return errors


def _gap(message: str) -> str | None:
    """The documented name or header that an error misses."""
    if message == gnu_arrays.ERROR:
        return "an initialiser other than zero for an array of variable length, which only g++ accepts"
    if message.startswith("conditional expression is ambiguous") and "bfloat16_t" in message:
        return "a conditional expression between bfloat16_t and another type, since the model's bfloat16_t is a class"
    if declared := _DECLARED_GAP.match(message):
        return declared[1]
    if header := _MISSING_HEADER.search(message):
        return header[1] if is_documented_header(header[1]) else None
    unknown = _UNKNOWN_NAME.search(message)
    if unknown is None or unknown[1] not in _documented():
        return None
    only_unqualified = re.search(rf"did you mean '[\w:]*::{unknown[1]}'", message)
    return None if only_unqualified else unknown[1]


def compile_failure(done: Finished, libraries: Libraries) -> CaseStopped | LibraryMissing:
    log = unstage(done.output)
    errors = _errors(done.output)
    if done.timed_out:
        return OperatorFault("the compiler did not finish in time", log=log)
    if not errors:
        return CaseFault(f"the compiler {describe_exit(done.returncode)} without naming an error", log=log)
    # Later errors often follow from the first, so only that one tells whose fault it is.
    if _gap(errors[0].message):
        gaps = dict.fromkeys(gap for error in errors if (gap := _gap(error.message)))
        return NotModelled(", ".join(gaps), log)
    header = _MISSING_HEADER.search(errors[0].message)
    # A name without a folder is far more often a slip of the pen than a library's.
    if header and re.match(r"\w+/", header[1]):
        advice = "Name a checkout of the source library that has it with --library"
        if libraries.failure:
            return LibraryMissing(f"{header[1]} was not found. {libraries.failure}\n{advice}.")
        if libraries.incomplete:
            return NotModelled(f"{header[1]}. {advice}", log)
    findings = [Finding(Kind.COMPILE_ERROR, Severity.ERROR, error.message, error.file, error.line) for error in errors]
    reason = f"does not compile: {errors[0].message}"
    if header:
        reason += ". If it belongs to a source library, name a checkout of that with --library"
    return OperatorFault(reason, list(dict.fromkeys(findings))[:_MOST_FINDINGS], log)


def link_failure(done: Finished) -> CaseStopped:
    log = unstage(done.output)
    symbols = _UNDEFINED_SYMBOL.findall(log)
    message = f"nothing defines {symbols[0]}" if symbols else log.strip().partition("\n")[0]
    place = re.search(r"@repo/([^\s:()]+):(\d+)", done.output)
    file, line = (place[1], int(place[2])) if place else (None, None)
    return OperatorFault(
        f"does not link: {message}", [Finding(Kind.COMPILE_ERROR, Severity.ERROR, message, file, line)], log
    )
