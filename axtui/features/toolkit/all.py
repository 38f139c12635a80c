from axtui.features.toolkit.jobs import JobNews
from axtui.features.toolkit.offers import MoreTools
from axtui.features.toolkit.questions import Questions
from axtui.features.toolkit.subagents import Subagents
from axtui.features.toolkit.todo import Todo
from axtui.runtime.features import Feature

FEATURES: tuple[type[Feature], ...] = (Todo, Questions, Subagents, MoreTools, JobNews)
