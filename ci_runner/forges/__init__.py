"""The services that host pull requests. `protocol.py` is what they share."""
