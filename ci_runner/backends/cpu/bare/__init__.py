"""Kernels that are launched with `<<<>>>`: a declaration takes the place of their host side."""
