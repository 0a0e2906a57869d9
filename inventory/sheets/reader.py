"""Checks a file in a process of its own.

A thread would hold the GIL against checkout, and could not be bounded in memory or time. The
process reads the file on standard input and writes JSON lines: the findings, and then each level.
"""

import asyncio
import gc
import os
import resource
import signal
import sys
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import islice
from tempfile import TemporaryFile
from typing import IO
from weakref import WeakKeyDictionary

import msgspec

from inventory.contract import limits
from inventory.sheets.cells import BadFile
from inventory.sheets.checking import Check
from inventory.sheets.plan import Findings, Level, Setting
from inventory.sheets.tables import table_in

_levels = msgspec.json.Decoder(Level)
_turns = WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore]()


class Plan:
    """The levels stay on disk until they are taken."""

    def __init__(self, lines: IO[bytes]) -> None:
        self._lines = lines
        self.findings = msgspec.json.decode(lines.readline(), type=Findings)

    def take(self, count: int) -> list[Level]:
        return _levels.decode_lines(b"".join(islice(self._lines, count)))


@asynccontextmanager
async def checked(file: IO[bytes], setting: Setting) -> AsyncIterator[Plan]:
    with TemporaryFile() as lines:
        async with _turns.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(limits.READERS)):
            await _run_reader(file, setting, lines)
        lines.seek(0)
        yield Plan(lines)


async def _run_reader(file: IO[bytes], setting: Setting, lines: IO[bytes]) -> None:
    # A store's locations can be more than an argument holds.
    with TemporaryFile(buffering=0) as given:
        given.write(msgspec.json.encode(setting))
        given.seek(0)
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


def _check(file: IO[bytes], setting: Setting) -> tuple[Findings, list[Level]]:
    try:
        return Check(table_in(file), setting).run()
    except BadFile as error:
        fault = error
    except MemoryError:
        fault = BadFile("The file takes too much memory to read. Split it.", too_large=True)
    findings = Findings(is_unreadable=True, is_too_large=fault.too_large)
    findings.errors.add(fault.row, str(fault))
    return findings, []


def _main() -> None:
    _bound_this_process()
    gc.set_threshold(100_000)
    warnings.simplefilter("ignore")  # openpyxl's, about styles and extensions.
    with os.fdopen(int(sys.argv[1]), "rb") as given:
        setting = msgspec.json.decode(given.read(), type=Setting)
    sys.stdin.buffer.seek(0)
    findings, levels = _check(sys.stdin.buffer, setting)
    sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines([findings, *levels]))


if __name__ == "__main__":
    _main()
