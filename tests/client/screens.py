"""What commands show."""

import os
import pty
import re
import subprocess
import sys
from contextlib import suppress


def table(result):
    assert result.exit_code == 0, result.output
    return [re.split(r"  +", line) for line in result.stdout.splitlines()]


def in_a_terminal(served, key, *arguments):
    ours, theirs = pty.openpty()
    settings = {"INVENTORY_URL": served.url, "INVENTORY_API_KEY": key, "TERM": "xterm"}
    command = [sys.executable, "-m", "inventory", *map(str, arguments)]
    shown = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=os.environ | settings):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode()
