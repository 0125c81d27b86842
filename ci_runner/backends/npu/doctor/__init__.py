"""What `doctor` checks of a machine with a device."""
