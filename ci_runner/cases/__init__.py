"""Case files, generated cases, input data and goldens."""
