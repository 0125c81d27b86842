"""A damaged entry is never used."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ci_runner.cache import manifest
from ci_runner.cache.manifest import MARK
from ci_runner.cache.store import Store, digest

KEY = digest("entry")


class Build:
    def __init__(self, size=100):
        self.count, self.content = 0, b"x" * size

    def __call__(self, folder):
        self.count += 1
        (folder / "lib/empty").mkdir(parents=True)
        (folder / "lib/out").write_bytes(self.content)
        (folder / "lib/out").chmod(0o755)
        (folder / "link").symlink_to("lib/out")
        time.sleep(0.012)  # Past the tick of the file system's clock.


def overwrite_keeping_the_time(entry):
    before = (entry / "lib/out").stat()
    with (entry / "lib/out").open("r+b") as file:
        file.write(b"y")
    os.utime(entry / "lib/out", ns=(before.st_atime_ns, before.st_mtime_ns))


DAMAGE = {
    "cut": lambda entry: (entry / "lib/out").write_bytes(b""),
    "a changed byte": overwrite_keeping_the_time,
    "not executable": lambda entry: (entry / "lib/out").chmod(0o644),
    "a file is missing": lambda entry: (entry / "lib/out").unlink(),
    "a folder is missing": lambda entry: (entry / "lib/empty").rmdir(),
    "a link is missing": lambda entry: (entry / "link").unlink(),
    "no manifest": lambda entry: (entry / MARK).unlink(),
    "an empty manifest": lambda entry: (entry / MARK).write_text(""),
    "a garbled manifest": lambda entry: (entry / MARK).write_text('{"lib/out": [1]}'),
    "a file in its place": lambda entry: (shutil.rmtree(entry), entry.write_text("")),
}


@pytest.mark.parametrize("size", [100, 5 << 20])
@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_entry_is_built_again_once(tmp_path, damage, size):
    store, build = Store(tmp_path), Build(size)
    entry = store.get(KEY, build)
    assert store.find(KEY) == entry
    damage(entry)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: store.get(KEY, build), range(4))) == {entry}
    assert (build.count, (entry / "link").read_bytes() == build.content) == (2, True)
    assert os.access(entry / "lib/out", os.X_OK)
    assert [path for path in tmp_path.iterdir() if path.is_dir()] == [entry]


def test_a_copied_cache_serves_and_a_damaged_shared_one_is_passed_over(tmp_path):
    Store(tmp_path / "first").get(KEY, build := Build(5 << 20))
    shared = shutil.copytree(tmp_path / "first", tmp_path / "shared", symlinks=True)
    store = Store(tmp_path / "own", shared)
    assert (store.get(KEY, build), build.count) == (shared / KEY, 1)
    DAMAGE["cut"](shared / KEY)
    assert store.get(KEY, build) == tmp_path / "own" / KEY
    assert (shared / KEY / "lib/out").read_bytes() == b""


def test_a_large_untouched_entry_is_not_read(tmp_path, monkeypatch):
    entry = Store(tmp_path).get(KEY, Build(5 << 20))
    monkeypatch.setattr(manifest, "_checksum", lambda path: pytest.fail(f"{path} is read"))
    assert Store(tmp_path).find(KEY) == entry


@pytest.mark.parametrize("own_file", [False, True])
def test_only_a_folder_without_the_users_files_is_tagged_for_backups_to_skip(tmp_path, own_file):
    if own_file:
        (tmp_path / "thesis.tex").touch()
    Store(tmp_path).get(KEY, Build())
    assert (tmp_path / "CACHEDIR.TAG").exists() != own_file


def test_a_run_builds_its_damaged_programs_again(cli, examples, tmp_path):
    folders = ("--cache-dir", tmp_path / "cache", "--out", tmp_path / "out")
    run = ("run", "--repo", examples, "--backend", "cpu", "--op", "scaled_add", "--max-cases", 1, *folders, "--json")
    assert cli(*run).json["verdict"] == "passed"
    programs = list(tmp_path.glob("cache/*/out"))
    assert programs
    for program in programs:
        program.write_bytes(b"")
    assert cli(*run).json["verdict"] == "passed"
