from axtui.runtime.features import Feature


class Verification(Feature):
    pass
