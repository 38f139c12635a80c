from axtui.features.toolkit.questions import Questions
from axtui.runtime.features import Feature

FEATURES: tuple[type[Feature], ...] = (Questions,)
