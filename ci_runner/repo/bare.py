"""The bare kernels that a repository declares, as operators."""

from collections.abc import Sequence
from io import StringIO

from ci_runner import SETTINGS_FILE
from ci_runner.domain.bare import BareKernel
from ci_runner.domain.errors import UsageError
from ci_runner.domain.operator import Operator
from ci_runner.domain.socs import SocTable
from ci_runner.repo.tree import Tree


def declared_kernels(tree: Tree) -> Sequence[BareKernel]:
    """A broken file declares none.

    Only the base's file can be broken here, since every command first loads the settings.
    """
    if b"kernels" not in tree.read(SETTINGS_FILE):
        return ()
    from ci_runner.settings import Settings, parse_settings

    try:
        values = parse_settings(StringIO(tree.text(SETTINGS_FILE), newline=None).read(), SETTINGS_FILE)
        return Settings(kernels=values.get("kernels", ())).kernels
    except (UsageError, ValueError):
        return ()


def as_operator(kernel: BareKernel, socs: SocTable) -> Operator:
    names = tuple(dict.fromkeys(socs.require(name).name for name in kernel.socs))
    return Operator(kernel.path, kernel.name, names, shared_folder=kernel.home, bare=kernel)
