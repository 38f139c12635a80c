"""Whether work is done, computed from evidence."""
