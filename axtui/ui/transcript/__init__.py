"""The conversation on screen."""

from axtui.ui.transcript.widget import Transcript

__all__ = ["Transcript"]
