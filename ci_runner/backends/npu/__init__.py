"""The back end for a real device: it builds with the CANN toolkit, and launches with the vendor's TTK.

Sources are cited as `repository:path`. `ttk:` is the package of that name in ops-test-kit.
"""
