"""Runs the instruction tables of `kernels/conformance` on the model and on a device, and compares the two."""
