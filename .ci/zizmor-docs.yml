# The workflows in docs/ name actions by version, as a reader will.
rules:
  unpinned-uses:
    config:
      policies:
        "*": ref-pin
