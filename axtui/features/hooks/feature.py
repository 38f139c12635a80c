from axtui.runtime.features import Feature


class Hooks(Feature):
    pass
