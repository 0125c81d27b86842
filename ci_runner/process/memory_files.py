"""Files in memory, which carry requests to a child and its answers back."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def memory_file(name: str) -> Iterator[int]:
    descriptor = os.memfd_create(name)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def content(descriptor: int, most_bytes: int) -> bytes:
    return os.pread(descriptor, min(os.fstat(descriptor).st_size, most_bytes), 0)
