"""What a model's id says about its reasoning. No catalogue has this, and a request cannot wait for a look-up."""

import re

from axtui.config.models import Effort

Version = tuple[int, int]


def _version(pattern: str, model: str) -> Version | None:
    found = re.search(pattern + r"(\d)(?:[.-](\d)(?![\da-z]))?(?![\db])", model.lower())
    return (int(found[1]), int(found[2] or 0)) if found else None


def gpt_version(model: str) -> Version | None:
    return _version(r"(?<![a-z])gpt-", model)


def claude_version(model: str) -> Version | None:
    return _version(r"claude-(?:[a-z]+-)?", model)


def signs_prefix(model: str) -> bool:
    """Whether signed thinking may be refused once anything before it has changed. An unknown model may be an alias."""
    claude = claude_version(model)
    return claude >= (5, 0) if claude else "deepseek" not in model


def default_output_limit(model: str) -> int:
    """For Anthropic Messages, which demands a limit: one that every model of the family accepts."""
    claude = claude_version(model) or (3, 5)
    return 64_000 if claude >= (4, 5) else 32_000 if claude >= (3, 7) else 8_192 if claude >= (3, 5) else 4_096


def allowed_effort(model: str, effort: Effort | None) -> Effort | None:
    """The effort as it was asked for, except that GPT-6 needs `low` or above."""
    gpt = gpt_version(model)
    return "low" if gpt and gpt[0] == 6 and effort in ("none", "minimal") else effort


def efforts(model: str) -> tuple[Effort, ...] | None:
    """The levels that the model's family takes, from least to most. None for a family that is not known here."""
    if gpt := gpt_version(model):
        if gpt < (5, 0) or "-chat" in model:
            return ()
        if gpt >= (6, 0):
            return ("low", "medium", "high", "xhigh", "max")
        return ("minimal" if gpt == (5, 0) else "none", "low", "medium", "high", *_if(gpt >= (5, 2), "xhigh"))
    if claude := claude_version(model):
        if claude < (3, 7):
            return ()
        return ("low", "medium", "high", *_if(claude >= (4, 7), "xhigh"), *_if(claude >= (4, 6), "max"))
    if re.search(r"(^|/)o[134](-|$)|gpt-oss|gemini-(2\.5|[3-9])", model):
        return ("low", "medium", "high")
    if re.match(r"deepseek-(reasoner|v[4-9]|flash|pro)", model):
        return ("none", "low", "high", "max")
    return None


def _if(condition: bool, effort: Effort) -> tuple[Effort, ...]:
    return (effort,) if condition else ()
