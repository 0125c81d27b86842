"""The settings of a run: flag > `NPU_KERNEL_CI_*` variable > `npu-kernel-ci.toml` > default."""

import os
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field


def _user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "npu-kernel-ci"


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    seed: int = Field(0, description="Seed of the input data.")
    jobs: int = Field(default_factory=lambda: len(os.sched_getaffinity(0)), ge=1, description="Worker processes.")
    timeout: float = Field(120, gt=0, description="Seconds that a case's tiling, kernel or golden may take.")
    cache_dir: Path = Field(default_factory=lambda: _user_cache() / "builds", description="The build cache.")
    toolchain_dir: Path = Field(
        default_factory=lambda: _user_cache() / "toolchain", description="This machine's one-time set-up."
    )
    library: tuple[Path, ...] = Field((), description="Checkouts of source libraries that operators include.")
    compiler: str | None = Field(None, description="A system clang++ to use in place of the bundled one.")
