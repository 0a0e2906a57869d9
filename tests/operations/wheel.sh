#!/usr/bin/env bash
# Installs a wheel of this checkout, or SOURCE, outside it, and runs the service and the demo with
# no set-up: wheel.sh PYTHON [SOURCE]
set -euo pipefail
python=$1
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || { kill "$server"; wait "$server"; }; rm -rf "$work"' EXIT

"$python" -m venv "$work/venv"
pip=("$work/venv/bin/pip" --quiet --disable-pip-version-check)
if [ $# -gt 1 ]; then
  "${pip[@]}" install "$2"
else
  checkout=$(cd "$(dirname "$0")/../.." && pwd)
  "${pip[@]}" wheel --no-deps --wheel-dir "$work" "$checkout"
  "${pip[@]}" install --constraint "$checkout/requirements.txt" "$work"/*.whl
fi

cd "$work"
export INVENTORY_DATA_DIR=$work/data
port=$(venv/bin/python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
touch greeting
venv/bin/inventory serve --port "$port" >greeting 2>log &
server=$!
until grep -q "is serving" greeting; do
  kill -0 "$server" || { cat log; server=; exit 1; }
  sleep 0.2
done
venv/bin/inventory demo --shoppers 500 --url "http://127.0.0.1:$port"
venv/bin/python -c 'import sys, httpx; httpx.get(sys.argv[1], follow_redirects=True).raise_for_status()' \
  "http://127.0.0.1:$port/admin"
venv/bin/inventory verify
