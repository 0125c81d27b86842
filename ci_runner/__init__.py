"""CI for Ascend C operators: select, build, run and judge them, with or without an NPU."""

__version__ = "0.1.0"

SETTINGS_FILE = "npu-kernel-ci.toml"
