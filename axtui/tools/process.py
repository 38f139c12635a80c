"""Runs one command so that it can neither hang on a prompt nor outlive its ending.

The command leads a session of its own: it has no terminal, and everything that it starts can be found and signalled.
"""

import asyncio
import fcntl
import os
import shutil
import signal
import subprocess
import sys
import termios
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

GRACE_SECONDS = 1.5
"""Between SIGTERM and SIGKILL."""

_NO_PROMPTS = {
    **dict.fromkeys(("EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "HGEDITOR", "JJ_EDITOR"), "true"),
    **dict.fromkeys(("PAGER", "GIT_PAGER", "GH_PAGER", "MANPAGER", "SYSTEMD_PAGER", "AWS_PAGER"), "cat"),
    **dict.fromkeys(("GIT_ASKPASS", "SSH_ASKPASS", "SUDO_ASKPASS"), "false"),
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "GH_PROMPT_DISABLED": "1",
    "DEBIAN_FRONTEND": "noninteractive",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PYTHONUNBUFFERED": "1",
}
# GPG_TTY names the user's terminal, and CDPATH would send `cd` elsewhere than the policy saw.
_DROPPED = ("GPG_TTY", "CDPATH")


def environment(hidden: Collection[str] = ()) -> dict[str, str]:
    dropped = {*hidden, *_DROPPED}
    return {name: value for name, value in os.environ.items() if name not in dropped} | _NO_PROMPTS


@cache
def _shell() -> str:
    return shutil.which("bash") or "/bin/sh"


def shell_argv(command: str) -> list[str]:
    return [_shell(), "-c", command]


class Process:
    """Started at once. Output is passed on as it comes; without `on_errors` it includes standard error."""

    def __init__(
        self,
        argv: Sequence[str],
        folder: Path,
        variables: Mapping[str, str],
        on_output: Callable[[bytes], None],
        on_errors: Callable[[bytes], None] | None = None,
        takes_input: bool = False,
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._child = subprocess.Popen(
            argv,
            bufsize=0,
            cwd=folder,
            env={**variables, "PWD": str(folder)},
            stdin=subprocess.PIPE if takes_input else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if on_errors else subprocess.STDOUT,
            start_new_session=True,
        )
        self.pid = self._child.pid
        self.exit_code: int | None = None
        """As a shell reports it: 128 plus the number of a fatal signal."""
        self.exited: asyncio.Future[None] = self._loop.create_future()
        """Done when the command itself exits, whoever still holds its output open. Await it through `wait`."""
        self._ending: asyncio.Task[None] | None = None
        self._unsent = bytearray()
        self._last_input = False
        self._readers = {
            pipe.fileno(): (pipe, receive)
            for pipe, receive in ((self._child.stdout, on_output), (self._child.stderr, on_errors))
            if pipe and receive
        }
        for descriptor in self._readers:
            os.set_blocking(descriptor, False)
            self._loop.add_reader(descriptor, self._read, descriptor)
        if self._child.stdin:
            os.set_blocking(self._child.stdin.fileno(), False)
        threading.Thread(target=self._await_exit, name="axtui-command", daemon=True).start()

    async def wait(self) -> int:
        await asyncio.shield(self.exited)
        assert self.exit_code is not None
        return self.exit_code

    def _await_exit(self) -> None:
        code = self._child.wait()
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._on_exit, code)

    def _on_exit(self, code: int) -> None:
        self._drain()
        self._close_input()
        self.exit_code = code if code >= 0 else 128 - code
        if not self.exited.done():
            self.exited.set_result(None)

    def _drain(self) -> None:
        """Reads only what is there now, because a child that was left behind may never stop printing."""
        for descriptor in list(self._readers):
            if waiting := int.from_bytes(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)), sys.byteorder):
                self._read(descriptor, waiting)

    def _read(self, descriptor: int, size: int = 65536) -> None:
        with suppress(BlockingIOError):
            if chunk := os.read(descriptor, size):
                self._readers[descriptor][1](chunk)
            else:
                self._close_output(descriptor)

    def _close_output(self, descriptor: int) -> None:
        self._loop.remove_reader(descriptor)
        self._readers.pop(descriptor)[0].close()

    @property
    def takes_input(self) -> bool:
        return self._child.stdin is not None and not self._last_input

    def send(self, data: bytes, last: bool = False) -> None:
        """Never waits for the command to read. `last` closes its input afterwards."""
        if self._child.stdin and self.takes_input:
            self._unsent += data
            self._last_input = last
            self._loop.add_writer(self._child.stdin, self._write, self._child.stdin.fileno())

    def _write(self, descriptor: int) -> None:
        try:
            del self._unsent[: os.write(descriptor, self._unsent)]
        except BlockingIOError:
            return
        except OSError:
            self._close_input()
            return
        if not self._unsent:
            self._loop.remove_writer(descriptor)
            if self._last_input:
                self._close_input()

    def _close_input(self) -> None:
        self._last_input = True
        if self._child.stdin and not self._child.stdin.closed:
            self._loop.remove_writer(self._child.stdin)
            self._child.stdin.close()

    @property
    def alive(self) -> bool:
        """Whether the command, or anything that it started, still runs."""
        return self.exit_code is None or bool(self._groups())

    def _groups(self) -> set[int]:
        reaped = self._child.returncode is not None
        # An id is not given out while a group or session has it, so a process that has it now is a stranger.
        if reaped and _exists(self.pid):
            return set()
        if sys.platform != "linux":
            return {self.pid} if not reaped or _exists(-self.pid) else set()
        # Programs such as `timeout` make groups of their own, and a container may never reap its zombies.
        groups = set() if reaped else {self.pid}
        for name in os.listdir("/proc"):
            try:
                if name.isdigit() and os.getsid(int(name)) == self.pid:
                    state, _, group, *_ = Path(f"/proc/{name}/stat").read_bytes().rpartition(b")")[2].split()
                    if state != b"Z":
                        groups.add(int(group))
            except (OSError, ValueError):
                continue
        return groups

    def end(self) -> asyncio.Future[None]:
        """Sends SIGTERM now and SIGKILL after the grace. Awaiting the result is optional."""
        if not self._ending:
            self._signal(signal.SIGTERM, signal.SIGCONT)
            self._ending = self._loop.create_task(self._escalate())
        return asyncio.shield(self._ending)

    def _signal(self, *numbers: int) -> None:
        for group in self._groups():
            with suppress(OSError):
                for number in numbers:
                    os.killpg(group, number)

    async def _escalate(self) -> None:
        start, pause = self._loop.time(), 0.001
        # Gives up on what SIGKILL cannot end: another user's process, or one that is stuck in the kernel.
        while self.alive and (spent := self._loop.time() - start) < 2 * GRACE_SECONDS:
            if spent >= GRACE_SECONDS:
                self._signal(signal.SIGKILL)
            await asyncio.sleep(pause := min(2 * pause, 0.05))
        self._drain()
        for descriptor in list(self._readers):
            self._close_output(descriptor)


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True
