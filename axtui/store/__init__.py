"""The SQLite store: one module per table."""
