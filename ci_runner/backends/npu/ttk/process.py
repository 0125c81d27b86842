"""One start of TTK, which is only an executor here. Its exit status and its verdicts say nothing.

The flags are those of ttk:cli/, and the columns those of ttk:core_modules/npu/op/profiling_structure.py.
"""

import csv
import io
import json
import math
import shutil
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ci_runner.backends.npu.machine.leases import Lease
from ci_runner.backends.npu.machine.tools import after, ending, follow
from ci_runner.backends.npu.outputs.ttk_patch import can_be_patched, patch
from ci_runner.backends.npu.packages.checkout import make_writable
from ci_runner.backends.npu.packages.package import Package
from ci_runner.backends.npu.shared_state import SharedState
from ci_runner.backends.npu.ttk.faults import Fault, fault_in_line, fault_of_status
from ci_runner.domain.dtypes import DType
from ci_runner.domain.errors import MachineError

REVISION = "5e337a932a472a0712adf89ade34c831367fdfc2"
"""The commit of ops-test-kit that this was written against, and that images/Dockerfile holds."""
STATUS = "bin_perf_us"

_START_SECONDS = 900
"""For TTK's imports and for what it compiles: its helpers at each start, and its extensions at the first."""
_AFTER_LAUNCH_SECONDS = 2
_NEEDED_FLAGS = ("--manual-data-dirs", "--task-prof", "--npu-timeout")
_PROFILE_BYTES = 4 << 20
_DTYPE_MODULES = {
    "ml_dtypes": ("bfloat16", "int4", "float8_e4m3fn", "float8_e5m2"),
    "en_dtypes": ("float8_e8m0", "float4_e2m1", "float4_e1m2", "hifloat8"),
}
"""What ttk:utilities/dtypes.py imports, and for which dtypes. It rejects an `en_dtypes` before 0.0.4."""
_PACKAGES = {"ml_dtypes": "ml_dtypes", "en_dtypes": "en_dtypes>=0.0.4"}
_IMPORTS = {
    "ml_dtypes": "from ml_dtypes import bfloat16, int4",
    "en_dtypes": "import en_dtypes; assert list(map(int, en_dtypes.__version__.split('.'))) >= [0, 0, 4]",
}

Row = dict[str, str]


@dataclass
class TtkRun:
    """What a start of TTK has come to."""

    rows: dict[str, Row] = field(default_factory=dict)
    """In the order in which they ended, up to the first with a device error."""
    logged: Fault | None = None
    """The first device error in the log. Some reach no row."""
    launched: int = 0
    cleared: int = 0
    verified: int = 0
    """How often the L0 helper began, ended, and was read back right."""
    hung: bool = False
    ending: str = ""
    log: str = ""

    @property
    def culprit(self) -> str | None:
        return next((name for name, row in self.rows.items() if fault_of_status(row[STATUS])), None)

    @property
    def clean(self) -> int:
        return sum(row[STATUS] == "OK" for row in self.rows.values())


class Ttk:
    def __init__(self, shared: SharedState) -> None:
        self._shared = shared
        self._checkout = shared.settings.ttk
        own = self._checkout / ".venv/bin/python"
        self._python = str(own) if own.exists() else "python3"
        self._command = [self._python, "-m", "ttk", "kernel"]

    def check(self) -> None:
        """Raises `MachineError`."""
        self._shared.once(("ttk",), bool, self._check)

    def require(self, dtypes: Iterable[DType | None]) -> None:
        """Raises `MachineError` if TTK's Python lacks a module that it imports for one of these."""
        for dtype in filter(None, dtypes):
            module = next((module for module, names in _DTYPE_MODULES.items() if dtype.name in names), None)
            if module and not self._has_module(module):
                raise MachineError(
                    f"TTK cannot run {dtype} tensors, since its Python does not import {_PACKAGES[module]}. "
                    f"Install it: {self._python} -m pip install 'numpy<2' '{_PACKAGES[module]}'"
                )

    def _has_module(self, module: str) -> bool:
        def imports() -> bool:
            command, env = [self._python, "-c", _IMPORTS[module]], self._shared.toolkit.env
            return follow(command, cwd=self._copy("help"), env=env, give_up=after(_START_SECONDS)).ok

        return self._shared.once(("ttk", module), bool, imports)

    def run(self, rows: Mapping[str, Row], package: Package, lease: Lease, data: Path, *, profiled: bool) -> TtkRun:
        """`data` holds a folder for each row, and gets the dumps."""
        root = self._root(lease)
        for leftover in ("kernel_meta", "msprof"):
            shutil.rmtree(root / leftover, ignore_errors=True)
        (root / "result.csv").unlink(missing_ok=True)
        with (root / "cases.csv").open("w", encoding="ascii", newline="") as file:
            writer = csv.DictWriter(file, ["testcase_name", *next(iter(rows.values()))])
            writer.writeheader()
            writer.writerows({"testcase_name": name, **row} for name, row in rows.items())
        verifies = self._shared.clears.l0_is_verified
        watch = _Watch(root / "result.csv", self._shared.settings.timeout, verifies=verifies, profiled=profiled)
        env = package.environment(self._shared.toolkit.env)
        done = follow(
            [*self._command, *self._flags(lease, data, profiled=profiled)],
            cwd=root,
            env={**env, "NPU_DUMP_PATH": str(data), "PYTHONUNBUFFERED": "1"},
            give_up=watch.give_up,
            on_line=watch.read_line,
            pass_fds=lease.locks,
        )
        watch.read_rows()
        session = watch.session
        session.log, session.ending = done.output, ending(done)
        if not (root / "result.csv").exists() and session.logged is None:
            raise MachineError(f"TTK ran no case, and {session.ending}. `npu-kernel-ci doctor` checks its set-up.")
        return session

    def binaries(self, lease: Lease, kernel: str) -> list[Path]:
        """The files that the last session took for a kernel of this name, by the notes that it keeps of them."""
        found = set()
        for file in (self._root(lease) / "kernel_meta").glob("*.ttk"):
            with suppress(ValueError, LookupError, TypeError):
                note = json.loads(file.read_bytes())
                if note["kernel_name"] == kernel:
                    found.add(Path(note["kernel_dir"], f"{kernel}.o").resolve())
        return sorted(found)

    def profile_tables(self, lease: Lease, name: str) -> dict[str, str]:
        """What msprof has exported for a row of the last session."""
        tables, room = {}, _PROFILE_BYTES
        for file in sorted((self._root(lease) / "msprof/op" / name).rglob("*.csv")):
            if file.stat().st_size <= room:
                room -= file.stat().st_size
                tables[file.stem] = file.read_text(errors="replace")
        return tables

    def _flags(self, lease: Lease, data: Path, *, profiled: bool) -> list[str]:
        settings = self._shared.settings
        return [
            *("-i", "cases.csv", "-o", "result.csv"),
            *("-d=false", "-c=false", "-b=release", "--pc=1", "--no-memory-check"),
            *(f"--plat={self._shared.machine.chip_name}", f"--device-whitelist={lease.device.id}"),
            *("--manual-data-dirs", str(data), "--dump", "out", "--dump-format", "bin"),
            f"--npu-timeout={min(math.ceil(settings.timeout * 1000), 2**31 - 1)}",
            f"--proc-timeout={math.ceil(_START_SECONDS + settings.timeout)}",
            # A time takes the place of the status, and a helper would count as a run of the kernel.
            *(["--task-prof=true", f"--run={settings.profile_runs + 1}"] if profiled else []),
            *([] if profiled else ["--task-prof=false", "--run=1", *self._shared.clears.flags]),
        ]

    def _root(self, lease: Lease) -> Path:
        """TTK writes beside its own sources, so each device gets a copy of them."""
        return self._copy(str(lease.device.number))

    def _copy(self, name: str) -> Path:
        root = self._shared.folder("ttk") / name
        if not root.exists():
            left_out = shutil.ignore_patterns(".git", ".venv", "kernel_meta")
            partial = root.with_suffix(".partial")
            shutil.copytree(self._checkout, partial, ignore=left_out, dirs_exist_ok=True, ignore_dangling_symlinks=True)
            make_writable(partial)
            patch(partial)
            partial.rename(root)
        return root

    def _check(self) -> bool:
        advice = f"Check out ops-test-kit at {REVISION[:12]}, and name it with --ttk. docs/npu.md says how."
        if not (self._checkout / "ttk/__main__.py").is_file():
            raise MachineError(f"{self._checkout} is no checkout of TTK. {advice}")
        if not can_be_patched(self._checkout):
            raise MachineError(f"the TTK in {self._checkout} prepares its outputs in an unknown way. {advice}")
        lines: list[str] = []
        try:
            done = follow(
                [*self._command, "--help"],
                cwd=self._copy("help"),
                env=self._shared.toolkit.env,
                give_up=after(_START_SECONDS),
                on_line=lines.append,
            )
        except FileNotFoundError as error:
            raise MachineError(f"TTK has no Python: {error}. {advice}") from error
        if not done.ok:
            raise MachineError(f"the TTK in {self._checkout} does not start. It {ending(done)}. {advice}")
        needed = (*_NEEDED_FLAGS, *(flag.partition("=")[0] for flag in self._shared.clears.flags))
        if missing := [flag for flag in needed if not any(flag in line for line in lines)]:
            raise MachineError(f"the TTK in {self._checkout} has no {missing[0]}. {advice}")
        return True


class _Watch:
    """Follows a session, and ends it at the first device error, since what runs after one proves nothing."""

    def __init__(self, result: Path, timeout: float, *, verifies: bool, profiled: bool) -> None:
        self.session = TtkRun()
        self._result, self._timeout, self._verifies, self._profiled = result, timeout, verifies, profiled
        self._size = 0
        self._progress = time.monotonic()

    def read_line(self, line: str) -> None:
        session, fault = self.session, fault_in_line(line)
        if "[clear_l0] launching helper kernel" in line:
            session.launched, self._progress = session.launched + 1, time.monotonic()
        session.cleared += "[clear_l0] helper kernel launched successfully" in line
        session.verified += "[clear_l0] device result verified" in line
        if self._verifies and "device result VERIFICATION FAILED" in line:
            fault = Fault.HELPER
        # The traceback that follows an unknown error names it.
        if fault and (session.logged in (None, Fault.OTHER) or fault is Fault.HEARTBEAT):
            session.logged = fault

    def read_rows(self) -> None:
        if not self._result.exists() or (size := self._result.stat().st_size) == self._size:
            return
        self._size, self._progress = size, time.monotonic()
        text = self._result.read_text(encoding="utf-8", errors="replace")
        csv.field_size_limit(max(len(text), csv.field_size_limit()))
        table = csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1]))
        if table.fieldnames and not {"testcase_name", STATUS} <= {*table.fieldnames}:
            raise MachineError(f"TTK's result has no column {STATUS}. Check out ops-test-kit at {REVISION[:12]}.")
        for row in table:
            if self.session.culprit is None and None not in row.values():
                self.session.rows[row["testcase_name"]] = {name: it for name, it in row.items() if "bin_" in str(name)}

    def give_up(self) -> bool:
        self.read_rows()
        session, idle = self.session, time.monotonic() - self._progress
        if session.logged in (Fault.HEARTBEAT, Fault.HELPER) or (session.logged and self._profiled):
            return True
        if session.culprit:
            return idle > _AFTER_LAUNCH_SECONDS or session.logged not in (None, Fault.OTHER)
        # Helpers are launched without a timeout, and a lost heartbeat loops for ever.
        in_launch = session.launched > session.clean
        session.hung = idle > 2 * self._timeout + (_AFTER_LAUNCH_SECONDS if in_launch else _START_SECONDS)
        return session.hung
