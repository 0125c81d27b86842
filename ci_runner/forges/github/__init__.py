"""Everything that knows GitHub: the event, the base commit, outputs, artifacts, annotations and the check run."""
