# Sourced by the other scripts. `prepare NAME EXTRAS` makes or updates the virtual environment NAME in the checkout.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

prepare() {
  venv=$root/$1
  if [ ! -x "$venv/bin/pip" ]; then
    python=$(suitable_python) || { echo "axtui needs Python 3.11 or later on the PATH." >&2; exit 1; }
    "$python" -m venv "$venv"
  fi
  if ! cmp -s "$root/pyproject.toml" "$venv/installed$2"; then
    echo "Installing into $venv" >&2
    "$venv/bin/pip" install --quiet --disable-pip-version-check --editable "$root$2"
    cp "$root/pyproject.toml" "$venv/installed$2"
  fi
  "$venv/bin/python" -m compileall -q "$root/axtui"
}

suitable_python() {
  for name in python3 python3.14 python3.13 python3.12 python3.11 python; do
    "$name" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo "$name" && return
  done
  return 1
}
