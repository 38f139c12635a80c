"""Where axtui keeps and finds its files."""

from pathlib import Path

import platformdirs

PROJECT_FOLDER = ".ax-code"
SETTINGS_FILE = "axtui.json"
KEYS_FILE = "keys.json"
MCP_FILE = ".mcp.json"
"""In a project's folder, and read by other clients too."""

MAX_PATH_CHARACTERS = 4096


def config_dir() -> Path:
    return platformdirs.user_config_path("axtui")


def data_dir() -> Path:
    return platformdirs.user_data_path("axtui")


def cache_dir() -> Path:
    return platformdirs.user_cache_path("axtui")


def shipped_dir(name: str) -> Path:
    """`themes` or `keymaps`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
