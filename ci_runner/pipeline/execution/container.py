"""Executes a plan inside a container, which runs `npu-kernel-ci execute`."""

import os
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path

from ci_runner import __version__
from ci_runner.backends.protocol import Admission
from ci_runner.backends.registry import open_backend
from ci_runner.cache.eviction import trim
from ci_runner.cache.store import Store
from ci_runner.container.engine import Engine
from ci_runner.container.packages import imported_packages
from ci_runner.container.sandbox import sandbox
from ci_runner.domain.errors import MachineError
from ci_runner.pipeline.execution.background import unless_stopped
from ci_runner.pipeline.execution.fork_server import FORK_SERVER
from ci_runner.pipeline.protocol import Event, Plan, parse_event
from ci_runner.repo import git
from ci_runner.repo.repository import Repository
from ci_runner.settings import GIB, Settings


class ContainerExecutor:
    """A context manager. Each plan gets a container of its own, which sees only that plan's tree."""

    def __init__(self, image: str, root: Path, settings: Settings) -> None:
        self._image = image
        self._root = root
        self._settings = settings

    def __enter__(self) -> "ContainerExecutor":
        FORK_SERVER.close()  # The workers are the container's.
        self._began = time.time()
        return self

    def __exit__(self, *_error: object) -> None:
        trim(self._settings.cache_dir, self._settings.cache_limit * GIB, self._began)

    @cached_property
    def _engine(self) -> Engine:
        return Engine()

    def execute(self, plan: Plan, stop: Callable[[], bool]) -> Generator[Event, None, None]:
        image = yield from unless_stopped(lambda announce: self._image_for(plan, announce), stop)
        if image is None:
            return
        backend = open_backend(plan.backend, Repository(plan.root, plan.settings.soc_table), plan.settings)
        operators = [target.operator for target in plan.targets]
        admission = yield from unless_stopped(lambda announce: backend.admit(operators, announce), stop)
        if admission is not None:
            with ExitStack() as locks:
                for lock in admission.locks:
                    locks.callback(os.close, lock)
                yield from self._converse(image, plan, admission, stop)

    def _converse(self, image: str, plan: Plan, admission: Admission, stop: Callable[[], bool]) -> Iterator[Event]:
        settings = self._settings
        libraries = tuple(library.resolve() for library in plan.settings.library)
        caches = tuple(cache.resolve() for cache in (settings.cache_dir, *settings.shared_cache))
        names = settings.cache_layer or (f"{self._root} {git.branch(self._root)}",)
        own, *trusted = map(Store(caches[0]).layer, names)
        inside = {"library": libraries, "cache_dir": own, "shared_cache": (*trusted, *caches), **admission.settings}
        request = plan.model_copy(update={"settings": plan.settings.model_copy(update=inside)}).model_dump_json()
        box = sandbox((plan.root, *libraries), caches, own, admission.nodes, admission.mounts, plan.exchange)
        with closing(self._engine.converse(image, ("execute", __version__), box, request.encode(), stop)) as lines:
            for line in lines:
                try:
                    event = parse_event(line)
                except ValueError as error:
                    raise MachineError(
                        f"{self._image} answered {line[:200]!r}, which no runner image of this version would."
                    ) from error
                yield event

    def _image_for(self, plan: Plan, announce: Callable[[str], None]) -> str:
        repository = Repository(plan.root, plan.settings.soc_table)
        operators = map(repository.find, {target.operator for target in plan.targets})
        packages = (*imported_packages(repository, operators), *self._settings.packages)
        self._engine.obtain(self._image, announce)
        return self._engine.extended(self._image, packages, announce)
