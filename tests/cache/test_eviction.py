"""The size limit of the cache. Entries are made by other processes, since this one would hold them in use."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from ci_runner.cache import usage
from ci_runner.cache.eviction import trim
from ci_runner.cache.store import LAYERS, Store, digest

MIB = 1 << 20
PROLOGUE = """
import os, sys
from pathlib import Path
from ci_runner.cache.store import Store, digest
root = Path(sys.argv[1])
def build(store, names):
    for name in names:
        store.get(digest(name), lambda folder: (folder / "out").write_bytes(os.urandom(1 << 20)))
"""


@contextmanager
def another_process(root, code):
    """It has run the code, and lives until the block ends."""
    argv = [sys.executable, "-c", f"{PROLOGUE}{code}\nprint(flush=True)\nsys.stdin.read()", root]
    with subprocess.Popen(argv, cwd=Path(__file__).parents[2], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout.readline()
        yield


def in_another_process(root, code):
    with another_process(root, code):
        pass


def age(folder, names):
    """The first becomes the oldest."""
    for seconds, name in enumerate(names, 1):
        os.utime(folder / digest(name), (seconds, seconds))


def left(folder, names="abcdef"):
    return "".join(name for name in names if (folder / digest(name)).is_dir())


@pytest.fixture
def cache(tmp_path):
    """Six entries of 1 MiB."""
    in_another_process(tmp_path / "cache", "build(Store(root), 'abcdef')")
    age(tmp_path / "cache", "abcdef")
    return tmp_path / "cache"


def test_the_entries_that_were_used_longest_ago_go_first(cache):
    in_another_process(cache, "Store(root).find(digest('a'))")
    trim(cache, 4 * MIB, time.time())
    assert left(cache) == "aef"
    assert not list(cache.glob(f"{digest('b')}*"))


def test_a_store_within_its_limit_is_not_even_measured(cache, monkeypatch):
    trim(cache, 4 * MIB, time.time())
    monkeypatch.setattr(usage, "disk_bytes", lambda entry: pytest.fail(f"{entry} is measured"))
    trim(cache, 4 * MIB, time.time())
    assert left(cache) == "def"


def test_what_any_process_uses_stays_until_that_process_ends(cache):
    Store(cache).find(digest("c"))
    with another_process(cache, "Store(root).find(digest('a')); Store(root.with_name('own'), root).find(digest('b'))"):
        trim(cache, 0, time.time() + 60)
        assert left(cache) == "abc"
    trim(cache, 0, time.time() + 60)
    assert left(cache) == "c"


def test_what_the_run_itself_used_stays_even_past_the_limit(cache):
    trim(cache, 0, spare_since=5)
    assert left(cache) == "ef"


def test_a_build_under_way_stays_and_what_a_killed_one_left_goes(cache):
    in_another_process(cache, "Store(root).get(digest('killed'), lambda folder: [print(flush=True), os._exit(0)])")
    assert (killed := cache / f"{digest('killed')}.partial").exists()

    def build(folder):
        (folder / "out").write_text("whole")
        trim(cache, 0, time.time() + 60)

    assert (Store(cache).get(digest("new"), build) / "out").read_text() == "whole"
    assert not killed.exists()


def test_only_what_npu_kernel_ci_made_is_removed(cache, tmp_path):
    foreign = [cache / "notes.txt", cache / digest("another tool's") / "data", tmp_path / "elsewhere/data"]
    foreign += [cache / f"{digest('a download')}.partial/data", cache / LAYERS / digest("of a model") / "data"]
    for file in foreign:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("kept")
    (cache / digest("a") / "link").symlink_to(tmp_path / "elsewhere")
    (cache / f"{digest('link')}.partial").symlink_to(tmp_path / "elsewhere")
    trim(cache, 0, time.time() + 60)
    assert left(cache) == ""
    assert [file.read_text() for file in foreign] == ["kept"] * 5


def test_containers_layers_count_and_go_whole_unless_one_is_mounted(tmp_path):
    in_another_process(tmp_path, "for name in 'abc': build(Store(Store(root).layer(name)), 'xy')")
    with another_process(tmp_path, "Store(root).layer('a')"):
        age(tmp_path / LAYERS, "abc")
        trim(tmp_path, 5.5 * MIB, time.time())
    assert left(tmp_path / LAYERS) == "ac"


def test_a_run_trims_its_cache_and_its_toolchain_but_no_shared_cache(cli, examples, cache, tmp_path):
    toolchain, shared = tmp_path / "toolchain", tmp_path / "shared"
    in_another_process(tmp_path, "build(Store(root / 'toolchain'), 'a'); build(Store(root / 'shared'), 'a')")
    folders = ("--cache-dir", cache, "--toolchain-dir", toolchain, "--shared-cache", shared, "--out", tmp_path / "out")
    done = cli("run", "--repo", examples, "--backend", "cpu", "--base", examples.commit(), *folders, "--cache-limit", 0)
    assert done.exit_code == 0
    assert (left(cache), left(toolchain), left(shared)) == ("", "", "a")
