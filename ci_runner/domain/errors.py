"""Failures that end a whole command, and those that end only a case."""

import errno
from collections.abc import Sequence
from typing import ClassVar

from ci_runner.domain.findings import Finding
from ci_runner.domain.status import Ending


class FatalError(Exception):
    """Ends the command. The message names the cause and the next step."""

    exit_code: ClassVar[int]


class UsageError(FatalError):
    """Wrong usage or settings."""

    exit_code = 2


class MachineError(FatalError):
    """The machine has a problem: with a device, a daemon, the base commit, a download or a full disk."""

    exit_code = 3


def remedy_for(error: OSError) -> str:
    """What to do about a folder that cannot be written."""
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return "Free some space" if full else "Make it a folder that this user can write"


class CaseStopped(Exception):
    """Ends one case, or all cases of one operator, before a comparison."""

    ending: ClassVar[Ending]

    def __init__(self, reason: str, findings: Sequence[Finding] = (), log: str = "") -> None:
        super().__init__(reason)
        self.reason = reason
        self.findings = tuple(findings)
        self.log = log


class OperatorFault(CaseStopped):
    """The operator does not compile, crashes, hangs or breaks a rule of the hardware."""

    ending = Ending.FAULT
    in_tiling = False
    """True if shape inference accepted a generated case, and tiling then failed."""
    missing_axis: int | None = None
    """The axis that the host code tried to read, if the tensor has too few axes."""


class Refused(OperatorFault):
    """The definition, the tiling or a kernel's own assertion rejects the case."""

    ending = Ending.REFUSED


class ValuesWithheld(Refused):
    """The host code reads an input's values, and the request has none."""


class CaseFault(CaseStopped):
    """The test is at fault: its row, its golden or its tolerance."""

    ending = Ending.BAD_TEST


class ToolFault(CaseFault):
    """Neither the operator nor its test is at fault, but npu-kernel-ci, one of the vendor's tools or the machine."""

    ending = Ending.OUR_FAULT


class NotModelled(CaseStopped):
    """The operator needs something that the back end lacks, which is never the operator's fault."""

    ending = Ending.NOT_MODELLED

    def __init__(self, what: str, log: str = "") -> None:
        super().__init__(f"not modelled: {what}", log=log)


class OverBudget(CaseStopped):
    """The case needs more memory than the run allows."""

    ending = Ending.OVER_MEMORY


class TooSlow(OverBudget):
    """The kernel is making progress, and needs more time than the run allows."""

    ending = Ending.TOO_SLOW


class NothingToRun(CaseStopped):
    """The operator has no kernel for the back end to launch."""

    ending = Ending.NO_CASES
