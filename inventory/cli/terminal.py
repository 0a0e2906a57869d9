"""Tables, JSON and progress bars. Users' text is never markup, and never an escape code."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

from inventory.cli.connected import printable

Cell = str | int | None
Advance = Callable[[str, int, int | None], None]
"""Takes what is being done, how much is done, and how much there is, if that is known."""

_WIDEST_COLUMN = 60
"""One long cell overflows, instead of pushing a whole column off the screen."""


def note(text: str) -> None:
    click.echo(printable(text), err=True)


def print_json(value: object) -> None:
    import json

    import msgspec

    click.echo(json.dumps(msgspec.to_builtins(value)))  # In ASCII, so it has no escape codes.


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Rich's tables shorten cells to fit, and are too slow for a whole catalogue."""
    columns = [_column(heading, cells) for heading, *cells in zip(headings, *rows, strict=True)]
    heading, *lines = ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
    click.secho(heading, bold=True)
    if lines:
        click.echo("\n".join(lines))


def _column(heading: str, cells: Sequence[Cell]) -> list[str]:
    from rich.cells import cell_len

    texts = [heading, *map(_text, cells)]
    widths = [len(text) if text.isascii() else cell_len(text) for text in texts]
    widest = min(max(widths), _WIDEST_COLUMN)
    padded = zip(texts, (" " * (widest - width) for width in widths), strict=True)
    if any(isinstance(cell, int) for cell in cells):
        return [padding + text for text, padding in padded]
    return [text + padding for text, padding in padded]


def _text(cell: Cell) -> str:
    if cell is None:
        return "-"
    return printable(cell) if isinstance(cell, str) else f"{cell:,}"


def is_watched() -> bool:
    return sys.stderr.isatty()


@contextmanager
def progress() -> Iterator[Advance]:
    """A bar on standard error, if that is a terminal."""
    if not is_watched():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda doing, done, total: bar.update(
            task, description=doing, completed=done, total=total
        )
