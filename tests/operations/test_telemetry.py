import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from inventory.telemetry import metrics
from tests.support.process import ADMIN_KEY, eventually
from tests.support.shop import lines, ok, refusal

RULES = (Path(__file__).parents[2] / "operations" / "alerts.yml").read_text()


def samples(http):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return [sample for family in families for sample in family.samples]


def total(found, name, **labels):
    return sum(s.value for s in found if s.name == name and labels.items() <= s.labels.items())


def test_metrics_sum_over_workers_and_name_no_sku_or_order(deployment):
    server = deployment.serve(workers=2)
    server.http.post("/v1/restocks", json={"id": "r", "lines": lines({"SECRET-SKU": 30})})
    for n in range(40):  # A connection each, so that both workers get some.
        order = {"order_id": f"order-{n}", "lines": lines({"SECRET-SKU": 1})}
        httpx.post(f"{server.url}/v1/reservations", json=order, headers=server.http.headers)
    server.http.post("/v1/restocks", json={"id": "more", "lines": lines({"B": 1})})
    brief = {"order_id": "brief", "lines": lines({"B": 1}), "ttl_seconds": 1}
    ok(server.http.post("/v1/batch/reservations", json={"reservations": [brief]}))
    eventually(lambda: total(samples(server.http), "inventory_expiry_lateness_seconds_count"))

    eventually(lambda: total(samples(server.http), "inventory_outcomes_total", script="compensate"))
    found = samples(server.http)
    requests = "inventory_request_seconds_count"
    assert total(found, requests, route="reserve", code="ok") == 30
    assert total(found, requests, route="reserve", code="insufficient_stock") == 10
    assert total(found, "inventory_outcomes_total", script="reserve", code="ok") == 31
    assert total(found, "inventory_script_seconds_count", script="reserve") >= 41
    assert total(found, "inventory_step_seconds_count", step="commit") >= 33
    assert total(found, "inventory_batch_size_sum") >= 43
    assert not re.search("SECRET-SKU|order-1", server.http.get("/metrics").text)


def test_observing_many_values_at_once_counts_as_the_library_does():
    kind, values = type(metrics.BATCH_SIZE), [9, 0, 1, 1, 1.5, 2, 5, 5.5]
    together, singly = (kind("size", "", buckets=(1, 2, 3, 5), registry=None) for _ in range(2))
    together.observe_all(values)
    for value in values:
        singly.observe(value)
    ours, theirs = (
        [sample for sample in each.collect()[0].samples if sample.name != "size_created"]
        for each in (together, singly)
    )
    assert ours == theirs


async def test_alert_rules_use_only_metrics_that_exist(shop, service):
    assert refusal(await shop.http.get("/metrics")) == (403, "forbidden")
    shop.id, own = await service.default_store_id(), shop.id
    text = (await (await shop.client("read")).get("/metrics")).text
    shop.id = own
    exposed = set(re.findall(r"^# TYPE (\w+)", text, re.MULTILINE))
    used = {re.sub("_(count|bucket)$", "", name) for name in re.findall(r"inventory_\w+", RULES)}
    assert used
    assert used <= exposed


def test_traces_reach_a_collector_and_hold_no_key(deployment):
    received = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Collector) as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        deployment.environment |= {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}",
            "OTEL_BSP_SCHEDULE_DELAY": "100",
        }
        server = deployment.serve()
        ok(server.http.post("/v1/restocks", json={"id": "r", "lines": lines({"A": 1})}))
        ok(server.http.get("/v1/stock/A"))  # With its key now known, the fast lane could take it.
        wanted = (b"/v1/restocks", b"/v1/stock/A", b"batch", b"recall", b"decide", b"commit")
        eventually(lambda: all(word in b"".join(received) for word in wanted))
        server.stop()
        collector.shutdown()
    assert ADMIN_KEY.encode() not in b"".join(received)


def test_while_tracing_is_off_no_tracer_is_imported():
    code = "import sys, inventory.runtime, inventory.api.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "inventory.telemetry.tracing" in loaded
    assert not {"opentelemetry.sdk.trace", "opentelemetry.instrumentation"} & set(loaded)


@pytest.mark.parametrize("cleaned", ["*", "*/*", "*/counter*"])
def test_metrics_go_on_after_their_temporary_files_are_cleaned(deployment, tmp_path, cleaned):
    (temporary := tmp_path / "temporary").mkdir()
    deployment.environment["TMPDIR"] = str(temporary)
    server = deployment.serve()
    for sku in "AB":
        found = list(temporary.glob(f"inventory-metrics-{cleaned}"))
        assert found
        for path in found:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        ok(server.http.post("/v1/restocks", json={"id": sku, "lines": lines({sku: 1})}))
        text = server.http.get("/metrics").raise_for_status().text
        assert 'inventory_outcomes_total{code="ok",script="restock"} 1.0' in text
        assert 'inventory_failures_total{kind="internal_error"} 0.0' in text
    assert server.stop() == 0
