from dataclasses import dataclass

from axtui.config.datafile import Strict


@dataclass(frozen=True)
class VerifySettings(Strict):
    auto: bool = True
