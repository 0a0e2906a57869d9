"""Benchmarks write their large stores straight into the ledger, so a migration can break them."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("command", "last_row"),
    [
        ("pages --skus 1000 --orders 1000 --repeats 1", "Webhooks"),
        ("routes --scale 0.001 --repeats 1", "inventory verify"),
        ("migration --orders 100 --verify", "Differences: 0."),
    ],
)
def test_a_benchmark_runs_to_its_end(command, last_row):
    module, *options = command.split()
    printed = subprocess.check_output([sys.executable, "-m", f"benchmarks.{module}", *options])
    assert last_row in printed.decode()
