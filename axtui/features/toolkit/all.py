from axtui.runtime.features import Feature

FEATURES: tuple[type[Feature], ...] = ()
