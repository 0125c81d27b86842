"""The stages of a run, from the plan to the verdict."""
