"""The content-addressed build cache."""
