"""The only file that talks to Docker."""

import io
import json
import os
import queue
import struct
import tarfile
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import docker
from docker.credentials import StoreError
from docker.errors import APIError, BuildError, DockerException, ImageNotFound, NotFound, StreamParseError
from docker.types import LogConfig, Mount
from docker.utils.socket import STDOUT
from urllib3.exceptions import HTTPError

from ci_runner.cache.store import digest
from ci_runner.container.nesting import daemon_path, own_container, sample_file
from ci_runner.container.sandbox import Sandbox
from ci_runner.domain.errors import MachineError
from ci_runner.process.child import Capture

_PIP = "/opt/npu-kernel-ci/bin/pip"
_POLL_SECONDS = 0.1
_MOST_PROCESSES = 8192
_LONGEST_LINE_BYTES = 256 << 20
_BUILD_LOG_SHOWN = 20
_REQUEST_SECONDS = 600
"""A daemon without overlay mounts copies the whole image for a new container, and the SDK would wait for a minute."""
_LOCAL_DAEMON = "http+docker://localhost"
_FRAME_HEADER = struct.Struct(">BxxxL")
_PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
"""Docker takes these as arguments of any build, and keeps them out of the image."""
_SHARE_FOLDERS = (
    "The daemon must see this machine's folders. In a container, keep the repository, the cache and TMPDIR on "
    "volumes that the daemon has too, or run natively with container `none`."
)


@contextmanager
def _doing(what: str, advice: str) -> Iterator[None]:
    try:
        yield
    except BuildError as error:
        log = "".join([entry.get("stream", "") for entry in error.build_log][-_BUILD_LOG_SHOWN:])
        raise MachineError(f"cannot {what}:\n{log}{error}\n{advice}") from error
    # The SDK lets through the errors of a credential helper, and of a stream that breaks off.
    except (DockerException, OSError, StoreError, StreamParseError, HTTPError) as error:
        cause = error.explanation if isinstance(error, APIError) else error
        raise MachineError(f"cannot {what}: {cause}. {advice}") from error


class Engine:
    def __init__(self) -> None:
        with _doing("reach a Docker daemon", "Start one, set DOCKER_HOST, or run natively with container `none`."):
            self._client = docker.from_env(timeout=_REQUEST_SECONDS)
            rootless = "name=rootless" in (self._client.info().get("SecurityOptions") or ())
            own = own_container()
            self._own_mounts: list[dict[str, Any]] = []
            with suppress(NotFound):  # A daemon beside us in a pod does not know our container.
                self._own_mounts = self._client.api.inspect_container(own)["Mounts"] if own else []
        self._shares_our_files = own is None and self._client.api.base_url == _LOCAL_DAEMON
        # Under a rootless daemon, the container's root is the caller.
        self._user = "0:0" if rootless else f"{os.getuid()}:{os.getgid()}"

    def has(self, image: str) -> bool:
        with _doing(f"look for the image {image}", "Check its name."), suppress(ImageNotFound):
            self._client.images.get(image)
            return True
        return False

    def obtain(self, image: str, announce: Callable[[str], None]) -> None:
        if not self.has(image):
            announce(f"Pulling {image}")
            with _doing(f"pull the image {image}", "Check its name, or `docker login` to its registry."):
                # The daemon reports a failed download in the stream, which `images.pull` throws away.
                for entry in self._client.api.pull(image, stream=True, decode=True):
                    if "errorDetail" in entry:
                        raise DockerException(entry["errorDetail"].get("message"))

    def build(self, context: Path, image: str, arguments: Mapping[str, str]) -> None:
        self._build(image, arguments, path=str(context))

    def extended(self, image: str, packages: Sequence[str], announce: Callable[[str], None]) -> str:
        """The image with a layer that holds these pip requirements, built on first use."""
        if not packages:
            return image
        with _doing(f"look for the image {image}", "Check its name."):
            base = self._client.images.get(image).id
        extended = f"npu-kernel-ci-packages:{digest(base, *packages)}"
        if not self.has(extended):
            announce(f"Adding to the image, once: {', '.join(packages)}")
            install = json.dumps([_PIP, "install", "--quiet", "--", *packages])
            dockerfile = f"FROM {base}\nARG PIP_INDEX_URL\nRUN {install}\n"
            self._build(extended, _inherited("PIP_INDEX_URL"), fileobj=io.BytesIO(dockerfile.encode()))
        return extended

    def _build(self, image: str, arguments: Mapping[str, str], **source: Any) -> None:
        given = {**_inherited(*_PROXY_VARIABLES), **arguments}
        with _doing(f"build the image {image}", "Check that this machine reaches its package indexes."):
            # On the host's network a build reaches the same mirrors and proxies as the host.
            self._client.images.build(tag=image, buildargs=given, forcerm=True, rm=True, network_mode="host", **source)

    def converse(
        self, image: str, arguments: Sequence[str], sandbox: Sandbox, request: bytes, stop: Callable[[], bool]
    ) -> Generator[bytes, None, None]:
        """Sends the container a line, and gives the lines of its answer, which an empty one ends.

        Its input stays open meanwhile, so it learns of this process's death even by SIGKILL.
        """
        if not self._shares_our_files:
            self._require_same_trees(image, sandbox.trees)
        advice = f"It must be a runner image. {_SHARE_FOLDERS}"
        with _doing(f"run the image {image}", advice), self._container(image, arguments, sandbox) as container:
            stream = container.attach_socket(params={"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
            connection = getattr(stream, "_sock", stream)  # The SDK wraps a plain socket for reading only.
            with stream, connection:
                connection.settimeout(None)
                container.start()
                with suppress(OSError):  # A container that has already ended says why in its output.
                    connection.sendall(request + b"\n")
                yield from _answer(connection, stop, image)

    def _require_same_trees(self, image: str, trees: Sequence[Path]) -> None:
        """The daemon may have another folder at a tree's path, such as an old checkout, whose cases would pass."""
        for tree, file in ((tree, file) for tree in trees if (file := sample_file(tree))):
            with _doing(f"show {tree} to the Docker daemon", _SHARE_FOLDERS):
                probe = self._client.containers.create(image, mounts=[self._bind(tree, tree)], network_mode="none")
                try:
                    archive = io.BytesIO(b"".join(probe.get_archive(str(file))[0]))
                finally:
                    probe.remove(force=True)
                with tarfile.open(fileobj=archive) as theirs:
                    seen, ours = theirs.getmembers()[0], file.stat()
                if seen.size != ours.st_size or abs(seen.mtime - ours.st_mtime) >= 1:
                    raise DockerException(f"it has another {file}")

    @contextmanager
    def _container(self, image: str, arguments: Sequence[str], sandbox: Sandbox) -> Iterator[Any]:
        container = self._client.containers.create(
            image,
            list(arguments),
            user=self._user,
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            network_mode="none",
            read_only=True,
            pids_limit=_MOST_PROCESSES,
            tmpfs={"/tmp": "exec,mode=1777"},
            mounts=self._mounts(sandbox),
            devices=[f"{outside.resolve()}:{inside}:rw" for inside, outside in sandbox.nodes.items()],
            group_add=sorted({str(group) for node in sandbox.nodes.values() if (group := node.stat().st_gid)}),
            working_dir="/tmp",
            # The proxy settings in the caller's Docker configuration may hold a password.
            use_config_proxy=False,
            log_config=LogConfig(type="none"),
            labels=["npu-kernel-ci"],
            init=True,
            stdin_open=True,
            auto_remove=True,
        )
        try:
            yield container
        finally:
            # Either call fails once the daemon has removed the container by itself.
            with suppress(APIError):
                container.remove(force=True)
            with suppress(APIError):
                container.wait(condition="removed")

    def _mounts(self, sandbox: Sandbox) -> list[Mount]:
        return [
            *(self._bind(folder, folder) for folder in sandbox.readable),
            *(self._bind(inside, outside) for inside, outside in sandbox.mounts.items()),
            *(self._bind(folder, folder, read_only=False) for folder in sandbox.writable),
            *(
                Mount(str(entry), None, "tmpfs", read_only=True)
                if entry.is_dir()
                else Mount(str(entry), os.devnull, "bind", read_only=True)
                for entry in sandbox.hidden
            ),
        ]

    def _bind(self, inside: Path, outside: Path, *, read_only: bool = True) -> Mount:
        return Mount(str(inside), str(daemon_path(outside, self._own_mounts)), "bind", read_only=read_only)


def _inherited(*names: str) -> dict[str, str]:
    return {name: os.environ[name] for name in names if os.environ.get(name)}


def _answer(connection: Any, stop: Callable[[], bool], image: str) -> Iterator[bytes]:
    frames: queue.SimpleQueue[tuple[int, bytes] | None] = queue.SimpleQueue()

    def listen() -> None:
        # The SDK's reader polls the socket, and so waits for ever for what TLS has already decrypted.
        with suppress(OSError, ValueError, struct.error), connection.makefile("rb") as stream:
            while True:
                channel, size = _FRAME_HEADER.unpack(stream.read(_FRAME_HEADER.size))
                frames.put((channel, stream.read(size)))
        frames.put(None)

    threading.Thread(target=listen, daemon=True).start()
    pending, rejections = bytearray(), Capture()
    while not stop():
        try:
            frame = frames.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            continue
        if frame is None or len(pending) > _LONGEST_LINE_BYTES:
            raise MachineError(
                f"the container of {image} ended before its work was done. Is it a runner image, and has the "
                f"machine enough memory?\n{rejections.text()}"
            )
        channel, data = frame
        if channel != STDOUT:
            rejections.add(data)
            continue
        pending += data
        if b"\n" in data:
            *lines, pending = pending.split(b"\n")
            for line in lines:
                if not line:
                    return
                yield bytes(line)
