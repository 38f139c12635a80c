"""Runs in the project's folder. The model learns only whether it passed."""

import json
import subprocess
import sys

output = subprocess.check_output([sys.executable, "-m", "acme", "users", "list", "--json", "--role", "admin"])
if json.loads(output) != [{"name": "ada", "role": "admin"}]:
    sys.exit(f"unexpected users: {output}")
