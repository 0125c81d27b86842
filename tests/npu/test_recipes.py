"""The readers of recipes and version files, and the rewriter of addresses, on arbitrary text."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from ci_runner.backends.npu.packages import third_party
from ci_runner.backends.npu.packages.releases import needs_of
from ci_runner.domain.socs import SocTable
from ci_runner.repo.parsers.cmake_grammar import lex
from ci_runner.repo.tree import Tree
from tests.conftest import Checkout

ADDRESS = "https://a.invalid/v1/json.zip"
PIECES = (
    *("set(", "include(", "fetch(", "add_cann_third_party(", ")", "(", '"', " ", "\n", "#", "\\", ";", "[[", "]]"),
    *("URL ", "GIT_REPOSITORY ", "GIT_TAG ", "SOURCE_DIR ", "X ", "${X}", "../", "json", ADDRESS, f'"{ADDRESS}"'),
    *("set_cann_package(a VERSION ", "set_build_dependencies(a ", ">=", "<", ",", ".", "9", "9" * 5000),
    *("Version=", "required_package_a_version=", f"set(X {ADDRESS})\n", f"fetch(a URL {ADDRESS})"),
)
TEXTS = st.lists(st.sampled_from(PIECES), max_size=20).map("".join)
QUICK = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@QUICK
@given(TEXTS)
def test_only_addresses_are_rewritten_and_lines_keep_their_numbers(text):
    with tempfile.TemporaryDirectory() as scratch:
        copy, supplied = (Checkout(Path(scratch, name).resolve()) for name in ("copy", "supplied"))
        copy.write("CMakeLists.txt", text)
        supplied.write("pkg/json.zip", "")
        third_party.downloader(supplied.root, copy.root, "")
        rewritten = (copy.root / "CMakeLists.txt").read_text()
    for before, after in zip(lex(text), lex(rewritten), strict=True):
        assert after.line == before.line
        if after != before:
            assert before.text.strip('"') == ADDRESS
            assert after.text == f'"file://{supplied.root}/pkg/json.zip"'


@QUICK
@given(TEXTS, st.sampled_from(["version.cmake", "version.info"]))
def test_a_chosen_release_is_one_that_the_check_accepts(text, file):
    soc = SocTable().require("ascend910b")
    with tempfile.TemporaryDirectory() as scratch:
        Checkout(Path(scratch)).write(file, text)
        needs = needs_of(Tree(Path(scratch)), "")
    if release := needs.release_for(soc):
        note = needs.check(release, soc)
        assert (note is not None) == needs.is_newer_than(release)


def test_a_link_in_the_place_of_pkg_is_replaced_and_the_supplied_pkg_comes_first(tmp_path):
    copy, supplied, outside = (Checkout(tmp_path / name) for name in ("copy", "supplied", "outside"))
    outside.write("kept", "")
    (copy.root / "third_party").mkdir(parents=True)
    (pkg := copy.root / "third_party/pkg").symlink_to(outside.root)
    for name in ("a.zip", "b.zip", "pkg/b.zip"):
        supplied.write(name, name)
    third_party.downloader(supplied.root, copy.root, "")
    assert {file.name: file.read_text() for file in pkg.iterdir()} == {"a.zip": "a.zip", "b.zip": "pkg/b.zip"}
    assert [file.name for file in outside.root.iterdir()] == ["kept"]
