"""Timings of every feature, through each interface. docs/performance.md has the figures and the method."""
