"""Tools of MCP servers."""

SHARED_FILE = ".mcp.json"
"""In a project's folder, and read by other clients too."""
