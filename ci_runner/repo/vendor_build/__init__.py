"""What the repository's own build would do, as far as its files tell."""
