"""Packages that goldens import and the runner lacks."""

import re
from collections.abc import Iterable

from ci_runner.domain.operator import Operator
from ci_runner.repo.repository import Repository
from ci_runner.repo.tree import ancestors, join

KNOWN_PACKAGES = {
    "en_dtypes": ("en_dtypes",),
    "scipy": ("scipy",),
    "tensorflow": (
        "tensorflow-cpu; platform_machine == 'x86_64'",
        # The only build for other machines is the one for the CPU.
        "tensorflow; platform_machine != 'x86_64'",
    ),
}
"""The requirements that provide each module. A repository can only choose among these: it never names a package."""

_IMPORT = re.compile(rf"(?:import|from)\b[^\n#]{{0,200}}?\b({'|'.join(KNOWN_PACKAGES)})\b".encode())


def imported_packages(repository: Repository, operators: Iterable[Operator]) -> tuple[str, ...]:
    """For the operators' own tests, and the shared ones in a `common` folder above them."""
    folders = {
        join(folder, "tests")
        for operator in operators
        for folder in (operator.folder, *(join(above, "common") for above in ancestors(operator.folder)))
    }
    tree = repository.tree
    files = (file for folder in folders for file in tree.walk(folder) if file.endswith(".py"))
    modules = {module.decode() for file in files for module in _IMPORT.findall(tree.read(file))}
    return tuple(requirement for module in sorted(modules) for requirement in KNOWN_PACKAGES[module])
