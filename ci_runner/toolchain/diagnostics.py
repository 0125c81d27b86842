"""Deciding whose fault a failed build is: the operator's, or a gap in the model."""

import re
from dataclasses import replace

from ci_runner.domain.errors import CaseStopped, MachineError, NotModelled, OperatorFault
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.process.child import Finished, describe_exit
from ci_runner.toolchain.gaps import MISSING_HEADER, CompileError, ModelGaps
from ci_runner.toolchain.staging import repository_path, unstage

_DIAGNOSTIC = re.compile(r"^(.+?):(\d+):\d+: (?:fatal )?(error|note): (.*)$(?:\n(.*)\n([ |~]*)\^)?", re.MULTILINE)
"""A diagnostic's file, line, level and message. Then its quoted line of code, and the text before the `^` below."""
_UNDEFINED_SYMBOL = re.compile(r"undefined (?:hidden )?(?:symbol: |reference to `)([^\n']+)")
_MOST_FINDINGS = 5
_SHOWN_CHARACTERS = 2000


class LibraryMissing(MachineError):
    """A build lacks a header, and a library that may hold it could not be downloaded."""


def _errors(output: str) -> list[CompileError]:
    errors: list[CompileError] = []
    for name, line, level, message, code, indent in _DIAGNOSTIC.findall(output):
        file = repository_path(name)
        if level == "error":
            errors.append(CompileError(unstage(message), file, int(line) if file else None, code[len(indent) :]))
        elif errors and errors[-1].file is None and file:
            errors[-1] = replace(errors[-1], file=file, line=int(line))
    return errors


def _died(tool: str, done: Finished) -> MachineError:
    return MachineError(
        f"the {tool} {describe_exit(done.returncode)} without naming an error. Check that the machine has enough "
        f"memory, or lower --jobs.\n{unstage(done.output)[-_SHOWN_CHARACTERS:]}".rstrip()
    )


def compile_failure(done: Finished, gaps: ModelGaps) -> CaseStopped | MachineError:
    log, libraries = unstage(done.output), gaps.libraries
    errors = _errors(done.output)
    if done.timed_out:
        return OperatorFault("the compiler did not finish in time", log=log)
    if not errors:
        return _died("compiler", done)
    # Later errors often follow from the first, so only that one tells whose fault it is.
    if gaps.shown_by(errors[0]):
        return NotModelled(", ".join(dict.fromkeys(filter(None, map(gaps.shown_by, errors)))), log)
    header = MISSING_HEADER.search(errors[0].message)
    # A name without a folder is far more often a typo than a library's header.
    may_be_absent = header and re.match(r"\w+/", header[1]) and (libraries.failure or libraries.incomplete)
    if header and may_be_absent and not gaps.is_typo(header[1], errors[0].file):
        advice = "Name a checkout of the source library that has it with --library"
        if libraries.failure:
            return LibraryMissing(f"{header[1]} was not found. {libraries.failure}\n{advice}.")
        return NotModelled(f"{header[1]}. {advice}", log)
    findings = [Finding(Kind.COMPILE_ERROR, Severity.ERROR, error.message, error.file, error.line) for error in errors]
    reason = f"does not compile: {errors[0].message}"
    if header:
        reason += ". If it belongs to a source library, name a checkout of that with --library"
    return OperatorFault(reason, list(dict.fromkeys(findings))[:_MOST_FINDINGS], log)


def link_failure(done: Finished) -> CaseStopped | MachineError:
    if done.returncode < 0:
        return _died("linker", done)
    log = unstage(done.output)
    symbols = _UNDEFINED_SYMBOL.findall(log)
    message = f"nothing defines {symbols[0]}" if symbols else log.strip().partition("\n")[0]
    place = re.search(r"@repo/([^\s:()]+):(\d+)", done.output)
    file, line = (place[1], int(place[2])) if place else (None, None)
    return OperatorFault(
        f"does not link: {message}", [Finding(Kind.COMPILE_ERROR, Severity.ERROR, message, file, line)], log
    )
