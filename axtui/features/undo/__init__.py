"""/undo, /redo and /diff."""
