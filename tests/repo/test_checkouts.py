"""Checkouts as they really come: shallow, nested, linked, and in other encodings."""

import pytest

from ci_runner.repo.git import export_tree, head_commit

KERNEL = "math/a/op_kernel/a.cpp"


@pytest.fixture
def repo(ops):
    ops.add("math/a")
    ops.add("math/b")
    ops.commit()
    return ops


def test_only_what_changed_since_the_merge_base_counts(repo):
    repo.git("checkout", "-q", "-b", "work")
    repo.edit(KERNEL)
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.edit("math/b/op_kernel/b.cpp")
    repo.commit()
    repo.git("checkout", "-q", "work")
    repo.add("math/untracked")
    assert set(repo.selected(base="main")) == {"math/a", "math/untracked"}


def test_ignored_files_build_trees_and_other_checkouts_are_no_change(repo):
    repo.write(".git/info/exclude", "*.o\n")
    repo.write("math/a/op_kernel/a.o", "")
    repo.write("out/CMakeCache.txt", "")
    repo.add("out/math/a")
    repo.add("library/x")
    repo.git("init", "-q", "library")
    assert repo.selection()["changed"] == []


@pytest.mark.parametrize("base", ["no-such-branch", "--output=x", ""])
def test_a_missing_base_is_named(repo, base):
    done = repo.run("select", f"--base={base}")
    assert done.exit_code == 3
    assert f"the base {base!r} is not a commit" in done.stderr


def test_a_folder_outside_git_is_named(ops, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(ops.root.parent))
    ops.add("math/a")
    done = ops.run("select", "--base", "main")
    assert done.exit_code == 3
    assert "git cannot read" in done.stderr
    assert head_commit(ops.root) is None


def test_a_shallow_clone_works_as_far_as_it_reaches_and_says_so_beyond(repo, cli, tmp_path):
    repo.git("checkout", "-q", "-b", "work")
    repo.commit()
    repo.edit(KERNEL)
    repo.commit()
    repo.git("clone", "-q", "--depth=1", "--no-single-branch", f"file://{repo.root}", tmp_path / "shallow")
    assert cli("select", "--repo", tmp_path / "shallow", "--base", "HEAD").exit_code == 0
    for base in ("origin/main", "HEAD~1"):
        done = cli("select", "--repo", tmp_path / "shallow", "--base", base)
        assert done.exit_code == 3
        assert "shallow clone" in done.stderr
        assert "fetch-depth: 0" in done.stderr


def test_a_repo_may_be_a_subfolder_of_its_git_repository(ops, cli, tmp_path):
    ops.add("sub/math/a", kernel='#include "../inc/io.h"')
    ops.add("sub/math/b")
    ops.write("sub/common/inc/op_kernel/io.h", "int io;")
    base = ops.commit()
    ops.edit("build.sh")
    (ops.root / "sub/common/inc/op_kernel/io.h").unlink()
    found = cli("select", "--repo", ops.root / "sub", "--base", "HEAD", "--json").json
    assert found["changed"] == ["common/inc/op_kernel/io.h"]
    assert [entry["path"] for entry in found["operators"]] == ["math/a"]
    export_tree(ops.root / "sub", base, tmp_path / "base")
    assert (tmp_path / "base/common/inc/op_kernel/io.h").read_text() == "int io;"


def test_a_subfolder_that_git_ignores_is_refused(repo, cli):
    repo.write(".git/info/exclude", "copy\n")
    repo.add("copy/math/a")
    done = cli("select", "--repo", repo.root / "copy", "--base", "HEAD")
    assert done.exit_code == 3
    assert "git ignores" in done.stderr


def test_gbk_comments_crlf_and_paths_that_are_not_ascii_work(repo):
    def save(path, text):
        (repo.root / path).write_bytes(text.replace("\n", "\r\n").encode("gbk"))

    repo.add("数学/加 法", kernel='#include "../inc/头.h"')
    repo.write("common/inc/op_kernel/头.h", "")
    save("数学/加 法/op_host/加 法_def.cpp", repo.definition("A", '// 注册\nAICore().AddConfig("ascend950");'))
    save("common/inc/op_kernel/头.h", '// 注释\nauto text = "甲";\n')
    repo.commit()
    save("common/inc/op_kernel/头.h", '// 另一条注释\nauto text = "甲";\n')
    assert repo.selected() == {}
    save("common/inc/op_kernel/头.h", '// 注释\nauto text = "乙";\n')
    assert set(repo.selected("--soc", "ascend950")) == {"数学/加 法"}


@pytest.mark.parametrize(
    ("link", "target"),
    [
        ("math/b/op_kernel/shared.h", "../../a/op_kernel/lib/shared.h"),
        ("math/b/op_kernel/lib", "../../a/op_kernel/lib"),
    ],
)
def test_a_link_inside_the_repository_carries_a_change(repo, link, target):
    repo.write("math/a/op_kernel/lib/shared.h", '#include "common/inc/deep.h"')
    repo.write("common/inc/deep.h", "")
    (repo.root / link).symlink_to(target)
    (repo.root / "math/a/loop").symlink_to("..")
    repo.commit()
    for path in ("math/a/op_kernel/lib/shared.h", "common/inc/deep.h"):
        repo.edit(path)
        assert set(repo.selected()) == {"math/a", "math/b"}
        repo.commit()


def test_a_link_that_leaves_the_repository_is_reported_and_not_followed(repo, tmp_path):
    (tmp_path / "outside.cpp").write_text(repo.definition("C", 'AICore().AddConfig("ascend950");'))
    repo.write("math/c/op_host/c_tiling.cpp", "")
    (repo.root / "math/c/op_host/c_def.cpp").symlink_to(tmp_path / "outside.cpp")
    assert repo.listed()["math/c"] == []
    assert "math/c/op_host/c_def.cpp leads out of the repository" in repo.selection()["notes"][0]
    assert repo.linted("--base", "HEAD") == [("link-not-followed", "math/c/op_host/c_def.cpp", 1)]
    repo.commit()
    repo.edit("math/c/op_host/c_tiling.cpp")
    assert repo.linted("--base", "HEAD") == []


def test_a_submodule_selects_its_includers_or_without_a_checkout_everything(repo):
    repo.write("third_party/lib/include/lib/gemm.hpp", "")
    repo.write(".gitmodules", '[submodule "lib"]\n\tpath = third_party/lib\n\turl = ./lib\n')
    repo.append(KERNEL, '#include "lib/gemm.hpp"')
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "A library"]):
        repo.git("-C", "third_party/lib", *arguments)
    repo.commit()
    repo.edit("third_party/lib/include/lib/gemm.hpp")
    assert set(repo.selected()) == {"math/a"}
    repo.git("-C", "third_party/lib", "commit", "-qam", "A change")
    repo.commit()
    (repo.root / "third_party/lib").rename(repo.root.parent / "away")
    (repo.root / "third_party/lib").mkdir()
    assert set(repo.selected(base="HEAD~1")) == {"math/a", "math/b"}


def test_an_export_holds_each_submodule_as_the_commit_pins_it(repo, tmp_path):
    header = "third_party/lib/gemm.hpp"
    repo.write(header, "pinned")
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "A library"]):
        repo.git("-C", "third_party/lib", *arguments)
    base = repo.commit()
    repo.write(header, "later")
    repo.git("-C", "third_party/lib", "commit", "-qam", "A change")
    export_tree(repo.root, base, tmp_path / "base")
    assert {file.name: file.read_text() for file in (tmp_path / "base/third_party/lib").iterdir()} == {
        "gemm.hpp": "pinned"
    }
    (repo.root / "third_party/lib").rename(tmp_path / "away")
    export_tree(repo.root, base, tmp_path / "without")
    assert not list((tmp_path / "without/third_party/lib").iterdir())


def test_an_export_is_the_commit_itself_without_links_that_leave_it(repo, tmp_path):
    repo.write(".gitattributes", "*.cpp export-ignore\n")
    (repo.root / "inside").symlink_to(KERNEL)
    (repo.root / "outside").symlink_to(tmp_path)
    before = (repo.root / KERNEL).read_text()
    base = repo.commit()
    repo.edit(KERNEL)
    export_tree(repo.root, base, tmp_path / "base")
    assert (tmp_path / "base/inside").read_text() == before
    assert sorted(path.name for path in (tmp_path / "base").iterdir()) == [".gitattributes", "inside", "math"]
