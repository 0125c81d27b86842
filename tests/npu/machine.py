"""An Ascend machine below one folder, made of the stand-ins."""

import json
import os
import platform
import shlex
import shutil
import sys
from pathlib import Path

from ci_runner.settings import Settings

STAND_INS = Path(__file__).parent / "stand_ins"
TOOLKIT = "usr/local/Ascend/ascend-toolkit"

# From runtime:src/platform/platform_config: the short name, the npuArch, cube and vector cores, and KiB of UB, L1, L0C.
CHIPS = {
    "Ascend910B3": ("Ascend910B", 2201, 20, 40, 192, 512, 128),
    "Ascend910_9392": ("Ascend910_93", 2201, 24, 48, 192, 512, 128),
    "Ascend310P3": ("Ascend310P", 2002, 8, 7, 256, 1024, 256),
    "Ascend950PR_9599": ("Ascend950", 3510, 36, 72, 248, 512, 256),
    "Ascend910B": ("Ascend910", 1001, 30, 0, 256, 1024, 256),
}


def platform_file(name):
    short, arch, cubes, vectors, ub, l1, l0c = CHIPS[name]
    sizes = {"ub": ub, "l1": l1, "l0_a": 64, "l0_b": 64, "l0_c": l0c}
    return "\n".join(
        [
            *("[version]", f"SoC_version={name}", f"Short_SoC_version={short}", f"NpuArch={arch}"),
            *("[SoCInfo]", f"ai_core_cnt={cubes}", f"vector_core_cnt={vectors}", "l2_size=1048576"),
            f"cube_core_cnt={cubes}" if arch > 2002 else "# A chip with fused cores has no count of cubes.",
            *("[AICoreSpec]", *(f"{buffer}_size={size * 1024}" for buffer, size in sizes.items())),
        ]
    )


class Machine:
    def __init__(self, root, library):
        self.root = root
        self.home = root / TOOLKIT / "latest"
        self.state = root / "usr/local/Ascend/driver/lib64/stand-in"
        self._put("usr/local/Ascend/driver/version.info", "Version=25.2.0\nascendhal_version=7.35.23\n")
        self._put(self.home / "compiler/version.info", "Version=9.0.0\n")
        for name in CHIPS:
            self._put(self.home / f"{platform.machine()}-linux/data/platform_config/{name}.ini", platform_file(name))
        for folder in ("dev", "usr/local/bin", self.home / "bin", self.home / "lib64", "opt/ttk/.venv/bin"):
            (root / folder).mkdir(parents=True)
        shutil.copy(library, self.home / "lib64/libascendcl.so")
        shutil.copy(STAND_INS / "set_env.sh", root / TOOLKIT)
        shutil.copy(STAND_INS / "npu-smi", root / "usr/local/bin")
        for name in ("bisheng", "cmake", "package-operators"):
            shutil.copy(STAND_INS / name, self.home / "bin")
        shutil.copytree(STAND_INS / "ttk", root / "opt/ttk/ttk")
        self._put("opt/ttk/ml_dtypes.py", "bfloat16 = int4 = None")
        self._put("opt/ttk/en_dtypes.py", "__version__ = '0.0.4'")
        self._put(self.home / "asc/include/tensor_api/tensor.h", "")
        for name in ("opt/ttk/.venv/bin/python", "usr/local/bin/python3"):
            (root / name).symlink_to(Path(sys.executable).resolve())
        (root / "dev/davinci_manager").symlink_to(os.devnull)
        self.set("chip", "Ascend910B3")
        self.set("faults", "{}")
        self.set("quirks", "{}")
        self.set("python", f'exec {shlex.quote(sys.executable)} "$@"')
        names = ("cache_dir", "toolchain_dir", "compiler")
        settings = {name: value for name in names if (value := os.environ.get(f"NPU_KERNEL_CI_{name.upper()}"))}
        settings.setdefault("toolchain_dir", str(Settings().toolchain_dir))
        self.set("host", json.dumps({"project": str(STAND_INS.parents[2]), "settings": settings}))
        shutil.copy(STAND_INS / "device", self.state)
        self.add_device(2)

    @property
    def env(self):
        return {
            "PATH": os.pathsep.join((str(self.root / "usr/local/bin"), os.environ["PATH"])),
            "ASCEND_HOME_PATH": str(self.home),
            "NPU_KERNEL_CI_DRIVER_ROOT": str(self.root),
            "NPU_KERNEL_CI_TTK": str(self.root / "opt/ttk"),
            "NPU_KERNEL_CI_LEASE_DIR": str(self.root / "leases"),
        }

    def add_device(self, number):
        (self.root / f"dev/davinci{number}").symlink_to(os.devnull)
        self.set(f"busy-{number}")

    def uninstall(self, module):
        """From TTK's Python."""
        self._put(f"opt/ttk/{module}.py", f"raise ModuleNotFoundError('No module named {module}')")

    def set(self, name, content="yes"):
        self._put(self.state / name, content)

    @property
    def builds(self):
        return self._journal("builds")

    @property
    def benches(self):
        """The number of snippets in each that bisheng was given."""
        return list(map(int, self._journal("benches")))

    @property
    def sessions(self):
        return list(map(json.loads, self._journal("sessions")))

    def _journal(self, name):
        return (self.state / name).read_text().splitlines() if (self.state / name).exists() else []

    def _put(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)
