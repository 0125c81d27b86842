"""A program that calls the vendor's libraries. It needs only the standard library, and no module imports it.

    name                   prints the full name of the chip
    load LIBRARY           loads a tiling library as TTK does
    launch DEVICE FOLDER   opens a device, and launches the helpers that FOLDER/order lists
    probe DEVICE FOLDER    opens a device, and launches the snippets of FOLDER/bench.so that FOLDER/order lists

The calls are those of runtime:include/external/acl/acl_rt.h.
"""

import ctypes
import json
import struct
import sys
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path

_HOST_TO_DEVICE, _DEVICE_TO_HOST = 1, 2
_HUGE_PAGES_FIRST = 0
_HELPER_MILLISECONDS, _PROBE_MILLISECONDS = 30_000, 10_000
_WORKSPACE_BYTES = (16 << 20) + 4096
_SLACK_BYTES = 512


def name() -> None:
    query = ctypes.CDLL("libascendcl.so").aclrtGetSocName
    query.restype = c_char_p
    print(f"\nchip={(query() or b'').decode()}")


def load(library: str) -> None:
    ctypes.CDLL(library).TbeLoadSoAndSaveToRegistry(library.encode())


class _Device:
    """Exits at the first call that fails."""

    def __init__(self, number: str) -> None:
        self._acl, self._number, self.stream = ctypes.CDLL("libascendcl.so"), int(number), c_void_p()
        self.call("aclInit", None)
        self.call("aclrtSetDevice", self._number)
        self.call("aclrtCreateStream", byref(self.stream))

    def call(self, function: str, *arguments: object) -> None:
        if code := getattr(self._acl, function)(*arguments):
            sys.exit(f"{function} failed with error {code}")

    def upload(self, data: bytes) -> c_void_p:
        address, size = c_void_p(), c_size_t(len(data))
        self.call("aclrtMalloc", byref(address), size, _HUGE_PAGES_FIRST)
        self.call("aclrtMemcpy", address, size, data, size, _HOST_TO_DEVICE)
        return address

    def download(self, address: c_void_p, size: int) -> bytes:
        result = ctypes.create_string_buffer(size)
        self.call("aclrtMemcpy", result, c_size_t(size), address, c_size_t(size), _DEVICE_TO_HOST)
        return result.raw

    def close(self) -> None:
        self.call("aclrtDestroyStream", self.stream)
        self.call("aclrtResetDevice", self._number)
        self.call("aclFinalize")


def launch(number: str, folder: str) -> None:
    device, files = _Device(number), Path(folder)
    for helper, blocks, library in (line.split(maxsplit=2) for line in (files / "order").read_text().splitlines()):
        contents = [(files / f"{helper}.{part}").read_bytes() for part in ("seed", "readback", "tiling")]
        seed, readback, tiling = (device.upload(content or bytes(32)) for content in contents)
        getattr(ctypes.CDLL(library), f"launch_{helper}")(int(blocks), device.stream, seed, readback, tiling)
        device.call("aclrtSynchronizeStreamWithTimeout", device.stream, _HELPER_MILLISECONDS)
        if size := len(contents[1]):
            (files / f"{helper}.readback").write_bytes(device.download(readback, size))
    device.close()


def probe(number: str, folder: str) -> None:
    """A probe is known by its first snippet N. It leaves `N.began`, and `N.y` if it ends."""
    device, files = _Device(number), Path(folder)
    library, workspace = ctypes.CDLL(str(files / "bench.so")), device.upload(bytes(_WORKSPACE_BYTES))
    for order in json.loads((files / "order").read_bytes()):
        first, size = order["first"], order["size"]
        contents = [*((files / f"{first}.{part}").read_bytes() for part in "ab"), b"\xff" * size]
        a, b, y = (device.upload(content + bytes(_SLACK_BYTES)) for content in contents)
        tilings = [device.upload(struct.pack("<2q", it, it) * 2) for it in range(first, order["last"] + 1)]
        (files / f"{first}.began").touch()
        print(f"snippet {first}", flush=True)
        for tiling in tilings:
            library.launch_bench(order["blocks"], device.stream, a, b, y, workspace, tiling)
        device.call("aclrtSynchronizeStreamWithTimeout", device.stream, _PROBE_MILLISECONDS)
        (files / "partial").write_bytes(device.download(y, size))
        (files / "partial").rename(files / f"{first}.y")
    device.close()


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
