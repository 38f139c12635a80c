"""A full-screen terminal coding agent that you can correct while it works."""

__version__ = "0.1.0"
