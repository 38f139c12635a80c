"""The HTTP API: a thin skin on the runtime."""
