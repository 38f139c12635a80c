"""Decides whether a tool call may run: by mode, by rule, and by what the call would touch."""
