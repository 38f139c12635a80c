from axtui.runtime.features import Feature


class Skills(Feature):
    pass
