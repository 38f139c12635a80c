"""Ends the commands of an axtui that dies without the chance to do so itself."""

import os
import subprocess
from collections.abc import Iterable
from contextlib import suppress

# Each line lists the groups that are alive. The input ends when axtui does, however that happens.
_SCRIPT = """
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
for group in $groups; do kill -s TERM -- "-$group"; done
sleep 1
for group in $groups; do kill -s KILL -- "-$group"; done
"""


class Watchdog:
    """One idle `sh`, started with the first command."""

    def __init__(self) -> None:
        self._shell: subprocess.Popen[bytes] | None = None

    def watch(self, groups: Iterable[int]) -> None:
        line = " ".join(map(str, groups))
        with suppress(OSError):  # Commands must run even where the watchdog cannot.
            if line and not self._shell:
                self._shell = subprocess.Popen(
                    ["/bin/sh", "-c", _SCRIPT],
                    bufsize=0,
                    cwd="/",
                    env={"PATH": os.defpath},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
            if self._shell and self._shell.stdin:
                self._shell.stdin.write(f"{line}\n".encode())

    def close(self) -> None:
        if shell := self._shell:
            self._shell = None
            shell.kill()
            shell.communicate()
