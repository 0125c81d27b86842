"""Child processes: limits, deadlines and captured output."""
