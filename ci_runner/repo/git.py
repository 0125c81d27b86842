"""The only file that talks to git. Git runs nothing that the repository names."""

import io
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from ci_runner.domain.errors import MachineError
from ci_runner.process import child

_LINK, _SUBMODULE, _PROGRAM = "120000", "160000", "100755"
_EXPORT_BATCH = 2000
_FETCHED_BASE = "refs/npu-kernel-ci/base"
_DEPTH_FACTORS = (1, 30)
_CLONE_SECONDS = 600
_PROTOCOLS = frozenset(("file", "git", "http", "https", "ssh"))
_CREDENTIALS = re.compile(r"(?:(?<=http://)|(?<=https://))[^/@\s]*@")


@dataclass(frozen=True)
class ChangedFile:
    path: str
    """Relative to the folder that git was asked about, which may lie below the top of its work tree."""
    earlier_blob: str | None = None
    """None unless the path was a file or a link at the base commit."""
    is_link: bool = False
    is_submodule: bool = False
    is_tracked: bool = True
    is_ignored: bool = False


@dataclass(frozen=True)
class Index:
    files: tuple[str, ...]
    links: tuple[str, ...]


def merge_base(root: Path, base: str) -> str:
    """The commit at which `HEAD` left `base`."""
    found = _run(root, "merge-base", "--end-of-options", base, "HEAD")
    if found.returncode == 0:
        return found.stdout.decode().strip()
    state = _run(root, "rev-parse", "--is-shallow-repository")
    if state.returncode:
        raise MachineError(f"cannot compare with {base!r}: git cannot read {root}.\n{_error_text(state)}")
    if not is_commit(root, "HEAD"):
        raise MachineError(f"cannot compare with {base!r}: {root} has no commit yet.")
    known = is_commit(root, base)
    cause = f"{base!r} and HEAD have no common ancestor" if known else f"the base {base!r} is not a commit"
    if state.stdout.strip() == b"true":
        raise MachineError(
            f"{cause} in {root}, which is a shallow clone. "
            "Run `git fetch --unshallow`, or give actions/checkout `fetch-depth: 0`."
        )
    if known:
        raise MachineError(f"{cause} in {root}. Name a base from the same history.")
    if is_commit(root, f"origin/{base}"):
        raise MachineError(f"{cause} in {root}. Did you mean origin/{base}?")
    raise MachineError(f"{cause} in {root}. Check its spelling, or fetch it with `git fetch`.")


def head_commit(root: Path) -> str | None:
    """None outside a git repository, and where git is not installed."""
    if not shutil.which("git"):
        return None
    return _run(root, "rev-parse", "--verify", "--quiet", "HEAD").stdout.decode().strip() or None


def head_parents(root: Path) -> list[str]:
    """Read from the commit itself, since a shallow clone hides them from every other command."""
    header = _output(root, "cat-file", "commit", "HEAD").partition(b"\n\n")[0]
    return [line.split()[1].decode() for line in header.splitlines() if line.startswith(b"parent ")]


def branch(root: Path) -> str | None:
    """The full name of the branch that is checked out, or the commit if none is. None as for `head_commit`."""
    commit = head_commit(root)
    return commit and (os.fsdecode(_run(root, "symbolic-ref", "--quiet", "HEAD").stdout).strip() or commit)


def config_variables(config: Sequence[tuple[str, str]]) -> dict[str, str]:
    """The environment that gives git these settings."""
    env = {"GIT_CONFIG_COUNT": str(len(config))}
    for position, (key, value) in enumerate(config):
        env |= {f"GIT_CONFIG_KEY_{position}": key, f"GIT_CONFIG_VALUE_{position}": value}
    return env


def fetch_base(root: Path, base: str, config: Sequence[tuple[str, str]]) -> str:
    """Fetches a commit or branch of `origin`, with as much history as it takes to give its merge base with `HEAD`."""
    # Unlike a command line, the environment is hidden from the machine's other users.
    env = {"GIT_TERMINAL_PROMPT": "0", **config_variables(config)}

    def fetch(depth: Sequence[str], *more: str) -> subprocess.CompletedProcess[bytes]:
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", *depth)
        return _run(root, "fetch", *options, "--end-of-options", "origin", f"+{base}:{_FETCHED_BASE}", *more, env=env)

    def is_shallow() -> bool:
        return _output(root, "rev-parse", "--is-shallow-repository").strip() == b"true"

    for factor in _DEPTH_FACTORS if is_shallow() else ():
        # A smaller depth than the clone's would cut its history short.
        depth = (int(_output(root, "rev-list", "--count", "HEAD")) + 1) * factor
        if fetch([f"--depth={depth}"], head_commit(root) or "HEAD").returncode == 0:
            with suppress(MachineError):
                return merge_base(root, _FETCHED_BASE)
    if (done := fetch(["--unshallow"] if is_shallow() else [])).returncode:
        raise MachineError(f"cannot fetch the base {base!r} into {root}: {_error_text(done)}")
    return merge_base(root, _FETCHED_BASE)


def clone_revision(url: str, revision: str, folder: Path) -> None:
    """Checks out one commit or tag of another repository, without its history and its submodules."""
    folder.mkdir(exist_ok=True)
    _output(folder, "init", "--quiet")
    _output(folder, "config", "remote.origin.url", _CREDENTIALS.sub("", url))
    # A server hands out a commit only by its full name.
    abbreviated = re.fullmatch(r"[0-9a-f]{7,39}", revision)
    wanted = ("--", url, "+refs/*:refs/all/*") if abbreviated else ("--depth=1", "--", url, revision)
    allowed = _PROTOCOLS.intersection(os.environ.get("GIT_ALLOW_PROTOCOL", ":".join(_PROTOCOLS)).split(":"))
    env = {**os.environ, "GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": ":".join(sorted(allowed))}
    fetch = ("git", "fetch", "--quiet", "--no-recurse-submodules", *wanted)
    if not (done := child.run(fetch, cwd=folder, env=env, timeout=_CLONE_SECONDS)).ok:
        cause = f"it took over {_CLONE_SECONDS} s" if done.timed_out else _CREDENTIALS.sub("", done.output.strip())
        raise MachineError(f"git cannot fetch {revision}: {cause}")
    _output(folder, "checkout", "--quiet", "--detach", revision if abbreviated else "FETCH_HEAD")
    if not is_commit(folder, revision):  # A build may check it out again by that name.
        _output(folder, "update-ref", f"refs/tags/{revision.removeprefix('refs/tags/')}", "HEAD")


def origin(root: Path) -> str:
    """Where a checkout was cloned from. A checkout that was not cloned is its own origin."""
    return os.fsdecode(_run(root, "config", "--get", "remote.origin.url").stdout).strip() or str(root)


def object_at(root: Path, commit: str, path: str) -> str:
    """What a commit, or without one the index, holds at a path. Empty if nothing."""
    return _run(root, "rev-parse", "--verify", "--quiet", f"{commit}:./{path}").stdout.decode().strip()


def parse_config(root: Path, text: bytes) -> dict[str, str]:
    """The values in a file of git's own syntax, as far as it can be read."""
    records = _records(_run(root, "config", "--file", "-", "--null", "--list", feed=text).stdout)
    return {key: value for key, _, value in (record.partition("\n") for record in records)}


def changed_files(root: Path, commit: str) -> list[ChangedFile]:
    """How the work tree differs from a commit, untracked files included. A rename is a deletion and an addition."""
    options = ("--raw", "-z", "--no-renames", "--no-abbrev", "--relative", "--no-ext-diff", "--ignore-submodules=none")
    with ThreadPoolExecutor(1) as pool:
        listing = pool.submit(_output, root, "ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard")
        fields = _records(_output(root, "diff", *options, commit, "--"))
    tags = {record[2:].rstrip("/"): record[0] for record in _records(listing.result())}
    # A sparse checkout marks the files that it leaves out, and those are not deleted.
    if marked := [path for path, tag in tags.items() if tag == "h" or (tag in "Ss" and os.path.lexists(root / path))]:
        with _index_without_marks(root, marked) as env:
            fields = _records(_output(root, "diff", *options, commit, "--", env=env))
    found = {path: ChangedFile(path, is_tracked=False) for path, tag in tags.items() if tag == "?"}
    for description, path in zip(fields[::2], fields[1::2], strict=True):
        earlier_mode, mode, blob, *_ = description[1:].split()
        was_file = int(earlier_mode) and earlier_mode != _SUBMODULE
        modes = (earlier_mode, mode)
        found[path] = ChangedFile(path, blob if was_file else None, _LINK in modes, _SUBMODULE in modes)
    if not found and _run(root, "check-ignore", "-q", ".").returncode == 0 and not index(root).files:
        raise MachineError(f"git ignores {root}, so it cannot tell what changed there. Commit the operators first.")
    return [found[path] for path in sorted(found)]


@contextmanager
def _index_without_marks(root: Path, paths: Sequence[str]) -> Iterator[dict[str, str]]:
    """git does not look at a file that is marked assume-unchanged or skip-worktree. The user's index stays as it is."""
    with tempfile.TemporaryDirectory() as scratch:
        own = root / os.fsdecode(_output(root, "rev-parse", "--git-path", "index")).removesuffix("\n")
        env = {"GIT_INDEX_FILE": str(shutil.copy2(own, Path(scratch, "index")))}
        feed = b"".join(os.fsencode(path) + b"\0" for path in paths)
        for option in ("--no-assume-unchanged", "--no-skip-worktree"):
            _output(root, "update-index", "--no-split-index", option, "-z", "--stdin", feed=feed, env=env)
        yield env


def ignored_paths(root: Path) -> list[str]:
    """The untracked files that git ignores. A folder that it ignores stands for all that it holds."""
    records = _records(_output(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"))
    return [path.rstrip("/") for path in records]


def index(root: Path) -> Index:
    entries = [record.partition("\t") for record in _records(_output(root, "ls-files", "-z", "--stage"))]
    return Index(
        files=tuple(path for about, _, path in entries if about.startswith("100")),
        links=tuple(path for about, _, path in entries if about.startswith(_LINK)),
    )


def read_blobs(root: Path, blobs: Iterable[str]) -> Iterator[bytes]:
    names = list(blobs)
    stream = io.BytesIO(_output(root, "cat-file", "--batch", feed="".join(f"{name}\n" for name in names).encode()))
    for name in names:
        size = stream.readline().split()[-1]
        if not size.isdigit():
            raise MachineError(f"the object {name} of the base commit is missing from {root}. Fetch the base again.")
        yield stream.read(int(size) + 1)[:-1]


def export_tree(root: Path, commit: str, destination: Path, wanted: Callable[[str], bool] = bool) -> None:
    """Writes `root` as it was at a commit, with no filter, hook or export attribute applied.

    A submodule is written too, as far as its checkout has the commit. A link that would lead out is left out.
    """
    destination.mkdir(parents=True, exist_ok=True)
    entries = []
    for record in _records(_output(root, "ls-tree", "-r", "-z", commit)):
        about, _, path = record.partition("\t")
        mode, _, blob = about.split()
        if {"..", ".git", ""}.isdisjoint(path.split("/")) and wanted(path):
            entries.append((mode, blob, destination / path))
    for folder in {target if mode == _SUBMODULE else target.parent for mode, _, target in entries}:
        folder.mkdir(parents=True, exist_ok=True)
    for mode, pinned, target in entries:
        if mode == _SUBMODULE and _has_commit(root, checkout := root / target.relative_to(destination), pinned):
            export_tree(checkout, pinned, target)
    # Links come last, so that nothing is written through one.
    entries = sorted((entry for entry in entries if entry[0] != _SUBMODULE), key=lambda entry: entry[0] == _LINK)
    for start in range(0, len(entries), _EXPORT_BATCH):
        batch = entries[start : start + _EXPORT_BATCH]
        for (mode, _, target), data in zip(batch, read_blobs(root, (blob for _, blob, _ in batch)), strict=True):
            if mode == _LINK:
                target.symlink_to(os.fsdecode(data))
            else:
                target.write_bytes(data)
            if mode == _PROGRAM:
                target.chmod(0o755)
    inside = destination.resolve()
    links = [target for mode, _, target in entries if mode == _LINK]
    for link in [link for link in links if not Path(os.path.realpath(link)).is_relative_to(inside)]:
        link.unlink()


def _has_commit(root: Path, checkout: Path, commit: str) -> bool:
    # No commit can hold a `.git`, so this is a checkout that the user made, and not a repository that a change plants.
    is_checkout = (checkout / ".git").exists() and checkout.resolve().is_relative_to(root.resolve())
    return is_checkout and is_commit(checkout, commit)


def is_commit(root: Path, name: str) -> bool:
    return _run(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}").returncode == 0


def _records(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]


def _error_text(done: subprocess.CompletedProcess[bytes]) -> str:
    return done.stderr.decode(errors="replace").strip()


def _output(root: Path, *arguments: str, feed: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
    done = _run(root, *arguments, feed=feed, env=env)
    if done.returncode:
        raise MachineError(f"`git {arguments[0]}` failed in {root}: {_error_text(done)}")
    return done.stdout


def _run(
    root: Path, *arguments: str, feed: bytes = b"", env: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[bytes]:
    command = ["git", "-C", str(root), "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    try:
        return subprocess.run(command, input=feed, env={**os.environ, **(env or {})}, capture_output=True, check=False)
    except FileNotFoundError as error:
        raise MachineError("comparing with a base needs git, which is not on the PATH. Install it.") from error
