"""Skills, Markdown commands and nested instructions."""
