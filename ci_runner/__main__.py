"""`python -m ci_runner`."""

from ci_runner.cli import main

main(prog_name="npu-kernel-ci")
