"""Text entry: a buffer, its layout, and the keys that act on it. Nothing here is a widget."""
