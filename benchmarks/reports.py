"""Times the four reports for 20,000 results, of which half fail at length: python -m benchmarks.reports"""

import sys
import tempfile
import time
from pathlib import Path

from ci_runner.reports.writer import write_reports
from tests.reports.samples import large

TARGET_SECONDS = 5
SUMMARY_LIMIT_BYTES = 1 << 20


def main() -> bool:
    results = large(20_000)
    with tempfile.TemporaryDirectory() as out:
        start = time.process_time()
        write_reports(results, Path(out))
        seconds = time.process_time() - start
        sizes = {file.name: file.stat().st_size for file in sorted(Path(out).iterdir())}
    print(f"{seconds:.2f} s of CPU time (target: {TARGET_SECONDS} s)")
    for name, size in sizes.items():
        print(f"{name}: {size / 1e6:.2f} MB")
    return seconds <= TARGET_SECONDS and sizes["summary.md"] <= SUMMARY_LIMIT_BYTES


if __name__ == "__main__":
    sys.exit(not main())
