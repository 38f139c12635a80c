import json

import pytest

from axtui.cli import eval as eval_command


@pytest.fixture
def manifest(tmp_path):
    """Writes a manifest with one task, which is solved by putting "new" in a.txt. Keywords replace its keys."""

    def write(task=None, **changes):
        oracle = "import sys; sys.exit(open(sys.argv[1] + '/a.txt').read() != 'new')"
        files = [{"path": "a.txt", "content": "old"}]
        usual = {
            "model": "lab/m",
            "runtimeRevision": "rev1",
            "repetitions": 1,
            "timeoutMs": 60_000,
            "arms": [{"name": "old"}, {"name": "new"}],
            "tasks": [{"id": "t", "prompt": "PROMPT ü", "files": files, "oracle": {"python": oracle}} | (task or {})],
        }
        path = tmp_path / "manifest.json"
        path.write_text(json.dumps(usual | changes, indent=1))
        return path

    return write


@pytest.fixture
def evaluate(capfd):
    """`axtui eval` in this process. Returns the exit code, stdout and stderr."""
    return lambda *arguments: (eval_command.main(list(map(str, arguments))), *capfd.readouterr())
