import json
import subprocess

from axtui.config.layers import user_settings_path
from tests.support.terminal import AXTUI


def axtui(project, *arguments):
    return subprocess.run([AXTUI, *arguments], cwd=project, capture_output=True, text=True)


def test_doctor_passes_a_working_setup_and_names_what_to_fix(project, server):
    flags = ["doctor", "--base-url", server.url, "--model", "m"]
    healthy = axtui(project, *flags)
    assert (healthy.returncode, server.requests) == (0, []), healthy.stdout
    user_settings_path().parent.mkdir(parents=True)
    user_settings_path().write_text('{"keybinds": {"nonsense": "f5"}, "theme": "nope"}')
    server.key = "the-key-that-is-wanted"
    broken = axtui(project, *flags)
    assert (broken.returncode, broken.stdout.count("FIX")) == (1, 3)
    assert all(words in broken.stdout for words in ("nonsense", "nope", "AXTUI_API_KEY"))


def test_the_schema_describes_the_settings_and_forbids_others(project):
    schema = json.loads(axtui(project, "schema").stdout)
    assert schema["additionalProperties"] is False
    assert "correction" in schema["$defs"]["SteeringSettings"]["properties"]["cut_stream"]["description"]


def test_bash_completes_subcommands_flags_and_values(project):
    script = axtui(project, "completion", "bash").stdout
    ask = 'ask() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _shtab_axtui; echo "${COMPREPLY[@]}"; }'
    questions = "ask axtui doc; ask axtui run --permission-mode pl; ask axtui --conti"
    done = subprocess.run(["bash", "-c", f"{script}\n{ask}\n{questions}"], capture_output=True, text=True)
    assert done.stdout.split() == ["doctor", "plan", "--continue"]
