import os

# Read at import, before a test clears the environment.
LONG = bool(os.environ.get("AXTUI_LONG_TESTS"))
