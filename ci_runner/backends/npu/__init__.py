"""The back end for a real device."""
