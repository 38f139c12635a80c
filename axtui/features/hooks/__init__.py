"""The user's own commands, run at points of a session."""
