"""The CANN image: what it holds for TTK, and which release a repository gets."""

import json
import re
import shlex

import pytest

from ci_runner.domain.errors import MachineError
from ci_runner.domain.socs import SocTable
from ci_runner.repo.tree import Tree
from tests.conftest import PROJECT, Checkout

BASES = {row["soc"]: row["base"] for row in json.loads((PROJECT / "images/bases.json").read_text())}
DOCKERFILE = (PROJECT / "images/Dockerfile").read_text().replace("\\\n", "")


def version_cmake(release, wanted):
    return f'set_cann_package(ops VERSION "{release}")\nset_cann_build_dependencies(runtime "{wanted}")\n'


def test_the_950_has_a_release_that_can_compile_ttks_l0_helper():
    assert tuple(map(int, re.search(r":(\d+)\.(\d+)", BASES["ascend950"]).groups())) >= (9, 1)


def test_ttk_gets_what_it_imports_for_every_dtype():
    """From ttk:pyproject.toml and ttk:utilities/dtypes.py."""
    installed = shlex.split(re.search(r"pip install (.*);", DOCKERFILE)[1])
    needed = {"numpy<2", "psutil", "attrs", "decorator", "six", "sympy", "pandas", "openpyxl"}
    assert {*needed, "ml_dtypes", "en_dtypes>=0.0.4"} <= set(installed)


def test_a_toolkit_that_the_repository_rules_out_stops_the_run_before_any_build(run, repo, machine):
    repo.write("version.info", 'Version=9.1.0\nrequired_package_asc-devkit_version=">=9.1.0"\n')
    done = run()
    assert (done.exit_code, machine.builds) == (3, [])
    assert "version.info requires CANN >=9.1.0, and the toolkit is 9.0.0" in done.printed
    assert BASES["ascend910b"] in done.printed


def test_a_toolkit_that_is_only_older_than_the_repository_gets_a_note(run, repo):
    repo.write("version.cmake", version_cmake("9.1.0", ">=8.5"))
    done = run()
    assert done.verdict == ("passed", 0)
    assert any(BASES["ascend910b"] in notice["message"] for notice in done.document["notices"])


@pytest.fixture
def base_for(tmp_path):
    from ci_runner.backends.npu.packages.releases import needs_of
    from ci_runner.container.cann import cann_base

    def choose(soc, file, text):
        Checkout(tmp_path).write(file, text)
        return cann_base(PROJECT, SocTable().require(soc), needs_of(Tree(tmp_path), ""))

    return choose


@pytest.mark.parametrize(
    ("soc", "file", "text", "tag"),
    [
        ("ascend910b", "README", "", "9.1.0-910b"),
        ("ascend910b", "version.info", "Version=1.0.0\n", "9.1.0-910b"),
        ("ascend910_93", "version.cmake", version_cmake("9.0.1", ">=8.5"), "9.0.0-a3"),
        ("ascend950", "version.cmake", version_cmake("9.0.0", ">=8.5"), "9.1.0-950"),
        ("ascend910b", "version.cmake", version_cmake("9.2.0-beta.1", ">=8.5"), "9.1.0-910b"),
        ("ascend910b", "version.cmake", version_cmake("9.0.0", ">9.0"), "9.1.0-910b"),
        ("ascend910b", "version.cmake", version_cmake("9.1.0", ">=8.5, <9.1"), "9.0.0-910b"),
        ("ascend910b", "version.cmake", version_cmake("9.1.0", "8.3, 9.0"), "9.0.0-910b"),
        ("ascend910b", "version.cmake", version_cmake("9.1.0", "${CURRENT}"), "9.1.0-910b"),
        ("ascend310p", "version.info", 'Version=8.5.0.alpha001\nrequired_package_a_version=">=8.3"', "9.0.0-310p"),
    ],
)
def test_the_image_follows_the_repository(base_for, soc, file, text, tag):
    assert base_for(soc, file, text) == f"ascendai/cann:{tag}-ubuntu22.04-py3.11-devel"


def test_a_release_without_a_known_image_is_named(base_for):
    with pytest.raises(MachineError, match=r"CANN >=10\.0, which version\.cmake requires.*CANN_BASE"):
        base_for("ascend910b", "version.cmake", version_cmake("10.0.0", ">=10.0"))


def test_messages_name_the_bases_of_the_table():
    from ci_runner.backends.npu.packages.releases import RELEASES, base_image

    assert {soc: base_image(SocTable().require(soc), RELEASES[-1]) for soc in BASES} == BASES
    assert f"ARG BASE={BASES['ascend910b']}\n" in DOCKERFILE
