"""What the raw results mean: blame, the base, and the verdict. It runs nothing of the repository."""
