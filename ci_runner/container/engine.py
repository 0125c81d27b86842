"""The only file that talks to Docker."""

import io
import json
import os
import queue
import threading
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError, BuildError, DockerException, ImageNotFound
from docker.types import LogConfig, Mount
from docker.utils.socket import STDOUT, SocketError, frames_iter

from ci_runner.cache.store import digest
from ci_runner.container.sandbox import Sandbox
from ci_runner.domain.errors import MachineError
from ci_runner.process.child import Capture

_PIP = "/opt/npu-kernel-ci/bin/pip"
_POLL_SECONDS = 0.1
_MOST_PROCESSES = 8192
_LONGEST_LINE_BYTES = 256 << 20
_BUILD_LOG_SHOWN = 20


@contextmanager
def _doing(what: str, advice: str) -> Iterator[None]:
    try:
        yield
    except BuildError as error:
        log = "".join([entry.get("stream", "") for entry in error.build_log][-_BUILD_LOG_SHOWN:])
        raise MachineError(f"cannot {what}:\n{log}{error}\n{advice}") from error
    except (DockerException, OSError) as error:
        cause = error.explanation if isinstance(error, APIError) else error
        raise MachineError(f"cannot {what}: {cause}. {advice}") from error


class Engine:
    def __init__(self) -> None:
        with _doing("reach a Docker daemon", "Start one, set DOCKER_HOST, or run natively with container `none`."):
            self._client = docker.from_env()
            rootless = "name=rootless" in (self._client.info().get("SecurityOptions") or ())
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
                self._client.images.pull(image)

    def build(self, context: Path, image: str, arguments: Mapping[str, str]) -> None:
        self._build(image, path=str(context), buildargs=dict(arguments))

    def extended(self, image: str, packages: Sequence[str], announce: Callable[[str], None]) -> str:
        """The image with a layer that holds these pip requirements, built on first use."""
        if not packages:
            return image
        with _doing(f"look for the image {image}", "Check its name."):
            base = self._client.images.get(image).id
        extended = f"npu-kernel-ci-packages:{digest(base, *packages)}"
        if not self.has(extended):
            announce(f"Adding to the image, once: {', '.join(packages)}")
            dockerfile = f"FROM {base}\nRUN {json.dumps([_PIP, 'install', '--quiet', '--', *packages])}\n"
            self._build(extended, fileobj=io.BytesIO(dockerfile.encode()))
        return extended

    def _build(self, image: str, **source: Any) -> None:
        with _doing(f"build the image {image}", "Check that this machine reaches its package indexes."):
            # On the host's network a build reaches the same mirrors and proxies as the host.
            self._client.images.build(tag=image, forcerm=True, rm=True, network_mode="host", **source)

    def converse(
        self, image: str, arguments: Sequence[str], sandbox: Sandbox, request: bytes, stop: Callable[[], bool]
    ) -> Generator[bytes, None, None]:
        """Sends the container a line, and gives the lines of its answer, which an empty one ends.

        Its input stays open meanwhile, so it learns of this process's death even by SIGKILL.
        """
        advice = "It must be a runner image, and the daemon must see this machine's folders."
        with _doing(f"run the image {image}", advice), self._container(image, arguments, sandbox) as container:
            stream = container.attach_socket(params={"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1})
            connection = getattr(stream, "_sock", stream)  # The SDK wraps a plain socket for reading only.
            with stream, connection:
                container.start()
                with suppress(OSError):  # A container that has already ended says why in its output.
                    connection.sendall(request + b"\n")
                yield from _answer(stream, stop, image)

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
            mounts=_mounts(sandbox),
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


def _mounts(sandbox: Sandbox) -> list[Mount]:
    return [
        *(Mount(str(folder), str(folder), "bind", read_only=True) for folder in sandbox.readable),
        *(Mount(str(inside), str(outside), "bind", read_only=True) for inside, outside in sandbox.mounts.items()),
        *(Mount(str(folder), str(folder), "bind") for folder in sandbox.writable),
        *(
            Mount(str(entry), None, "tmpfs", read_only=True)
            if entry.is_dir()
            else Mount(str(entry), os.devnull, "bind", read_only=True)
            for entry in sandbox.hidden
        ),
    ]


def _answer(stream: Any, stop: Callable[[], bool], image: str) -> Iterator[bytes]:
    frames: queue.SimpleQueue[tuple[int, bytes] | None] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(OSError, ValueError, SocketError):
            for frame in frames_iter(stream, tty=False):
                frames.put(frame)
        frames.put(None)

    threading.Thread(target=listen, daemon=True).start()
    pending, complaints = bytearray(), Capture()
    while not stop():
        try:
            frame = frames.get(timeout=_POLL_SECONDS)
        except queue.Empty:
            continue
        if frame is None or len(pending) > _LONGEST_LINE_BYTES:
            raise MachineError(
                f"the container of {image} ended before its work was done. Is it a runner image, and has the "
                f"machine enough memory?\n{complaints.text()}"
            )
        channel, data = frame
        if channel != STDOUT:
            complaints.add(data)
            continue
        pending += data
        if b"\n" in data:
            *lines, pending = pending.split(b"\n")
            for line in lines:
                if not line:
                    return
                yield bytes(line)
