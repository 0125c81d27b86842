"""Executes a plan inside a container, which runs `npu-kernel-ci execute`."""

import queue
import threading
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path

from ci_runner import __version__
from ci_runner.container.engine import Engine
from ci_runner.container.packages import imported_packages
from ci_runner.container.sandbox import cache_layer, sandbox
from ci_runner.domain.errors import MachineError
from ci_runner.pipeline.plan import Announced, Event, Plan, parse_event
from ci_runner.repo import git
from ci_runner.repo.repository import Repository
from ci_runner.settings import Settings

_POLL_SECONDS = 0.1


class ContainerExecutor:
    """Each plan gets a container of its own, which sees only that plan's tree."""

    def __init__(self, image: str, root: Path, settings: Settings) -> None:
        self._image = image
        self._root = root
        self._settings = settings

    @cached_property
    def _engine(self) -> Engine:
        return Engine()

    def execute(self, plan: Plan, stop: Callable[[], bool]) -> Generator[Event, None, None]:
        image = yield from _unless_stopped(lambda announce: self._image_for(plan, announce), stop)
        if image is None:
            return
        settings = self._settings
        libraries = tuple(library.resolve() for library in plan.settings.library)
        caches = tuple(cache.resolve() for cache in (settings.cache_dir, *settings.shared_cache))
        names = settings.cache_layer or (f"{self._root} {git.branch(self._root)}",)
        own, *trusted = (cache_layer(caches[0], name) for name in names)
        inside = {"library": libraries, "cache_dir": own, "shared_cache": (*trusted, *caches)}
        request = plan.model_copy(update={"settings": plan.settings.model_copy(update=inside)}).model_dump_json()
        box = sandbox((plan.root, *libraries), caches, own)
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


def _unless_stopped(
    work: Callable[[Callable[[str], None]], str], stop: Callable[[], bool]
) -> Generator[Announced, None, str | None]:
    """Waits for a pull or a build, which can take minutes and cannot be interrupted, only until the run is stopped."""
    news: queue.SimpleQueue[Announced | Exception | str] = queue.SimpleQueue()

    def do() -> None:
        try:
            news.put(work(lambda text: news.put(Announced(text=text))))
        except Exception as error:
            news.put(error)

    threading.Thread(target=do, daemon=True).start()
    while not stop():
        with suppress(queue.Empty):
            item = news.get(timeout=_POLL_SECONDS)
            if isinstance(item, Exception):
                raise item
            if isinstance(item, str):
                return item
            yield item
    return None
