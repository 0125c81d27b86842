"""The CANN toolkit, and the environment in which its programs run."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ci_runner.domain.errors import MachineError
from ci_runner.process import child
from ci_runner.settings import Settings

DRIVER = "usr/local/Ascend/driver"
ACL_CALLS = (sys.executable, "-I", "-S", str(Path(__file__).with_name("acl_calls.py")))
"""The command that calls into the vendor's libraries, which may crash or hang the process that loads them."""
QUERY_SECONDS = 60

_HOMES = ("/usr/local/Ascend/cann", "/usr/local/Ascend/ascend-toolkit/latest")
_SCRIPTS = ("set_env.sh", "../set_env.sh", "bin/setenv.bash")
_VERSION_FILES = ("compiler/version.info", "share/info/runtime/version.info", "runtime/version.info")


@dataclass(frozen=True)
class Toolkit:
    home: Path
    version: str
    env: Mapping[str, str]


def find_toolkit(settings: Settings) -> Toolkit | None:
    """Children inherit none of the caller's `ASCEND_*` variables, so the toolkit's own script sets them."""
    home = settings.toolkit or next((path for path in map(Path, _HOMES) if path.is_dir()), None)
    if home is None:
        return None
    script = next((path for name in _SCRIPTS if (path := home / name).is_file()), None)
    if script is None:
        raise MachineError(f"{home} is no CANN toolkit: it has no set_env.sh. Name the toolkit with --toolkit.")
    done = child.run(["bash", "-c", 'source "$0" >/dev/null 2>&1; env -0', script], timeout=QUERY_SECONDS)
    env = dict(entry.partition("=")[::2] for entry in done.output.split("\0") if "=" in entry)
    if not done.ok or "ASCEND_OPP_PATH" not in env:
        raise MachineError(f"{script} does not set ASCEND_OPP_PATH. Install the toolkit again, or name another.")
    driver = (str(settings.driver_root / DRIVER / "lib64" / folder) for folder in ("", "common", "driver"))
    env["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, (env.get("LD_LIBRARY_PATH"), *driver)))
    return Toolkit(home.resolve(), version_in(*(home / name for name in _VERSION_FILES)), env)


def require_toolkit(settings: Settings) -> Toolkit:
    if toolkit := find_toolkit(settings):
        return toolkit
    raise MachineError(
        f"there is no CANN toolkit in {' or '.join(_HOMES)}. Name it with --toolkit, or name an image that holds one "
        "with --container. --backend cpu needs none."
    )


def version_in(*files: Path) -> str:
    """The first `Version=` in these `version.info` files."""
    texts = (file.read_text(errors="replace") for file in files if os.access(file, os.R_OK))
    found = (re.search(r'^Version="?([^"\s]+)', text, re.MULTILINE) for text in texts)
    return next((match[1] for match in found if match), "unknown")
