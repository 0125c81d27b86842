"""Everything that knows GitCode: the job, the base commit and the comments. Its CI goes by the name AtomGit."""
