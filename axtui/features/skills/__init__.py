"""Skills, Markdown commands, nested instructions and skill candidates."""
