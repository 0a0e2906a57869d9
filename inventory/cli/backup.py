"""Backups of the embedded data. Other databases have pg_dump and pg_restore of their own."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import click

from inventory import settings

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", type=_FILE)
def backup(file: Path) -> None:
    """Write the embedded data to FILE, as of one moment. Safe while the service runs.

    It replaces an earlier backup, and no other file.
    """
    config = _embedded_settings("pg_dump")
    if not config.data_dir.is_dir():
        raise click.ClickException(f"There is no data in {config.data_dir}.")
    with _replacing(config, file) as draft:
        _run(config, "pg_dump", "--format=custom", "--schema=inventory", stdout=draft)
    click.echo(f"Wrote {file}.")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Load a backup into a new INVENTORY_DATA_DIR. It never overwrites data."""
    config = _embedded_settings("pg_restore")
    _run(
        config, "pg_restore", "--single-transaction", "--no-owner", "--no-acl", str(file.absolute())
    )
    click.echo(f"Restored {file} into {config.data_dir}.")


def _embedded_settings(instead: str) -> settings.Settings:
    config = settings.load()
    if config.urls:
        raise click.ClickException(
            f"This is for the embedded servers. With your own, use {instead}."
        )
    return config


@contextmanager
def _replacing(config: settings.Settings, file: Path) -> Iterator[IO[bytes]]:
    """A failed backup leaves the last one whole. Only the file's owner can read it."""
    try:
        file = Path(os.path.realpath(file))  # A link stays a link.
        _check_replaceable(config, file)
        with tempfile.TemporaryDirectory(dir=file.parent) as folder:
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
                yield draft
                os.fsync(draft)
            _check_replaceable(config, file)  # A large backup takes minutes.
            Path(draft.name).replace(file)
    except OSError as error:
        raise click.ClickException(f"Cannot write {file}: {error.strerror}.") from None


def _check_replaceable(config: settings.Settings, file: Path) -> None:
    """An empty file, such as mktemp makes, has nothing to lose."""
    if not os.path.lexists(file):
        return
    if not file.is_file() or (file.stat().st_size and not _is_backup(config, file)):
        raise click.ClickException(f"{file} exists, and is not a backup. Choose another name.")


def _is_backup(config: settings.Settings, file: Path) -> bool:
    """Whether it is an archive of the schema `inventory` and of nothing else."""
    from inventory.embedded.servers import programs

    program = programs(config.cache_dir) / "pg_restore"
    options = "--list", "--format=custom", "--exclude-schema=inventory"
    listed = subprocess.run([program, *options, file], capture_output=True, env={})
    rest = [line for line in listed.stdout.splitlines() if not line.startswith(b";")]
    return len(rest) == 1 and b" SCHEMA - inventory " in rest[0]


def _run(
    config: settings.Settings, program: str, *options: str, stdout: IO[bytes] | None = None
) -> None:
    from inventory.embedded.servers import attach, programs

    with attach(config.data_dir, config.cache_dir) as urls:
        command = [str(programs(config.cache_dir) / program), "--dbname", urls.database, *options]
        done = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, env={})
    if 'schema "inventory" already exists' in done.stderr:
        raise click.ClickException(f"{config.data_dir} holds data. Set a new INVENTORY_DATA_DIR.")
    if done.returncode:
        raise click.ClickException(" ".join(done.stderr.split()))
