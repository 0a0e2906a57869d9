import os
import subprocess
from contextlib import suppress
from pathlib import Path

import asyncpg
import pytest
import redis

from inventory.replay.log import LogError
from inventory.replay.tally import Tally
from inventory.replay.workload import Adjustment, Order, from_logs
from tests.support.process import free_port

REAL_ORDERS = sorted(Path(logs).glob("*.csv")) if (logs := os.environ.get("ORDER_LOGS")) else []


def report_of(deployment, process, meanwhile, seconds=1):
    """Calls `meanwhile` every so many seconds, with a client of Redis and a count from 0."""
    with redis.Redis.from_url(deployment.urls.redis) as client:
        for count in range(600):
            with suppress(subprocess.TimeoutExpired):
                return process.communicate(timeout=seconds)[0]
            meanwhile(client, count)
    pytest.fail("The replay never ended.")


def play(deployment, arguments, flush):
    """Plays against two workers while `verify` runs, perhaps with a FLUSHALL every second."""
    url = deployment.serve(workers=2).url
    process = deployment.start(*arguments, "--url", url, stdout=subprocess.PIPE)
    under_load = None

    def meanwhile(client, second):
        nonlocal under_load
        if flush:
            client.flushall()
        if second == 1:
            under_load = deployment.start("verify", stdout=subprocess.DEVNULL)

    report = report_of(deployment, process, meanwhile)
    assert process.returncode == 0, report
    assert "PASS" in report
    assert "sold out" in report
    assert under_load.wait(60) == 0
    assert deployment.run("verify").stdout == "Stores checked: 2. Differences: 0.\n"
    assert ("generation_ended" in deployment.servers[0].err.read_text()) == flush
    return report


def test_the_demo_passes_while_redis_is_flushed(deployment):
    play(deployment, ["demo", "--shoppers", 2000], flush=True)


@pytest.mark.skipif(not REAL_ORDERS, reason="ORDER_LOGS names no folder of order logs")
@pytest.mark.parametrize("flush", [False, True])
def test_real_orders_replay_exactly(deployment, flush):
    report = play(deployment, ["replay", *REAL_ORDERS], flush)
    assert all(kind in report for kind in ("cancellations", "returns", "write-offs"))


async def test_the_replay_and_verify_fail_on_a_service_that_miscounts(deployment):
    url = deployment.serve().url
    connection = await asyncpg.connect(deployment.urls.database)
    await connection.execute("""
        CREATE FUNCTION lose_a_unit() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN NEW.on_hand := NEW.on_hand + 1; RETURN NEW; END $$;
        CREATE TRIGGER miscount BEFORE UPDATE ON inventory.levels
        FOR EACH ROW EXECUTE FUNCTION lose_a_unit()""")
    await connection.close()
    process = deployment.start("demo", "--shoppers", 500, "--url", url, stdout=subprocess.PIPE)
    # Flushed, so that the service reads its damaged ledger.
    report = report_of(deployment, process, lambda client, _: client.flushall(), 0.2)
    assert (process.returncode, "FAIL" in report) == (1, True)
    verified = deployment.run("verify")
    assert (verified.returncode, "its movements sum to" in verified.stdout) == (1, True)


def test_the_tally_sees_an_oversell_that_is_later_undone():
    tally, units = Tally({"A": 1}), Order("o", [("A", 1)]).quantities()
    tally.take(units, {"A": 0})
    tally.take(units, {"A": 0})
    tally.give_back(units)
    tally.compare("A", {"on_hand": 1, "reserved": 1, "available": 0})
    assert tally.problems() == ["A was oversold"]


def test_with_no_service_it_says_so(deployment):
    run = deployment.run("demo", "--url", f"http://127.0.0.1:{free_port()}")
    assert (run.returncode, "Start `inventory serve` first" in run.stderr) == (1, True)


@pytest.mark.parametrize(
    "content",
    [
        "order_id,sku,quantity\n1,01a,2\n1,B,3\nC2,B,-1\n",
        '\ufeffDec\r\n\r\nQty;"Stock Code";InvoiceNo\r\n2,0; 01a;1\r\n;;\r\n3;B;1\r\n-1;B;C2',
    ],
)
def test_logs_are_read_as_people_save_them(tmp_path, content):
    (path := tmp_path / "log.csv").write_bytes(content.encode())
    workload = from_logs([path], seed=1)
    assert workload.steps == [Order("1", [("01a", 2), ("B", 3)]), Adjustment(1, "B", 1)]


def test_negative_rows_are_cancellations_of_the_customers_orders_or_write_offs(tmp_path):
    rows = "order,sku,qty,customer\n1,A,2,c1\n2,A,5,c2\nC3,A,-3,c1\n4,A,-1,\n"
    (path := tmp_path / "log.csv").write_text(rows)
    first, second, earlier_order, write_off = from_logs([path], seed=1).steps
    assert (first.cancelled, second.cancelled) == ({"A": 2}, {})
    assert (earlier_order.delta, write_off.delta) == (1, -1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a,b\n1,2\n", "needs a header"),
        (b"order_id,sku,quantity\n1,A,1\n1,A,1.000\n", "line 3: the quantity '1.000'"),
        (b"order_id,sku,quantity\n1,,1\n", "line 2: the SKU ''"),
        (b"order_id,sku,quantity\n1,CAF\xc9,1\n", "not UTF-8"),
        (b"order_id,sku,quantity\n", "no order"),
    ],
)
def test_a_log_that_cannot_be_played_names_the_cause(tmp_path, content, cause):
    (path := tmp_path / "log.csv").write_bytes(content)
    with pytest.raises(LogError, match=cause):
        from_logs([path], seed=1)
