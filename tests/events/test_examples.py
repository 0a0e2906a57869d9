import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from inventory import settings
from tests.support.process import eventually, free_port
from tests.support.shop import lines, ok

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run(tmp_path):
    """Starts Python, and gives the process and a function that waits for its lines."""

    def run(*arguments, env=None):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.txt"
        with path.open("w") as out:
            command = [sys.executable, *map(str, arguments)]
            process = subprocess.Popen(command, env=env, stdout=out, stderr=subprocess.STDOUT)
        stack.enter_context(process)
        stack.callback(process.kill)

        def said(count):
            def printed():
                return [line for line in path.read_text().splitlines() if "POST /" not in line]

            eventually(lambda: len(printed()) >= count)
            return printed()

        said(1)
        return process, said

    with ExitStack() as stack:
        yield run


def test_the_examples_and_the_alerts_command_hear_an_alert(deployment, run):
    deployment.configure(webhook_allowed_networks="127.0.0.1")
    http, port, sku = deployment.serve().http, free_port(), "TEE\u202e"
    hook = ok(http.post("/v1/webhooks", json={"id": "w", "url": f"http://127.0.0.1:{port}"}))
    with_secret = {**os.environ, "WEBHOOK_SECRET": hook["secret"]}
    _, receiver = run(EXAMPLES / "webhook_receiver.py", port, env=with_secret)
    _, subscriber = run(EXAMPLES / "subscriber.py", deployment.urls.redis)
    command, alerts = run("-m", "inventory", "alerts", env=deployment.environment)
    ok(http.post("/v1/restocks", json={"id": "r", "lines": lines({sku: 10})}))
    ok(http.post("/v1/reservations", json={"order_id": "o", "lines": lines({sku: 1})}))
    assert subscriber(2) == ["Listening", r"stock.low 'TEE\u202e': 9 left"]
    assert receiver(2) == ["Listening", r"stock.low 'TEE\u202e'"]
    assert alerts(2)[1].endswith(r"stock.low        TEE\u202e: 9 available, threshold 10")
    assert httpx.post(hook["url"], content=b"{}").status_code == 401
    command.send_signal(signal.SIGINT)
    assert command.wait(30) == 0
    assert len(alerts(2)) == 2
    refused = deployment.run("alerts", "--after", "99")
    assert refused.stderr.startswith("Error: `--after`: the store's events end at")


@pytest.mark.parametrize(
    ("name", "value"),
    [("EVENT_DAYS", "0"), ("EVENT_DAYS", "a week"), ("WEBHOOK_ALLOWED_NETWORKS", "localhost")],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"INVENTORY_{name}", value)
    with pytest.raises(settings.SetupError, match=f"INVENTORY_{name} must"):
        settings.load()
