import json
import re
import resource
import socket
from contextlib import ExitStack, suppress
from functools import partial

import asyncpg
import httpx
import pytest
import redis

from tests.support.process import ADMIN_KEY, Deployment, eventually, free_port
from tests.support.shop import lines, ok, refusal


def test_holds_expire_and_alerts_are_published_with_nobody_asking(deployment):
    http = deployment.serve(workers=2).http
    with redis.Redis.from_url(deployment.urls.redis) as client, client.pubsub() as channel:
        channel.subscribe("stock:alert")
        channel.get_message(timeout=10)
        ok(http.post("/v1/restocks", json={"id": "r", "lines": lines({"A/B 10%": 10})}))
        order = {"order_id": "gid://shop/7", "lines": lines({"A/B 10%": 1}), "ttl_seconds": 1}
        ok(http.post("/v1/reservations", json=order))
        heard = [json.loads(channel.get_message(timeout=30)["data"]) for _ in range(2)]
    assert [alert["type"] for alert in heard] == ["stock.low", "stock.recovered"]
    assert ok(http.get("/v1/reservations/gid%3A%2F%2Fshop%2F7"))["state"] == "expired"
    assert ok(http.get("/v1/stock/A%2FB%2010%25"))["available"] == 10


async def test_logs_are_json_with_request_ids_and_tracebacks_and_no_secrets(deployment):
    deployment.configure(log_level="debug")
    server = deployment.serve()
    server.http.post("/v1/reservations/o/lock", json={"token": "a-lock-token"})
    server.http.get("/v1/movements", headers={"Authorization": "Bearer a-wrong-key"})
    connection = await asyncpg.connect(deployment.urls.database)
    await connection.execute("DROP TABLE inventory.movements")
    await connection.close()
    failed = server.http.get("/v1/movements", headers={"X-Request-ID": "trace-7"})
    assert (failed.json()["code"], failed.headers["x-request-id"]) == ("internal_error", "trace-7")
    assert server.stop() == 0
    log = server.err.read_text()
    [failure] = [line for line in map(json.loads, log.splitlines()) if line["level"] == "error"]
    assert (failure["request_id"], failure["exception"][:9]) == ("trace-7", "Traceback")
    for secret in (ADMIN_KEY, "a-lock-token", "a-wrong-key"):
        assert secret not in log + server.out.read_text()


def test_keys_work_at_once_in_their_own_store_until_revoked(deployment):
    http = deployment.serve().http
    assert deployment.run("stores", "create", "outlet").returncode == 0
    assert "exists already" in deployment.run("stores", "create", "outlet").stderr
    assert "no store" in deployment.run("keys", "create", "--role=read", "--store=x").stderr
    [key] = deployment.run("keys", "create", "--role=read", "--store=outlet").stdout.split()
    http.post("/v1/restocks", json={"id": "r", "lines": lines({"A": 1})})
    http.headers["Authorization"] = f"Bearer {key}"
    assert ok(http.get("/v1/movements"))["items"] == []
    listed = deployment.run("keys", "list", "--store=outlet").stdout
    assert listed.split("\t")[1:4] == ["outlet", "read", "active"]
    assert key not in listed
    assert deployment.run("keys", "revoke", listed.split("\t")[0]).returncode == 0
    eventually(lambda: http.get("/v1/movements").status_code == 401, seconds=5)


def assert_one_line(run, words):
    assert run.returncode == 1
    [line] = run.stderr.splitlines()
    assert words in line
    assert "hunter2" not in line


def test_a_port_in_use_gives_one_line(deployment):
    # With the option that the workers' own sockets have, which would let it share the port.
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        run = deployment.run("serve", "--port", taken.getsockname()[1])
    assert_one_line(run, "already in use")


@pytest.mark.parametrize(
    ("setting", "url", "words"),
    [
        ("redis_url", "redis://:hunter2@127.0.0.1:{port}", "Redis is unavailable"),
        ("redis_url", "redis://u:hunter2/@127.0.0.1", "INVENTORY_REDIS_URL must be"),
        ("database_url", "postgresql://u:hunter2@127.0.0.1:{port}/d", "Postgres is unavailable"),
        ("database_url", "postgresql://u:hunter2/@127.0.0.1/d", "DATABASE_URL is malformed"),
        ("database_url", "", "INVENTORY_DATABASE_URL is not set"),
    ],
)
def test_a_server_that_cannot_be_reached_gives_one_line(deployment, setting, url, words):
    deployment.configure(**{setting: url.format(port=free_port())})
    assert_one_line(deployment.run("serve", "--port", free_port()), words)


def test_a_data_folder_too_deep_for_a_socket_gives_one_line(tmp_path):
    run = Deployment(tmp_path, data_dir=tmp_path / ("x" * 100)).run("migrate")
    assert_one_line(run, "Shorten INVENTORY_DATA_DIR")


def test_the_manuals_plugin_adds_a_route_and_its_middleware_sees_orders(deployment, request):
    manual = (request.config.rootpath / "docs" / "operating.md").read_text()
    [source] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    closed = """
from litestar.exceptions import PermissionDeniedException

def closed(app):
    async def middleware(scope, receive, send):
        if scope["path"] == "/v1/reservations":
            raise PermissionDeniedException("Closed")
        await app(scope, receive, send)
    return middleware

class Sunday(InitPlugin):
    def on_app_init(self, app_config):
        app_config.middleware.append(closed)
        return app_config

sunday = Sunday()
"""
    (deployment.folder / "shop.py").write_text(source + closed)
    deployment.environment["PYTHONPATH"] = str(deployment.folder)
    server = deployment.launch(options=["--plugin=shop:plugin", "--plugin=shop:sunday"])
    eventually(server.has_started)
    http = server.http
    ok(http.post("/v1/restocks", json={"id": "r", "lines": lines({"A": 1})}))
    assert [ok(http.get("/shop/in-stock", params={"sku": sku})) for sku in "AB"] == [True, False]
    stranger = http.get("/shop/in-stock", headers={"Authorization": ""})
    assert (refusal(stranger), "x-request-id" in stranger.headers) == ((401, "unauthorized"), True)
    assert "/shop/in-stock" in ok(http.get("/openapi.json"))["paths"]
    assert 'route="in_stock"' in http.get("/metrics").text
    order = {"order_id": "o", "lines": lines({"A": 1})}
    assert refusal(http.post("/v1/reservations", json=order)) == (403, "forbidden")


@pytest.mark.parametrize("name", ["nowhere:plugin", "json:loads", "litestar.plugins:InitPlugin"])
def test_a_plugin_that_cannot_be_used_gives_one_line(deployment, name):
    assert_one_line(deployment.run("serve", "--port", free_port(), "--plugin", name), name)


def test_killed_workers_are_replaced_and_a_frozen_one_does_not_outlast_a_stop(deployment):
    def is_back():
        with suppress(httpx.TransportError):
            return server.worker()

    server = deployment.serve()
    for deaths in (1, 2):
        eventually(is_back).kill()
        eventually(lambda n=deaths: server.err.read_text().count("worker_replaced") == n)
    frozen = eventually(is_back)
    frozen.suspend()
    assert server.stop() == 0
    assert not frozen.is_running()


def test_a_worker_raises_its_limit_on_open_files_and_keeps_connections_within_it(deployment):
    def limited():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 400))

    deployment.start = partial(deployment.start, preexec_fn=limited)
    server = deployment.serve()
    worker = server.worker()
    assert worker.rlimit(resource.RLIMIT_NOFILE) == (400, 400)
    with ExitStack() as crowd:

        def join(count):
            for _ in range(count):
                last = crowd.enter_context(socket.create_connection(("127.0.0.1", server.port), 20))
            return last

        join(250)
        ok(server.http.post("/v1/restocks", json={"id": "r", "lines": lines({"A": 1})}))
        join(50)
        assert httpx.get(f"{server.url}/health/live").status_code == 503
        assert join(150).recv(1) == b""
        eventually(lambda: worker.num_fds() < 390, seconds=10)
    eventually(lambda: worker.num_fds() < 100)
    ok(server.http.get("/v1/stock/A"))


def test_a_worker_that_cannot_start_ends_the_service(deployment):
    source = "class Broken:\n    def on_app_init(self, _): 1 / 0\nplugin = Broken()"
    (deployment.folder / "broken.py").write_text(source)
    deployment.environment["PYTHONPATH"] = str(deployment.folder)
    run = deployment.run("serve", "--port", free_port(), "--plugin=broken:plugin")
    assert run.returncode == 1
    assert "ZeroDivisionError" in run.stderr
    assert "A worker failed as it started" in run.stderr
