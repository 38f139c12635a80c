"""The runtime with every feature. All clients start here."""

from pathlib import Path
from typing import Any

from axtui.features.context_recovery import ContextRecovery
from axtui.features.hooks.feature import Hooks
from axtui.features.mcp.feature import Mcp
from axtui.features.skills.feature import Skills
from axtui.features.toolkit import all as toolkit
from axtui.features.undo.feature import Undo
from axtui.features.verification.feature import Verification
from axtui.runtime.features import Feature
from axtui.runtime.runtime import Runtime

FEATURES: tuple[type[Feature], ...] = (Hooks, Undo, Verification, Skills, *toolkit.FEATURES, ContextRecovery, Mcp)


def open_runtime(directory: Path, flags: dict[str, Any] | None = None, **options: Any) -> Runtime:
    return Runtime(directory, flags, features=FEATURES, **options)
