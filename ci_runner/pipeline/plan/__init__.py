"""What a run covers, and what it needs. Trusted: it runs nothing of the repository."""
