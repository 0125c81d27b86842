"""What the host fetches for a container. The CMake has the form of ops-math:cmake/ and of CANN's `cmake` repository."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ci_runner.backends.npu.downloads import Downloads
from ci_runner.domain.errors import MachineError
from ci_runner.repo.tree import Tree
from ci_runner.settings import Settings
from tests.conftest import Checkout

CLONE = """
set(LIBRARY_TAG "{tag}")
if(IS_DIRECTORY "${{CANN_3RD_LIB_PATH}}/{name}")
else()
  FetchContent_Declare({name} GIT_REPOSITORY {url} GIT_TAG ${{LIBRARY_TAG}})
endif()
"""


@pytest.fixture
def server(tmp_path):
    """Serves `served/` on the loopback, and gives its address and the paths that were asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path / "served")) as serving:
        threading.Thread(target=serving.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{serving.server_port}", asked
        serving.shutdown()


@pytest.fixture
def fetch(server, tmp_path, monkeypatch):
    address, _ = server
    recipes, project, served = (Checkout(tmp_path / name) for name in ("cmake.git", "project", "served"))
    recipes.write("third_party/json.cmake", f'set(URL "{address}/cann/json-1.tar.gz")\ninclude(${{DIR}}/abseil.cmake)')
    recipes.write("third_party/abseil.cmake", f'set(URL "{address}/cann/abseil-2.tar.gz" "{address}/other/a.tar.gz")')
    recipes.write("third_party/boost.cmake", f'set(URL "{address}/cann/boost-3.tar.gz")')
    recipes.commit()
    recipes.git("tag", "v1")
    recipes.write("third_party/json.cmake", "# A later commit.")
    recipes.commit()
    project.write("CMakeLists.txt", "add_cann_third_party(json)\n# add_cann_third_party(boost)")
    project.write("cmake/fetch.cmake", CLONE.format(name="cann-cmake", url=f"{address}/git/cmake.git", tag="v1"))
    project.write("cmake/third_party/kit.cmake", CLONE.format(name="kit", url=f"{address}/cann/kit.git", tag="master"))
    project.write("cmake/third_party/x.cmake", CLONE.format(name="x", url=f"{address}/cannot/x.git", tag="v1"))
    project.write("cmake/third_party/own.cmake", f'set(URL "{address}/cann/own-4.tar.gz")')
    for name in ("json-1", "abseil-2", "own-4"):
        served.write(f"cann/{name}.tar.gz", name)
    # A plain file server cannot serve a shallow clone.
    config = {"COUNT": "1", "KEY_0": f"url.{tmp_path.as_uri()}/.insteadOf", "VALUE_0": f"{address}/git/"}
    for name, value in config.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def download():
        settings = Settings(cache_dir=tmp_path / "cache", download_from=(f"{address}/cann", f"{address}/git"))
        downloads = Downloads(settings, print)
        downloads.fetch(Tree(project.root), "")
        return downloads.fetched

    return download


def test_pinned_clones_and_the_archives_that_they_name_are_fetched_once_and_only_from_the_listed_sources(fetch, server):
    fetched = fetch()
    assert fetched.keys() == {"cann-cmake", "json-1.tar.gz", "abseil-2.tar.gz", "pkg/own-4.tar.gz"}
    assert fetched["json-1.tar.gz"].read_text() == "json-1"
    assert fetch() == fetched
    assert server[1] == ["/cann/own-4.tar.gz", "/cann/json-1.tar.gz", "/cann/abseil-2.tar.gz"]


def test_a_failed_download_is_the_machines_fault(fetch, tmp_path):
    (tmp_path / "served/cann/abseil-2.tar.gz").unlink()
    with pytest.raises(MachineError, match=r"cannot download .*abseil-2.*--third-party"):
        fetch()
