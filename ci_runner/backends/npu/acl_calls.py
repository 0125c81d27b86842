"""A program that calls the vendor's libraries. It needs only the standard library, and no module imports it.

    name                   prints the full name of the chip
    load LIBRARY           loads a tiling library as TTK does
    launch DEVICE FOLDER   opens a device, and launches the helpers that FOLDER/order lists

The calls are those of runtime:include/external/acl/acl_rt.h.
"""

import ctypes
import sys
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path

_HOST_TO_DEVICE, _DEVICE_TO_HOST = 1, 2
_HUGE_PAGES_FIRST = 0
_SYNCHRONIZE_MILLISECONDS = 30_000


def name() -> None:
    query = ctypes.CDLL("libascendcl.so").aclrtGetSocName
    query.restype = c_char_p
    print(f"\nchip={(query() or b'').decode()}")


def load(library: str) -> None:
    ctypes.CDLL(library).TbeLoadSoAndSaveToRegistry(library.encode())


def launch(device: str, folder: str) -> None:
    acl, files, stream = ctypes.CDLL("libascendcl.so"), Path(folder), c_void_p()

    def call(function: str, *arguments: object) -> None:
        if code := getattr(acl, function)(*arguments):
            sys.exit(f"{function} failed with error {code}")

    def upload(data: bytes) -> c_void_p:
        address, size = c_void_p(), c_size_t(len(data))
        call("aclrtMalloc", byref(address), size, _HUGE_PAGES_FIRST)
        call("aclrtMemcpy", address, size, data, size, _HOST_TO_DEVICE)
        return address

    call("aclInit", None)
    call("aclrtSetDevice", int(device))
    call("aclrtCreateStream", byref(stream))
    for helper, blocks, library in (line.split(maxsplit=2) for line in (files / "order").read_text().splitlines()):
        contents = [(files / f"{helper}.{part}").read_bytes() for part in ("seed", "readback", "tiling")]
        seed, readback, tiling = (upload(content or bytes(32)) for content in contents)
        getattr(ctypes.CDLL(library), f"launch_{helper}")(int(blocks), stream, seed, readback, tiling)
        call("aclrtSynchronizeStreamWithTimeout", stream, _SYNCHRONIZE_MILLISECONDS)
        if size := len(contents[1]):
            result = ctypes.create_string_buffer(size)
            call("aclrtMemcpy", result, c_size_t(size), readback, c_size_t(size), _DEVICE_TO_HOST)
            (files / f"{helper}.readback").write_bytes(result.raw)
    call("aclrtDestroyStream", stream)
    call("aclrtResetDevice", int(device))
    call("aclFinalize")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
