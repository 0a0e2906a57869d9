"""The Redis user of docs/topologies.md, made with exactly the words that are there."""

import json
import re
from pathlib import Path

import pytest

from inventory.engine.scripts import scripts
from tests.faults.servers import data_server
from tests.support.process import eventually
from tests.support.shop import lines, ok

MANUAL = (Path(__file__).parents[2] / "docs/topologies.md").read_text()
[LINE] = re.findall(r"^ACL SETUSER .*", MANUAL, re.MULTILINE)


def added_for(purpose):
    return re.search(rf"\| {purpose} \| `(\+.*)`", MANUAL)[1].replace("\\", "").split()


def test_the_user_may_run_every_command_that_a_script_has():
    source = "".join(script.source for script in scripts().values())
    called = {f"+{name.lower()}" for name in re.findall(r'redis\.p?call\(\s*"(\w+)"', source)}
    assert "+hset" in called
    assert called <= set(LINE.split())


@pytest.mark.parametrize(
    ("purpose", "url"),
    [
        (None, "redis://{}"),
        ("a database other than 0", "redis://{}/3"),
        ("Cluster", "redis+cluster://{}"),
    ],
)
def test_the_user_trades_and_publishes(deployment, tmp_path, purpose, url):
    clustered = purpose == "Cluster"
    with data_server(tmp_path, "cluster-enabled yes" * clustered) as redis:
        admin = redis.client
        if clustered:
            admin.execute_command("CLUSTER ADDSLOTSRANGE", 0, 16383)
            eventually(lambda: admin.cluster("INFO")["cluster_state"] == "ok")
        admin.execute_command(*LINE.split(), *(added_for(purpose) if purpose else ()))
        deployment.configure(redis_url=url.format(f"inventory:PASSWORD@127.0.0.1:{redis.port}"))
        server = deployment.serve()
        http = server.http
        with admin.pubsub() as channel:
            channel.subscribe("stock:alert")
            channel.get_message(timeout=10)
            admin.script_flush()
            ok(http.post("/v1/restocks", json={"id": "r", "lines": lines({"A": 10})}))
            order = {"order_id": "o", "customer_id": "c", "ttl_seconds": 1}
            ok(http.post("/v1/reservations", json=order | {"lines": lines({"A": 1})}))
            heard = [json.loads(channel.get_message(timeout=30)["data"]) for _ in range(2)]
        assert [alert["type"] for alert in heard] == ["stock.low", "stock.recovered"]
        assert ok(http.get("/v1/stock/A"))["available"] == 10
        ok(http.get("/health/ready"))
        assert deployment.run("verify").returncode == 0
        checked = deployment.run("doctor")
        assert checked.returncode == 0, checked.stdout
        admin.execute_command("ACL SETUSER inventory", *added_for("all the checks of .*?"))
        assert "unknown" not in deployment.run("doctor").stdout
        server.stop()
        # redis-py offers its name with CLIENT, and goes on when that is refused.
        denied = {each["object"].partition("|")[0] for each in admin.acl_log(128)} - {"client"}
        assert denied == {"info", "slowlog"}
