"""What the workers of one run share: the machine's description, and a folder for what is done only once."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from ci_runner.backends.npu.machine.detection import Machine, detect
from ci_runner.backends.npu.machine.toolkit import Toolkit, require_toolkit
from ci_runner.backends.npu.ttk.clears import Clears
from ci_runner.cache.store import Store, digest
from ci_runner.settings import Settings

T = TypeVar("T")


class SharedState:
    def __init__(self, settings: Settings, scratch: Path, announce: Callable[[str], None]) -> None:
        self.settings = settings
        self.announce = announce
        self.notes: list[str] = []
        """What the report has to say about the run as a whole."""
        self._scratch = scratch / "npu"
        self._store = Store(self._scratch / "once")

    @cached_property
    def toolkit(self) -> Toolkit:
        return self.once(("toolkit",), Toolkit, lambda: require_toolkit(self.settings))

    @cached_property
    def machine(self) -> Machine:
        return self.once(("machine",), Machine, lambda: detect(self.settings, self.toolkit))

    @cached_property
    def clears(self) -> Clears:
        return Clears.of(self.settings, self.toolkit, self.machine.soc)

    def once(self, key: tuple[str, ...], kind: type[T], work: Callable[[], T]) -> T:
        """The first worker that asks does the work, and the others wait for its answer."""
        adapter = TypeAdapter(kind)

        def fill(entry: Path) -> None:
            (entry / "answer").write_bytes(adapter.dump_json(work()))

        return adapter.validate_json((self._store.get(digest(*key), fill) / "answer").read_bytes())

    def folder(self, *names: str) -> Path:
        path = self._scratch.joinpath(*names)
        path.mkdir(parents=True, exist_ok=True)
        return path

    def provenance(self, device: str) -> dict[str, str]:
        machine = self.machine
        return {"device": device, "chip": machine.chip_name, "cann": self.toolkit.version, "driver": machine.driver}

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
