"""Compiling code against the model: the compiler, staging, the rewriter, and whose fault a failed build is."""
