"""The runner image, and the sandbox in which it runs the code under test."""
