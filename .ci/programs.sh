# The programs without which some tests skip. Sourced by .ci/run, on Debian or Ubuntu.
mcp_folder=$root/.venv-mcp

install_programs() {
  local missing=() sudo=
  for entry in bwrap:bubblewrap curl:curl go:golang-go make:make node:nodejs npm:npm openssl:openssl setpriv:util-linux; do
    command -v "${entry%:*}" >/dev/null || missing+=("${entry#*:}")
  done
  if [ ${#missing[@]} -gt 0 ]; then
    [ "$(id -u)" = 0 ] || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
  fi
  npm install --silent --prefix "$mcp_folder" --no-audit --no-fund --ignore-scripts \
    @modelcontextprotocol/server-everything@2026.8.31
}
