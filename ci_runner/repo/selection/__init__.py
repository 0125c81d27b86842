"""Which operators a change affects."""
