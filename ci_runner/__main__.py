"""`python -m ci_runner`."""

import sys
from pathlib import Path

# `-m` puts the current folder first on the path, and that is usually the repository under test.
if sys.path[0] == str(Path.cwd()):
    del sys.path[0]

from ci_runner.cli import main

main(prog_name="npu-kernel-ci")
