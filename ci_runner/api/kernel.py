"""An operator, built for one SoC, that Python calls."""

import logging
import os
import shutil
import tempfile
import warnings
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ci_runner.api.call import prepare_call, tensors_in
from ci_runner.backends.protocol import Execution, Program, WorkerContext
from ci_runner.cases.tensors import to_torch
from ci_runner.domain.bare import BareKernel
from ci_runner.domain.case import each
from ci_runner.domain.errors import NotModelled, OperatorFault, UsageError
from ci_runner.domain.findings import Finding, Severity
from ci_runner.domain.operator import Operator
from ci_runner.domain.results import CaseResult
from ci_runner.domain.signature import Signature
from ci_runner.pipeline.on_demand import OnDemand, broken
from ci_runner.repo.root import root_of
from ci_runner.reports.escaping import inert
from ci_runner.reports.text import finding_lines
from ci_runner.settings import OPTIONS, load_settings

_LOG = logging.getLogger("ci_runner")


class KernelWarning(UserWarning):
    """A finding of severity `warning`."""


class Kernel:
    """What `load` returns. A kernel is built on first use, and does not see later edits to the sources."""

    def __init__(self, session: OnDemand, operator: Operator) -> None:
        jobs = session.jobs(operator)
        if not jobs:
            asked = f", and not {' or '.join(session.settings.soc)}" if session.settings.soc else ""
            raise UsageError(f"{operator.path} registers {', '.join(operator.socs) or 'no SoC'}{asked}.")
        self._session, self._job = session, jobs[0]
        self.path, self.soc, self.backend = operator.path, self._job.soc.name, session.backend.name

    def __repr__(self) -> str:
        return f"<Kernel {self.path} for {self.soc} on {self.backend}>"

    @cached_property
    def _program(self) -> Program:
        job, backend = self._job, self._session.backend
        if job.obstacle is not None:
            raise NotModelled(f"{job.soc.name} (npuArch {job.soc.npu_arch})")
        scratch = tempfile.mkdtemp(prefix="npu-kernel-ci-")
        weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        backend.prepare([job.soc], _LOG.info)
        libraries = self._session.libraries(job)
        backend.begin(WorkerContext([job.operator.path], Path(scratch), _LOG.info, libraries.folders))
        return backend.load(job.operator, job.soc, libraries)

    @property
    def signature(self) -> Signature:
        with self._explained():
            return self._program.signature

    def __call__(self, *inputs: Any, **keywords: Any) -> Any:
        """Like `launch`, but gives just the output, or a tuple if the operator has several."""
        __tracebackhide__ = True
        outputs = self.launch(*inputs, **keywords).outputs
        return outputs[0] if len(outputs) == 1 else outputs

    def launch(
        self,
        *inputs: Any,
        output_shapes: Sequence[Any] | None = None,
        output_dtypes: Sequence[Any] | None = None,
        data_dependent: Sequence[int] = (),
        **keywords: Any,
    ) -> Execution:
        """Runs the kernel once. The keywords are attributes, or inputs by name. No input is ever changed.

        The outputs are torch tensors if an input is one. A finding of severity `error` raises `OperatorFault`.
        """
        __tracebackhide__ = True
        fatal = (Severity.ERROR, Severity.WARNING) if self._session.settings.strict else (Severity.ERROR,)
        with self._explained():
            call = prepare_call(self._program, inputs, keywords, output_shapes, output_dtypes, data_dependent)
            execution = self._program.launch(*call)
            if any(finding.severity in fatal for finding in execution.findings):
                raise OperatorFault("its launch has findings", execution.findings, execution.log)
        for finding in execution.findings:
            if finding.severity is Severity.WARNING:
                warnings.warn(self._worded([finding]), KernelWarning, stacklevel=2)
        given = (it for value in (*inputs, *keywords.values()) for it in tensors_in(value))
        convert = to_torch if any(hasattr(tensor, "detach") for tensor in given) else np.asarray
        # An output may be a view of memory that holds the launch's other tensors too.
        return replace(execution, outputs=tuple(each(execution.outputs, lambda array: convert(array.copy()))))

    def check(self) -> tuple[CaseResult, ...]:
        """Runs the cases as `run --op` does. Raises `AssertionError` if a case fails or is an error, or if none ran."""
        __tracebackhide__ = True
        with self._session:
            answers = list(self._session.answers(self._job))
        if text := broken(answers):
            raise AssertionError(text)
        if not any(answer.tested for answer in answers):
            raise AssertionError(f"{self.path} on {self.soc} is untested: {answers[0].result.reason}")
        return tuple(answer.result for answer in answers)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """A traceback shows only an exception's text, so the text must name the source lines of the findings."""
        __tracebackhide__ = True
        try:
            yield
        except OperatorFault as fault:
            raise type(fault)(self._worded(fault.findings, fault.reason), fault.findings, fault.log) from None

    def _worded(self, findings: Sequence[Finding], reason: str = "") -> str:
        lines = (line for finding in findings for line in finding_lines(finding))
        return inert("\n".join([f"{self.path} for {self.soc} on {self.backend}: {reason}".rstrip(), *lines]))


def load(
    op: str | os.PathLike[str] | BareKernel, *, repo: str | os.PathLike[str] | None = None, **settings: Any
) -> Kernel:
    """The operator in the folder `op`, or a bare kernel. With `repo`, `op` is a path in it or a name, as for `--op`.

    The other keywords are settings, such as `backend`, `soc` or `library`, and count as flags do.
    """
    if unknown := settings.keys() - OPTIONS.keys():
        raise UsageError(f"unknown setting {min(unknown)!r}. docs/settings.md lists the settings.")
    cwd = Path.cwd()
    if isinstance(op, BareKernel):
        root, name = Path(repo or cwd).resolve(), op.path
        settings["kernels"] = (op,)
    elif repo is not None:
        root, name = Path(repo).resolve(), os.fspath(op)
    else:
        path = Path(op).resolve()
        root = root_of(path if path.is_dir() else path.parent, cwd)
        name = path.relative_to(root).as_posix() if path.is_dir() or len(Path(op).parts) > 1 else os.fspath(op)
    session = OnDemand(root, load_settings(root, settings), cwd)
    return Kernel(session, session.repository.find(name))
