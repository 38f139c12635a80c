from axtui.runtime.features import Feature


class Mcp(Feature):
    pass
