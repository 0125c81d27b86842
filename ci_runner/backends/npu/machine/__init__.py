"""The devices, the driver and the toolkit of this machine."""
