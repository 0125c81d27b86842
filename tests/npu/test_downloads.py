"""What the main process fetches for a container, and whether a build then needs no network."""

import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from ci_runner.backends.npu.packages.downloads import Downloads
from ci_runner.domain.errors import MachineError
from ci_runner.repo.tree import Tree
from ci_runner.repo.vendor_build.libraries import git_dependencies
from ci_runner.settings import Settings
from tests.conftest import Checkout
from tests.npu import recipes
from tests.npu.conftest import KERNEL
from tests.pipeline.test_libraries import add_submodule


class Upstream:
    """Files and git repositories behind one address on the loopback."""

    def __init__(self, root, address, asked):
        self.root, self.address, self.asked = root, address, asked

    def file(self, name, text="text"):
        Checkout(self.root).write(name, text)
        return {"url": f"{self.address}/{name}", "sha256": hashlib.sha256(text.encode()).hexdigest()}

    def archive(self, name, member):
        content = Checkout(self.root / "unpacked" / name)
        content.write(member, name)
        kind, stem = ("zip", name[:-4]) if name.endswith(".zip") else ("gztar", name[:-7])
        made = Path(shutil.make_archive(self.root / stem, kind, content.root, member.split("/")[0]))
        return {"url": f"{self.address}/{name}", "sha256": hashlib.sha256(made.read_bytes()).hexdigest()}

    def repository(self, name, files, submodules=()):
        checkout = Checkout(self.root / f"cann/{name}.git")
        for path, text in files.items():
            checkout.write(path, text)
        checkout.commit()
        for path, address, pin in submodules:
            add_submodule(checkout, path, address, pin)
        checkout.git("tag", "v1")
        return {"name": name, "url": f"{self.address}/cann/{name}.git", "tag": checkout.git("rev-parse", "HEAD")}


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    asked, root = [], tmp_path / "upstream"

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as serving:
        threading.Thread(target=serving.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{serving.server_port}"
        # A plain file server cannot serve a shallow clone.
        for name, value in {"COUNT": "1", "KEY_0": f"url.{root.as_uri()}.insteadOf", "VALUE_0": address}.items():
            monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield Upstream(root, address, asked)
        serving.shutdown()


@pytest.fixture
def declare(repo):
    def write(**texts):
        repo.write("CMakeLists.txt", recipes.PROJECT)
        for name, text in texts.items():
            repo.write(f"cmake/third_party/{name}.cmake", text)

    return write


@pytest.fixture
def fetch(upstream, repo, tmp_path):
    def download():
        downloads = Downloads(
            Settings(cache_dir=tmp_path / "cache", download_from=(f"{upstream.address}/cann",)), print
        )
        downloads.fetch(Tree(repo.root), "")
        return downloads.fetched

    return download


@pytest.fixture
def offline(need, fetch, upstream, run, tmp_path):
    """Runs with the folder that a container would get, after everything upstream is gone."""
    need(shutil.which("cmake"), "CMake")

    def verdict():
        (folder := tmp_path / "supplied/pkg").mkdir(parents=True)
        for name, path in fetch().items():
            (place := folder.parent / name).parent.mkdir(exist_ok=True)
            (shutil.copytree if path.is_dir() else shutil.copy)(path, place)
        shutil.rmtree(upstream.root)
        return run("--third-party", folder.parent).verdict

    return verdict


@pytest.mark.parametrize("recipe", [recipes.PINNED_CHECKOUT, recipes.PLAIN_CHECKOUT], ids=["found", "cloned"])
def test_a_checkout_comes_with_its_submodules(recipe, upstream, declare, offline):
    leaf = upstream.repository("leaf", {"leaf.h": ""})
    api = upstream.repository("api", {"tensor.h": ""}, [("leaf", "../leaf.git", leaf["tag"])])
    tensor = upstream.repository("tensor", {"README": ""}, [("include/api", api["url"], api["tag"])])
    declare(tensor=recipe.substitute(tensor) + "file(READ ${CANN_3RD_LIB_PATH}/tensor/include/api/leaf/leaf.h text)")
    assert offline() == ("passed", 0)


@pytest.mark.parametrize("folder", ["${CANN_3RD_LIB_PATH}", "${CMAKE_BINARY_DIR}"], ids=["third_party", "build"])
def test_recipes_that_would_download_again_get_the_supplied_files(folder, upstream, declare, offline):
    declare(
        makeself=recipes.UNPACKED.substitute(upstream.archive("cann/m-2.tar.gz", "top/makeself.sh"), folder=folder),
        json=recipes.UNHASHED.substitute(upstream.archive("cann/include.zip", "include/json.hpp")),
    )
    assert offline() == ("passed", 0)


def test_shared_recipes_get_their_patches_and_names_in_variables_from_a_tag(upstream, declare, offline):
    upstream.archive("cann/eigen-5.tar.gz", "top/Eigen")
    eigen = recipes.NAME_IN_VARIABLE.substitute(name="eigen-5.tar.gz", folder=f"{upstream.address}/cann")
    files = {
        "third_party/eigen.cmake": eigen + "include(${CMAKE_CURRENT_LIST_DIR}/fix.cmake)",
        "third_party/fix.cmake": recipes.PATCH.substitute(upstream.file("cann/fix.patch")),
        "third_party/boost.cmake": f'set(FROM "{upstream.address}/cann/boost.tar.gz")',
    }
    shared = recipes.PINNED_CHECKOUT.substitute(upstream.repository("cann-cmake", files), tag="v1")
    declare(shared=f"{shared}add_cann_third_party(eigen)\n# add_cann_third_party(boost)")
    assert offline() == ("passed", 0)


def test_a_file_at_the_top_of_the_folder_reaches_a_recipe_that_reads_it_in_pkg(need, upstream, declare, run):
    """ops-nn:scripts/tools/third_lib_download.py makes such a folder."""
    need(shutil.which("cmake"), "CMake")
    declare(json=recipes.UNHASHED.substitute(upstream.archive("cann/include.zip", "include/json.hpp")))
    assert run("--third-party", upstream.root / "cann").verdict == ("passed", 0)
    assert upstream.asked == []


def test_two_addresses_with_one_file_name_stay_apart(upstream, declare, offline):
    texts = {}
    for name in ("one", "other"):
        url = upstream.archive(f"cann/{name}/v1.tar.gz", f"top/{name}.h")["url"]
        texts[name] = f"FetchContent_Declare({name} URL {url})\nFetchContent_MakeAvailable({name})\n"
        texts[name] += f"file(READ ${{{name}_SOURCE_DIR}}/{name}.h text)"
    declare(**texts)
    assert offline() == ("passed", 0)


def test_a_checkout_that_an_earlier_build_left_still_has_its_history(need, upstream, declare, repo, run):
    need(shutil.which("cmake"), "CMake")
    declare(opbase=recipes.PINNED_CHECKOUT.substitute(upstream.repository("opbase", {"README": ""})))
    shutil.move(upstream.root / "cann/opbase.git", repo.root / "third_party/opbase")
    assert run().verdict == ("passed", 0)


def test_a_submodule_that_is_not_checked_out_is_in_the_build(upstream, repo, run):
    library = upstream.repository("catlass", {"include/catlass/gemm.hpp": ""})
    repo.append(KERNEL, '#include "catlass/gemm.hpp"\n')
    repo.write("cmake/needed", "catlass/include/catlass/gemm.hpp")
    repo.commit()
    add_submodule(repo, "third_party/catlass", library["url"], library["tag"])
    assert run().verdict == ("passed", 0)


@pytest.mark.parametrize(
    ("revision", "is_pinned"),
    [("v1", True), ("master", False), ("develop", False), ("HEAD", False), ("origin/v1", False)],
)
def test_both_back_ends_follow_the_same_pins(revision, is_pinned, upstream, declare, fetch, repo):
    kit = upstream.repository("kit", {"README": ""})
    Checkout(upstream.root / "cann/kit.git").git("branch", "develop")
    declare(kit=recipes.PINNED_CHECKOUT.substitute(kit, tag=revision))
    assert [it.is_pinned for it in git_dependencies(Tree(repo.root), "")] == [is_pinned]
    assert ("kit" in fetch()) == is_pinned


def test_files_are_fetched_once_and_only_from_the_listed_sources(upstream, declare, fetch):
    names = ("cann/a.tar.gz", "cannot/b.tar.gz", "cann/../c.tar.gz", "cann/%2E%2E/d.tar.gz")
    upstream.file(names[0], "content")
    declare(own="".join(f'set(FROM "{upstream.address}/{name}")\n' for name in names))
    fetched = fetch()
    assert {name: file.read_text() for name, file in fetched.items()} == {"pkg/a.tar.gz": "content"}
    assert fetch() == fetched
    assert upstream.asked == ["/cann/a.tar.gz"]


def test_a_submodule_outside_the_listed_sources_is_refused(upstream, declare, fetch):
    kit = upstream.repository("kit", {"README": ""}, [("other", f"{upstream.address}/other.git", "1" * 40)])
    declare(kit=recipes.PINNED_CHECKOUT.substitute(kit))
    with pytest.raises(MachineError, match=r"other\.git is not below an address in download_from"):
        fetch()


def test_a_missing_or_damaged_file_is_the_machines_fault_and_is_not_kept(upstream, declare, fetch):
    declare(makeself=recipes.UNPACKED.substitute(upstream.file("cann/m.tar.gz", "whole"), folder="."))
    (upstream.root / "cann/m.tar.gz").unlink()
    with pytest.raises(MachineError, match=r"cannot download .*m\.tar\.gz.*404.*--third-party"):
        fetch()
    upstream.file("cann/m.tar.gz", "a proxy's login page")
    with pytest.raises(MachineError, match=r"SHA-256 .*makeself\.cmake expects"):
        fetch()
    upstream.file("cann/m.tar.gz", "whole")
    assert fetch()["pkg/m.tar.gz"].read_text() == "whole"
