from axtui.runtime.features import Feature


class Undo(Feature):
    pass
