"""The three ways in which a repository builds a package, and which of them an operator uses."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ci_runner.backends.npu.machine.toolkit import Toolkit
from ci_runner.domain.errors import CaseFault
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import Soc
from ci_runner.repo.layout import is_experimental
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import ancestors, join

_PRESETS = "CMakePresets.json"
_VENDOR = "ci"


@dataclass(frozen=True)
class Project:
    """Operators that can go into one package."""

    folder: str
    script: bool
    """It has a build.sh. Otherwise CMake is called directly."""
    selective: bool
    """Its build takes a list of operators, as in CANN's repositories. An msopgen project builds all that it has."""
    experimental: bool = False

    def commands(self, operators: Sequence[Operator], soc: Soc, toolkit: Toolkit, jobs: int) -> list[list[str]]:
        if self.selective:
            names = ",".join(operator.name for operator in operators)
            options = [f"--soc={soc.name}", f"--ops={names}", f"--vendor_name={_VENDOR}", f"-j{jobs}"]
            return [["bash", "build.sh", "--pkg", *options, *["--experimental"] * self.experimental]]
        if self.script:
            return [["bash", "build.sh"]]
        options = [f"-D{name}={value}" for name, value in _variables(soc, toolkit).items()]
        builds = (["cmake", "--build", "build_out", "--target", it, f"-j{jobs}"] for it in ("binary", "package"))
        return [["cmake", "-S", ".", "-B", "build_out", *options], *builds]

    def configure(self, copy: Path, soc: Soc, toolkit: Toolkit) -> None:
        """An msopgen project states its SoCs and its author's toolkit in its presets, and takes no arguments."""
        file = copy / self.folder / _PRESETS
        if self.selective or not file.is_file():
            return
        try:
            presets = json.loads(file.read_bytes())
            for preset in presets["configurePresets"]:
                variables = preset.setdefault("cacheVariables", {})
                variables |= {name: {"type": "STRING", "value": it} for name, it in _variables(soc, toolkit).items()}
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise CaseFault(f"{join(self.folder, _PRESETS)} is unreadable: {error!r}") from error
        file.unlink()  # It may be a link that leads out of the copy.
        file.write_text(json.dumps(presets, indent=4))


def _variables(soc: Soc, toolkit: Toolkit) -> Mapping[str, str]:
    return {"ASCEND_COMPUTE_UNIT": soc.name, "ASCEND_CANN_PACKAGE_PATH": str(toolkit.home)}


def project_of(repository: Repository, operator: Operator) -> Project | None:
    tree, own = repository.tree, operator.folder
    if tree.is_file(join(own, "build.sh")):
        return Project(own, script=True, selective=False)
    if "npu_op_package(" in tree.text(join(own, "CMakeLists.txt")):
        return Project(own, script=False, selective=False)
    folder = next((folder for folder in ancestors(own) if tree.is_file(join(folder, "build.sh"))), None)
    if folder is None:
        return None
    return Project(folder, script=True, selective=True, experimental=is_experimental(operator.path))
