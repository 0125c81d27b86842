"""The results folder, and the results of one run or of merged shards. Trusted."""
