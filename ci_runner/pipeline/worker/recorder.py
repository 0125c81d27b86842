"""Records the progress and the result of one case in a worker, stage by stage."""

import errno
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext

from ci_runner.domain.errors import CaseStopped, FatalError, MachineError
from ci_runner.domain.status import Ending
from ci_runner.pipeline.protocol import TEST_STAGES, RawResult, Stage
from ci_runner.process.confinement import growth_limit
from ci_runner.process.shortage import check_error

_SHORTAGES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE, errno.ENFILE, errno.ENOMEM)


class CaseRecorder:
    """Builds a case's `RawResult`. Each stage is announced before it starts, since the process may die during it."""

    def __init__(self, announce: Callable[[RawResult], None], test_memory: int, fatal: type[FatalError]) -> None:
        self._fatal = fatal
        self.raw = RawResult(ending=Ending.OUR_FAULT, stage=Stage.BUILD)
        self._announce = announce
        self._test_memory = test_memory

    @contextmanager
    def stage(self, stage: Stage) -> Iterator[None]:
        self.update(stage=stage)
        self._announce(self.raw)
        with growth_limit(self._test_memory) if stage in TEST_STAGES else nullcontext():
            yield

    @contextmanager
    def timed_stage(self, stage: Stage) -> Iterator[None]:
        with self.stage(stage):
            began = time.perf_counter()
            try:
                yield
            finally:
                self.charge({stage.value: time.perf_counter() - began})

    def update(self, **changes: object) -> None:
        self.raw = self.raw.having(**changes)

    def charge(self, seconds: Mapping[str, float]) -> None:
        spent = self.raw.seconds
        self.update(seconds=spent | {name: round(spent.get(name, 0) + more, 6) for name, more in seconds.items()})

    @contextmanager
    def catching_errors(self) -> Iterator[None]:
        """Turns an exception into the case's ending, unless the exception must end the whole run."""
        try:
            yield
        except self._fatal:
            raise
        except CaseStopped as stop:
            self.update(findings=self.raw.findings + stop.findings)
            self._stop(stop.ending, stop.reason, stop.log)
        except BaseException as error:
            check_error(error, f"the {self.raw.stage} stage")
            if isinstance(error, OSError) and error.errno in _SHORTAGES:
                raise MachineError(
                    f"this machine has run out of a resource: {error}. Free some space, or raise its limits."
                ) from error
            # Whatever else a plugin raises has become a `CaseStopped` by now.
            stage = self.raw.stage
            if stage in TEST_STAGES and (isinstance(error, MemoryError) or not isinstance(error, Exception)):
                self._stop(Ending.BAD_TEST, f"{TEST_STAGES[stage]} raised {error!r}", traceback.format_exc())
            else:
                self._stop(Ending.OUR_FAULT, f"npu-kernel-ci's {stage} stage raised {error!r}", traceback.format_exc())

    def _stop(self, ending: Ending, reason: str, log: str) -> None:
        self.update(ending=ending, reason=reason, log=self.raw.log + log)
