"""Built-in references from torch, for operators without a golden."""
