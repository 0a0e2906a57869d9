import os
import re
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import redis

from inventory.embedded import locks
from inventory.embedded.layout import Layout
from tests.support.process import Deployment, eventually, scratch
from tests.support.shop import lines, ok


@pytest.fixture
def embedded(tmp_path):
    with scratch(0o700) as folder:
        deployment = Deployment(tmp_path, data_dir=folder / "my data")
        deployment.layout = Layout(folder / "my data")
        yield deployment
        deployment.stop()
        eventually(lambda: nothing_runs(deployment.layout))
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def server_pids(layout):
    """Redis's and Postgres's."""
    files = layout.run / "redis.pid", layout.postgres / "postmaster.pid"
    return [int(file.read_text().split()[0]) for file in files]


def nothing_runs(layout):
    return all(map(locks.is_free, layout.run.glob("*.lock")))


def first_start(embedded):
    """Follows the greeting's instructions, and gives the server and its key's header."""
    server = embedded.serve(workers=2)
    greeting = server.out.read_text()
    for line in re.findall(r"^  (curl .*)", greeting, re.MULTILINE):
        subprocess.run(f"{line} --silent --fail", shell=True, check=True, capture_output=True)
    return server, {"Authorization": f"Bearer {re.search(r'inv_[0-9a-f]+', greeting)[0]}"}


def test_the_first_start_shows_a_key_once_and_data_survives_ctrl_c(embedded):
    server, key = first_start(embedded)
    url = re.search(r"stock:alert on (\S+):$", server.out.read_text(), re.MULTILINE)[1]
    with redis.Redis.from_url(url) as subscriber:
        assert subscriber.config_get("port") == {"port": "0"}
    for folder in (embedded.layout.run, embedded.layout.postgres):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert embedded.run("verify").returncode == 0
    ok(server.http.get("/health/ready"))

    os.killpg(server.process.pid, signal.SIGINT)
    assert server.process.wait(30) == 0
    assert nothing_runs(embedded.layout)

    again = embedded.serve()
    assert "inv_" not in again.out.read_text()
    assert ok(again.http.get("/v1/stock/TEE-M", headers=key))["available"] == 8


@pytest.mark.parametrize("killed", ["service", "service and keeper", "everything"])
def test_the_next_start_recovers_from_kill_9(embedded, killed):
    server, key = first_start(embedded)
    _, postgres = server_pids(embedded.layout)
    keeper = os.getpgid(postgres)
    if killed == "everything":
        os.killpg(keeper, signal.SIGKILL)
        os.killpg(server.process.pid, signal.SIGKILL)
    else:
        if killed == "service and keeper":
            os.kill(keeper, signal.SIGKILL)
        server.process.kill()
    server.process.wait()

    again = embedded.serve(port=server.port)
    order = {"order_id": "next", "lines": lines({"TEE-M": 9})}
    answer = again.http.post("/v1/reservations", json=order, headers=key)
    assert answer.json()["shortages"][0]["available"] == 8


def test_a_server_that_dies_is_started_again(embedded):
    server, key = first_start(embedded)
    for pid in server_pids(embedded.layout):
        os.kill(pid, signal.SIGKILL)
    path = "/v1/reservations/1001/confirm"
    eventually(lambda: server.http.post(path, headers=key).status_code == 200)


def test_the_servers_stop_when_their_folder_is_deleted(embedded):
    embedded.serve()
    servers = [psutil.Process(pid) for pid in server_pids(embedded.layout)]
    gone = embedded.layout.data_dir.rename(embedded.layout.data_dir.with_name("deleted"))
    shutil.rmtree(gone, ignore_errors=True)  # The servers remove files too, as they stop.
    _, alive = psutil.wait_procs(servers, timeout=30)
    for server in alive:
        server.kill()
    assert alive == []


def test_a_file_named_inventory_in_the_current_folder_is_not_run(embedded, tmp_path):
    (tmp_path / "inventory.py").write_text("raise SystemExit('the wrong inventory')")
    command = [Path(sys.executable).with_name("inventory"), "stores", "list"]
    run = subprocess.run(command, cwd=tmp_path, env=embedded.environment, capture_output=True)
    assert (run.stdout, run.stderr) == (b"default\n", b"")
