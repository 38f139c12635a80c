"""Paired evaluations, which drive the command line from outside."""
