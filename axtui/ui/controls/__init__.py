"""What keys and slash commands do. Each module lists its own `ACTIONS`."""
