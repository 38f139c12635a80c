"""Tool profiles: shorter tool lists for small models."""

from axtui.config.settings import ToolProfile

_CORE = {"read", "glob", "grep", "edit", "write", "bash"}
_CODING = _CORE | {"bash_output", "bash_input", "bash_kill", "verify_project", "todo", "question", "skill"}
# The user asked for these by switching on an experiment.
_EXPERIMENTS = {"context_recover", "read_recipe"}


def in_profile(tool_name: str, profile: ToolProfile) -> bool:
    return profile == "full" or tool_name in (_CORE if profile == "core" else _CODING) or tool_name in _EXPERIMENTS
