"""What `inventory doctor` reports."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "unknown", "warning", "problem"]
    fact: str
    advice: str = ""


def judged(well: bool, level: Literal["warning", "problem"], fact: str, advice: str) -> Finding:
    return Finding("ok", fact) if well else Finding(level, fact, advice)
