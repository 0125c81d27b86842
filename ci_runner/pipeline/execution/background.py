"""Waits for work that cannot be interrupted, such as a pull, a download or a lease. The wait ends if the run stops."""

import queue
import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import TypeVar

from ci_runner.pipeline.protocol import Announced

T = TypeVar("T")

_POLL_SECONDS = 0.1


def unless_stopped(
    work: Callable[[Callable[[str], None]], T], stop: Callable[[], bool]
) -> Generator[Announced, None, T | None]:
    news: queue.SimpleQueue[Announced | Exception | T] = queue.SimpleQueue()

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
            if not isinstance(item, Announced):
                return item
            yield item
    return None
