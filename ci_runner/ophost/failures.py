"""Wording what went wrong in the host executable."""

import re
import signal
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ci_runner.domain.errors import CaseStopped, NotModelled, OperatorFault, Refused, ValuesWithheld
from ci_runner.domain.findings import Finding, Kind, Severity
from ci_runner.process.child import Finished, describe_exit
from ci_runner.process.shortage import is_limited_below, shortage
from ci_runner.toolchain.staging import repository_path, unstage
from ci_runner.toolchain.symbols import locate

MEMORY_BYTES = 1 << 30

# A logging library puts further fields in brackets between the place and the text.
_LOGGED = re.compile(r"\[(.*?):(\d+)\](?:(?:\[.*?\])+ OpName:\[.*?\])? ?(.*)", re.DOTALL)
_NULL_PAGE = 1 << 16


def failure(
    stage: str, answer: Mapping[str, Any], done: Finished, executable: Path, timeout: float
) -> CaseStopped | None:
    log = unstage(done.output)
    if "not_modelled" in answer:
        return NotModelled(answer["not_modelled"], log)
    if "needs_values" in answer:
        return ValuesWithheld(f"{stage} reads the values of {answer['needs_values']}, which the case does not give")
    if "refused" in answer:
        refused = refusal(f"{stage} {answer['refused']}", answer["errors"], log)
        refused.missing_axis = answer["axis"] if answer["axis"] >= 0 else None
        return refused
    if "out_of_memory" in answer and is_limited_below(2 * MEMORY_BYTES):
        raise shortage(f"{stage} cannot get memory")
    if done.timed_out:
        kind, message = Kind.HANG, f"{stage} did not end within {timeout:g} s"
    elif "stack" in answer or not answer:
        kind, message = Kind.CRASH, f"{stage} {_crash(answer, done)}"
    else:
        return None
    file, line = locate(executable, answer["stack"]) if "stack" in answer else (None, None)
    return OperatorFault(message, [Finding(kind, Severity.ERROR, message, file, line)], log)


def refusal(reason: str, errors: list[str], log: str) -> Refused:
    """The first error is the cause. The later errors come from the callers that pass the failure on."""
    parsed = [match.groups() if (match := _LOGGED.match(error)) else ("", "0", error) for error in errors]
    if not parsed:
        return Refused(reason, log=log)
    text = unstage(parsed[0][2]).strip()
    places = ((path, int(line)) for name, line, _ in parsed if (path := repository_path(name)))
    file, line = next(places, (None, None))
    return Refused(f"{reason}: {text}", [Finding(Kind.REFUSED, Severity.ERROR, text, file, line)], log)


def _crash(answer: Mapping[str, Any], done: Finished) -> str:
    if "out_of_memory" in answer:
        return f"needs more than {MEMORY_BYTES >> 20} MiB of memory"
    if "exception" in answer:
        return f"throws an exception that nothing catches: {answer['exception']}"
    if "signal" not in answer:
        return describe_exit(done.returncode)
    if answer["signal"] == signal.SIGFPE:
        return "divides by zero"
    if answer["signal"] == signal.SIGSEGV and answer["address"] < _NULL_PAGE:
        return "follows a null pointer"
    return f"crashes: {signal.strsignal(answer['signal'])}"
