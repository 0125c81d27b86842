"""Compiles and links the whole model for another processor: `python -m tests.model.cross_build aarch64`."""

import sys
import tempfile
from pathlib import Path
from unittest import mock

from elftools.elf.elffile import ELFFile

from ci_runner.backends.cpu.kernel.build import launcher, prepare_kernels
from ci_runner.domain.socs import SocTable
from ci_runner.ophost import prepare_host
from ci_runner.repo.repository import Repository
from ci_runner.settings import Settings
from ci_runner.toolchain.builder import Builder

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, mock.patch("platform.machine", return_value=sys.argv[1]):
        builder = Builder(Repository(Path("examples")), Settings(toolchain_dir=Path(scratch)))
        prepare_host(builder)
        prepare_kernels(builder, [SocTable().require(name) for name in ("ascend910b", "ascend950")])
        with launcher(builder).open("rb") as program:
            print("the model builds for", ELFFile(program).get_machine_arch())
