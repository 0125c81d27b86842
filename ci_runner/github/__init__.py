"""Everything that knows GitHub: the event, the base commit, outputs, annotations, the comment and the check run."""
