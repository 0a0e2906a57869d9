"""Checks a file in a process of its own.

A thread would hold the GIL against checkout, and could not be bounded in memory or time. The
process reads the file on standard input and writes JSON lines: the findings, and then each entry.
"""

import asyncio
import gc
import os
import resource
import signal
import sys
import warnings
from collections.abc import AsyncIterable, AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from itertools import islice
from tempfile import TemporaryFile
from typing import IO
from weakref import WeakKeyDictionary

import msgspec

from inventory.contract import limits
from inventory.contract.imports import RowNote
from inventory.sheets.cells import BadFile
from inventory.sheets.entries import Entry, Findings, Held, Setting
from inventory.sheets.reading import csv_table, xlsx_table
from inventory.sheets.reading.checking import Check
from inventory.sheets.reading.missing import omitted

_entries = msgspec.json.Decoder(Entry)
_held = msgspec.json.Decoder(Held)
_turns = WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore]()


class Reading:
    """The entries stay on disk until they are taken."""

    def __init__(self, lines: IO[bytes]) -> None:
        self._lines = lines
        self.findings = msgspec.json.decode(lines.readline(), type=Findings)

    def take(self, count: int) -> list[Entry]:
        return _entries.decode_lines(b"".join(islice(self._lines, count)))


@asynccontextmanager
async def checked(
    file: IO[bytes], setting: Setting, levels: AsyncIterable[Iterable[Held]]
) -> AsyncIterator[Reading]:
    """`levels` are all the store's, in pages. They are read only for `missing=zero`."""
    with TemporaryFile() as lines:
        with TemporaryFile() as given:
            given.write(msgspec.json.encode(setting) + b"\n")
            if setting.options.missing:
                async for page in levels:
                    given.write(msgspec.json.Encoder().encode_lines(page))
            given.seek(0)
            loop = asyncio.get_running_loop()
            async with _turns.setdefault(loop, asyncio.Semaphore(limits.READERS)):
                await _run_reader(file, given, lines)
        lines.seek(0)
        yield Reading(lines)


async def _run_reader(file: IO[bytes], given: IO[bytes], lines: IO[bytes]) -> None:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__, str(given.fileno())),
        stdin=file,
        stdout=lines,
        stderr=asyncio.subprocess.PIPE,
        pass_fds=[given.fileno()],
    )
    try:
        _, complaint = await process.communicate()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
    if process.returncode:
        raise RuntimeError(f"The reader exited with {process.returncode}: {complaint.decode()}")


def _bound_this_process() -> None:
    def give_up(*_: object) -> None:
        raise BadFile("The file takes too long to read. Save it as CSV UTF-8.", too_large=True)

    signal.signal(signal.SIGXCPU, give_up)
    for kind, limit in (
        (resource.RLIMIT_AS, limits.READER_BYTES),
        (resource.RLIMIT_CPU, limits.READER_SECONDS),
    ):
        with suppress(ValueError):  # The limit is lower already, or the system has no such limit.
            resource.setrlimit(kind, (limit, resource.getrlimit(kind)[1]))


def read(file: IO[bytes], setting: Setting, levels: Iterable[Held]) -> tuple[Findings, list[Entry]]:
    findings = Findings()
    kind = xlsx_table if file.read(4) == b"PK\x03\x04" else csv_table
    file.seek(0)
    try:
        entries = Check(kind.table_in(file, setting.options), setting, findings).run()
        if setting.options.missing:
            entries += omitted(entries, levels)
        findings.entries = len(entries)
        return findings, entries
    except BadFile as error:
        fault = error
    except MemoryError:
        fault = BadFile("The file takes too much memory to read. Split it.", too_large=True)
    findings.fault, findings.is_too_large = RowNote(fault.row, str(fault)), fault.too_large
    return findings, []


def _main() -> None:
    _bound_this_process()
    gc.set_threshold(100_000)
    warnings.simplefilter("ignore")  # openpyxl's, about styles and extensions.
    sys.stdin.buffer.seek(0)
    with os.fdopen(int(sys.argv[1]), "rb") as given:
        given.seek(0)
        setting = msgspec.json.decode(given.readline(), type=Setting)
        findings, entries = read(sys.stdin.buffer, setting, map(_held.decode, given))
    encoder = msgspec.json.Encoder()
    sys.stdout.buffer.writelines(encoder.encode(each) + b"\n" for each in (findings, *entries))


if __name__ == "__main__":
    _main()
