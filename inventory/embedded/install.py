"""Installs conda-forge packages: `python -m inventory.embedded.install FOLDER SPEC...`."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from inventory.embedded import locks
from inventory.settings import SetupError

_DONE = ".installed"


def install(prefix: Path, specs: Sequence[str]) -> Path:
    """Gives the folder of programs, and installs them first if need be."""
    if not (prefix / _DONE).exists():
        print(f"Installing {' and '.join(specs)} into {prefix}", file=sys.stderr)
        # py-rattler can crash after a good install, so it runs apart and only its marker counts.
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__, prefix, *specs], capture_output=True, text=True
        )
        if not (prefix / _DONE).exists():
            cause = " ".join(child.stderr.split()) or f"exit status {child.returncode}"
            raise SetupError(f"Cannot install from conda-forge: {cause}")
    return prefix / "bin"


async def _install(prefix: Path, specs: Sequence[str]) -> None:
    import rattler

    os.umask(0o022)  # Postgres may run as another user.
    prefix.parent.mkdir(parents=True, exist_ok=True)
    locks.hold(prefix.with_name(f"{prefix.name}.lock"))
    if (prefix / _DONE).exists():
        return
    shutil.rmtree(prefix, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, Path(downloads, "packages"), show_progress=False)
    (prefix / _DONE).touch()


if __name__ == "__main__":
    try:
        asyncio.run(_install(Path(sys.argv[1]).absolute(), sys.argv[2:]))
    except Exception as error:
        sys.exit(str(error))
    os._exit(0)  # The crash comes as the interpreter shuts down.
