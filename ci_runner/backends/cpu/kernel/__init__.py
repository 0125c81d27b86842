"""The kernel side: building a variant, launching it on the model, and reading what the checks found."""
