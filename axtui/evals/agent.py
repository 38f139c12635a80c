"""How the axtui under test is started: its command line, and the settings that it finds."""

import math
import os
import re
import shutil
import sys
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import msgspec

from axtui.config.datafile import load
from axtui.config.layers import user_settings_path
from axtui.config.settings import Settings
from axtui.errors import Invalid
from axtui.evals.fixture import Fixture
from axtui.evals.manifest import Arm, Manifest
from axtui.files import write_atomically
from axtui.paths import SETTINGS_FILE
from axtui.providers.keys import keys_file

# What reaches the model, and what guards the machine. A list, so that a new setting stays out of the attempts.
_INHERITED = ("base_url", "protocol", "effort", "providers", "models", "isolation", "isolation_network")
_SPARE_SECONDS = 10
"""The agent's own timeout is later than the evaluation's, and matters only if the evaluation is killed."""


def operator_settings() -> Settings:
    path = user_settings_path()
    return load(path, Settings) if path.exists() else Settings()


def _at_real_home(rules: list[str]) -> list[str]:
    """In an attempt, ~ is an empty folder. A rule about the operator's home must still guard that."""
    spelled_out = [re.sub(r"(?<=\()\s*~(?=[/)])", lambda _: str(Path.home()), rule) for rule in rules]
    return list(dict.fromkeys(rules + spelled_out))


class Agent:
    def __init__(self, manifest: Manifest, settings: Settings, settings_flags: Collection[str]) -> None:
        """`settings_flags` are those that axtui takes: in `command`, its own arguments begin at the first of them."""
        self._manifest = manifest
        self._settings = settings
        # -P, or a fixture's files would shadow axtui's modules.
        command = manifest.command or [sys.executable, "-P", "-m", "axtui"]
        names = [word.partition("=")[0] for word in command]
        split = next((place for place, name in enumerate(names) if place and name in settings_flags), len(command))
        self._program, self._flags = command[:split], command[split:]
        if "run" in self._program[1:][-1:] + self._flags:
            raise Invalid('The manifest\'s command stands for `axtui` alone. Take "run" out of it.')
        if not (found := shutil.which(os.path.expanduser(command[0]))):
            raise Invalid(f'The manifest\'s command begins with "{command[0]}", which is not a program.')
        self._program[0] = os.path.abspath(found)
        if not (all(manifest.model.partition("/")) or settings.base_url or "--base-url" in names):
            raise Invalid(f'Write the model "{manifest.model}" as provider/model, or put --base-url in the command.')

    def check_provider(self) -> None:
        """Finds a missing key before every attempt fails on it. Another build may know other providers."""
        from axtui.providers.connect import open_provider

        if not self._manifest.command:
            open_provider(replace(self._settings, model=self._manifest.model))

    def argv(self, arm: Arm) -> list[str]:
        seconds = math.ceil(self._manifest.timeout_ms / 1000) + _SPARE_SECONDS
        fixed = ["--format", "json", "--model", self._manifest.model, "--timeout", str(seconds)]
        # As a flag, it also wins over the settings that a fixture may hold.
        profile = ["--tool-profile", arm.tool_profile] if arm.tool_profile else []
        return [*self._program, "run", *self._flags, *fixed, *profile]

    def configure(self, fixture: Fixture, arm: Arm) -> None:
        rules = self._settings.permissions
        chosen = {name: getattr(self._settings, name) for name in _INHERITED} | {
            "permission_mode": "full",
            "permissions": {"ask": _at_real_home(rules.ask), "deny": _at_real_home(rules.deny)},
            "experimental": arm.features,
            "tool_profile": arm.tool_profile or Settings.tool_profile,
        }
        write_atomically(fixture.config_folder / SETTINGS_FILE, msgspec.json.encode(chosen), mode=0o600)
        if keys_file().exists():
            # A link, so that no copy of a key stays behind if the evaluation is killed.
            (fixture.config_folder / keys_file().name).symlink_to(keys_file())
