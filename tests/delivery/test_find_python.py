"""scripts/find-python, on a machine that says it is aarch64."""

import os
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from tests.conftest import PROJECT


@pytest.fixture
def find(old_machine, tmp_path):
    def run(script=old_machine.script, **variables):
        env = {**os.environ, **old_machine.env, "RUNNER_TOOL_CACHE": "", "no_proxy": "127.0.0.1", **variables}
        return subprocess.run(
            ["bash", "-c", script, "-", tmp_path / "a store"], env=env, capture_output=True, text=True
        )

    return run


@pytest.fixture
def served(old_machine):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=old_machine.mirror)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_it_downloads_once(find, served, tmp_path):
    first, second = find(PYTHON_MIRROR=served), find(PYTHON_MIRROR=f"{served}/absent")
    assert first.stdout == second.stdout
    assert subprocess.check_output([first.stdout.strip(), "-c", "print(6 * 7)"]) == b"42\n"
    assert len(list((tmp_path / "a store").iterdir())) == 1


def test_the_second_source_serves_where_the_first_fails(find, old_machine, served):
    script = old_machine.script.replace("https://github.com", served).replace("https://", f"{served} #")
    done = find(script, PYTHON_MIRROR="")
    assert (done.returncode, done.stderr.count("Downloading")) == (0, 2)


def test_an_archive_with_another_hash_is_not_unpacked(find, tmp_path):
    done = find((PROJECT / "scripts/find-python").read_text())
    assert (done.returncode, done.stdout, list((tmp_path / "a store").iterdir())) == (3, "", [])
    assert "does not have the SHA-256" in done.stderr
    assert "set PYTHON_MIRROR" in done.stderr


@pytest.mark.parametrize("name", ["python3", "python3.11", "../tools/Python/3.11.9/arm64/bin/python3"])
def test_a_python_of_the_machine_comes_first(find, old_machine, tmp_path, name):
    (old_machine.programs / name).parent.mkdir(parents=True, exist_ok=True)
    old_machine.install(name, f'exec "{sys.executable}" "$@"')
    done = find(RUNNER_TOOL_CACHE=str(tmp_path / "tools"))
    assert (done.stdout, done.stderr) == (f"{(old_machine.programs / name).resolve()}\n", "")


def test_a_machine_for_which_there_is_no_build_is_named(find, old_machine):
    old_machine.install("uname", "echo loongarch64")
    done = find()
    assert (done.returncode, "none is known for loongarch64" in done.stderr) == (3, True)
