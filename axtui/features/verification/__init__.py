"""Checks, contracts and the verdict, inside a session."""
