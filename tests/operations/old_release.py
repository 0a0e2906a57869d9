"""The first release's own code, out of the repository's history."""

import subprocess
from pathlib import Path

import pytest

from tests.support.process import Deployment

COMMIT = "8362ae3"
# Its web server is no longer a dependency, so its application runs on today's.
_MAIN = """
import importlib, os, uvicorn
from inventory import cli, runtime

assert os.path.dirname(os.path.dirname(runtime.__file__)) == os.getcwd()

def run_workers(address, port, _, urls, config):
    app = runtime.worker_app(urls, config, os.getppid())
    uvicorn.run(app, host=address, port=port, log_level="warning")

runtime._announce_stop = lambda _: None
importlib.import_module("inventory.cli.serve")._run_workers = run_workers
cli.main()
"""


class OldDeployment(Deployment):
    module = "old_main"

    def start(self, *arguments, **options):
        self.environment["PYTHONPATH"] = str(self.folder)  # For the processes that it starts.
        return super().start(*arguments, cwd=self.folder, **options)


def unpack(folder):
    """Skips the test where there is no history to take it from."""
    archive = ["git", "archive", COMMIT, "inventory", "lua", "migrations"]
    try:
        files = subprocess.check_output(archive, cwd=Path(__file__).parents[2])
    except (FileNotFoundError, subprocess.CalledProcessError):
        pytest.skip(f"needs git, and the commit {COMMIT}")
    subprocess.run(["tar", "-x", "-C", folder], input=files, check=True)
    (folder / "old_main.py").write_text(_MAIN)
    return folder
