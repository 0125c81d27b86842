"""The source libraries that a repository declares are cloned when an include needs them. All are local repositories."""

import shutil
from pathlib import Path

import pytest

import ci_runner
from ci_runner.pipeline.plan.libraries import LibraryDownloader
from ci_runner.repo.repository import Repository
from ci_runner.repo.vendor_build.libraries import Dependency
from ci_runner.settings import Settings
from tests.conftest import Checkout

PIN = """
set(KIT_TAG {revision})  # GIT_REPOSITORY in a comment
if(USES_SSH)
  set(KIT_URL "nowhere")
else()
  set(KIT_URL "{address}")
endif()
FetchContent_Declare(kit GIT_REPOSITORY ${{KIT_URL}} GIT_TAG ${{KIT_TAG}} GIT_PROGRESS TRUE)
"""
RUN = ("--op", "scaled_add", "--soc", "ascend910b")


@pytest.fixture
def kit(tmp_path, scaled_add):
    """A library whose tag `v1` has what its later commit has lost."""
    scaled_add.rows("only")
    library = Checkout(tmp_path / "kit.git")
    library.write("include/kit/limits.h", "int Limit();\n")
    library.write("src/limits.cpp", '#include "kit/limits.h"\nint Limit() { return 7; }\n')
    library.commit()
    library.git("tag", "v1")
    library.write("include/kit/limits.h", "#error a later commit\n")
    library.commit()
    return library


@pytest.fixture
def supplied(examples, tmp_path):
    """What the example gets, without building it."""

    def downloader(**settings):
        repository = Repository(examples.root)
        operator, soc = repository.find("scaled_add"), repository.socs.require("ascend910b")
        chosen = Settings(cache_dir=tmp_path / "cache", **settings)
        return LibraryDownloader(repository, chosen).libraries(repository, operator, soc, print)

    return downloader


def pin(examples, address, revision="v1", name="kit"):
    examples.write(f"cmake/third_party/{name}.cmake", PIN.format(address=address, revision=revision))


def use(examples, scaled_add, header="kit/limits.h"):
    examples.append(scaled_add.tiling, f'#include "{header}"\nstatic int limit = Limit() == 7 ? 0 : throw 1;\n')


def add_submodule(checkout, folder, address, commit):
    """As a clone without `--recurse-submodules` has it."""
    checkout.write(".gitmodules", f'[submodule "a.b"]\n\tpath = {folder}\n\turl = {address}\n')
    checkout.commit()
    (checkout.root / folder).mkdir(parents=True)
    checkout.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{folder}")
    return checkout.commit()


def test_a_pinned_dependency_is_cloned_once_and_only_when_an_include_needs_it(run, examples, scaled_add, kit, tmp_path):
    pin(examples, kit)
    pin(examples, tmp_path / "private.git", name="another")
    unneeded = run(*RUN)
    assert unneeded.verdict == ("passed", 0)
    assert "downloading" not in unneeded.printed
    use(examples, scaled_add)
    needed = run(*RUN)
    assert needed.verdict == ("passed", 0)
    assert f"downloading the library {kit} at v1" in needed.printed
    shutil.rmtree(kit.root)
    assert run(*RUN).verdict == ("passed", 0)
    ci_runner.load("scaled_add", repo=examples.root, soc="ascend910b").check()


def test_a_failed_download_stops_only_a_run_that_lacks_a_header(run, examples, scaled_add, kit):
    pin(examples, kit, "v2")
    examples.append(scaled_add.tiling, '#ifdef FOR_UNIT_TESTS\n#include "kit/stubs.h"\n#endif\n')
    unharmed = run(*RUN)
    assert unharmed.verdict == ("passed", 0)
    assert "cannot be downloaded" in unharmed.notices("note")[0]
    use(examples, scaled_add)
    stopped = run(*RUN)
    assert stopped.exit_code == 3
    assert all(part in stopped.printed for part in ("kit/limits.h", "v2", "--library"))


def test_a_header_that_no_library_has_is_a_compile_error(run, examples, scaled_add, kit):
    pin(examples, kit)
    use(examples, scaled_add, "kit/limts.h")
    assert run(*RUN).verdict == ("failed", 1)


def test_a_change_cannot_choose_what_is_downloaded(run, examples, scaled_add, kit, tmp_path):
    pin(examples, kit)
    examples.commit()
    pin(examples, tmp_path / "elsewhere.git", "v2")
    use(examples, scaled_add)
    done = run("--base", "main", "--soc", "ascend910b")
    assert (done.statuses, done.verdict) == ({"only": "passed"}, ("partial", 0))
    assert "elsewhere" not in done.printed
    assert any("moves the library kit from v1" in notice for notice in done.notices("not-exercised"))


def test_a_library_that_only_the_change_declares_leaves_its_user_untested(run, examples, scaled_add, kit):
    examples.commit()
    pin(examples, kit)
    use(examples, scaled_add)
    done = run("--base", "main", "--soc", "ascend910b")
    assert done.verdict == ("untested", 4)
    assert "--library" in done.cases["only"]["reason"]


@pytest.mark.parametrize("header", ["kit/limits.h", "../../../third_party/tools/include/kit/limits.h"])
def test_a_submodule_that_is_not_checked_out_is_cloned_at_its_commit(run, examples, scaled_add, kit, header):
    add_submodule(examples, "third_party/tools", "../kit.git", kit.git("rev-parse", "v1"))
    use(examples, scaled_add, header)
    assert run("--base", "main", "--soc", "ascend910b").verdict == ("passed", 0)
    assert not any((examples.root / "third_party/tools").iterdir())


def test_a_librarys_own_submodules_follow(supplied, examples, scaled_add, kit, tmp_path):
    outer = Checkout(tmp_path / "outer.git")
    outer.write("include/outer/all.h", '#include "kit/limits.h"\n')
    pin(examples, outer, add_submodule(outer, "inner", "../kit.git", kit.git("rev-parse", "v1"))[:9])
    use(examples, scaled_add, "outer/all.h")
    assert [folder.name for folder in supplied().folders] == ["outer", "inner"]


def test_naming_fewer_libraries_than_are_declared_excuses_a_missing_header(supplied, examples, kit, tmp_path):
    pin(examples, kit)
    assert not supplied(library=(tmp_path,)).incomplete
    pin(examples, tmp_path / "other.git", name="other")
    assert supplied(library=(tmp_path,)).incomplete


def test_naming_a_library_switches_cloning_off(supplied, examples, scaled_add, kit, tmp_path):
    pin(examples, kit)
    use(examples, scaled_add)
    assert supplied(library=(tmp_path,)).folders == ()
    assert not (tmp_path / "cache").exists()


def test_for_a_container_without_a_base_the_machines_own_repositories_are_out_of_reach(
    supplied, examples, scaled_add, kit
):
    pin(examples, kit)
    use(examples, scaled_add)
    refused = supplied(container="image")
    assert (refused.folders, refused.incomplete) == ((), True)
    assert supplied(container="image", download_from=(str(kit.root.parent),)).folders


@pytest.mark.parametrize("address", ["ext::touch% planted", "--upload-pack=touch planted"])
def test_an_address_runs_no_command(supplied, examples, scaled_add, tmp_path, address):
    pin(examples, address.replace("planted", str(tmp_path / "planted")))
    use(examples, scaled_add)
    assert "cannot be downloaded" in supplied().failure
    assert not (tmp_path / "planted").exists()


@pytest.mark.parametrize(
    ("origin", "location"),
    [
        ("https://host.invalid/team/ops.git/", "https://host.invalid/team/kit.git"),
        ("git@host.invalid:team/ops.git", "git@host.invalid:team/kit.git"),
        ("git@host.invalid:ops.git", "git@host.invalid:kit.git"),
    ],
)
def test_a_relative_address_starts_from_the_origin(monkeypatch, origin, location):
    monkeypatch.setattr("ci_runner.repo.git.origin", lambda root: origin)
    assert Dependency("../kit.git", "v1").location(Path()) == location
