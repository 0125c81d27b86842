"""The action's folders in a job's temporary space, and the names under which GitHub keeps them."""

import os
import platform
from dataclasses import dataclass
from datetime import datetime, timezone
from itertools import count
from pathlib import Path


@dataclass(frozen=True)
class Scratch:
    root: Path
    job: str
    """Distinct for each job of a workflow, those of a matrix included."""
    call: str
    """Distinct for each call of that workflow, if it is a reusable one."""

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def temporary(self) -> Path:
        """Unlike /tmp, it is on the volume that a runner in a container shares with its Docker daemon."""
        return self.root / "tmp"

    @property
    def results(self) -> Path:
        """A folder that does not exist yet, since a job may use the action more than once."""
        return self.root / f"results{self._use}"

    @property
    def artifact(self) -> str:
        return f"npu-kernel-ci-{self.job}{self._use}{self.call}"

    @property
    def _use(self) -> str:
        suffixes = (f"-{number}" if number > 1 else "" for number in count(1))
        return next(suffix for suffix in suffixes if not (self.root / f"results{suffix}").exists())

    def cache_keys(self, toolchain: str, run: str) -> dict[str, str]:
        """An entry cannot be changed, so each run saves its own. Each month starts afresh, which bounds its growth."""
        any_job = f"npu-kernel-ci-{platform.machine()}-{toolchain}-{datetime.now(timezone.utc):%Y-%m}-"
        this_job = f"{any_job}{self.job}{self._use}/"
        return {"cache-key": this_job + run + self.call, "cache-of-job": this_job, "cache-of-any-job": any_job}

    def cached_files(self) -> set[tuple[str, str]]:
        return {(folder, file) for folder, _, files in os.walk(self.cache) for file in files}
