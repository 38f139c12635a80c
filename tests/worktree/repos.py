import os
import subprocess
from itertools import count

_OLD_TIMES = count(1_000_000_000)


def git(folder, *arguments):
    done = subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        # Git checks the content of a file that is as young as its index, which would hide a stamp's fault.
        os.utime(folder / name, (next(_OLD_TIMES),) * 2)


def commit(folder, files=None, *init_options):
    write(folder, files or {})
    if not (folder / ".git").exists():
        git(folder, "init", "-q", "--template=", *init_options)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "commit", "--allow-empty")


def settle_index(folder):
    """As if the index had been written well after its files."""
    later = (folder / ".git/index").stat().st_mtime + 5
    os.utime(folder / ".git/index", (later, later))


async def changed(tree, old, new=None):
    return {change.path: change.kind for change in await tree.changes(old, new or await tree.snapshot())}
