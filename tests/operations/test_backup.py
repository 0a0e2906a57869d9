import os
import subprocess
from pathlib import Path

import pytest

from inventory.embedded.layout import Layout
from tests.faults.servers import program
from tests.support.process import ADMIN_KEY, Deployment, scratch
from tests.support.shop import lines, ok


@pytest.fixture
def embedded(tmp_path):
    with scratch(0o700) as folder:
        deployment = Deployment(tmp_path, data_dir=folder / "old", admin_key=ADMIN_KEY)
        deployment.spare = folder / "new"
        yield deployment
        deployment.stop()


def test_a_backup_restores_into_a_new_folder_and_never_over_data(embedded, tmp_path):
    file = tmp_path / "inventory.dump"
    assert "There is no data" in embedded.run("backup", file).stderr
    server = embedded.serve()
    server.http.post("/v1/restocks", json={"id": "r", "lines": lines({"A": 5})})
    order = {"order_id": "o", "lines": lines({"A": 2})}
    held = ok(server.http.post("/v1/reservations", json=order))
    assert embedded.run("backup", file).returncode == 0
    assert file.stat().st_mode & 0o077 == 0
    assert "Set a new INVENTORY_DATA_DIR" in embedded.run("restore", file).stderr
    ok(server.http.post("/v1/reservations/o/release"))
    lost = ok(server.http.get("/v1/events"))["next"]
    server.stop()

    embedded.configure(data_dir=embedded.spare)
    assert embedded.run("restore", file).returncode == 0
    http = embedded.serve().http
    assert ok(http.post("/v1/reservations", json=order), 200) == held
    assert ok(http.post("/v1/reservations/o/confirm"))["state"] == "confirmed"
    ok(http.post("/v1/reservations/o/fulfilments", json={"id": "f"}))
    assert "restored" in http.get("/v1/events", params={"after": lost}).json()["detail"]
    assert embedded.run("verify").returncode == 0


def test_a_backup_replaces_only_a_backup(embedded, tmp_path):
    embedded.serve()
    notes, other, whole, pipe = (tmp_path / name for name in ("notes", "other", "whole", "pipe"))
    notes.write_text("PGDMP is how a dump starts")
    os.mkfifo(pipe)
    database = Layout(Path(embedded.environment["INVENTORY_DATA_DIR"])).urls().database
    subprocess.run([program("psql"), "-qc", "CREATE TABLE public.till ()", database], check=True)
    for dump, options in ((other, ["--schema=public"]), (whole, [])):
        subprocess.run([program("pg_dump"), "-Fc", "-f", dump, *options, database], check=True)
    before = [file.read_bytes() for file in (notes, other, whole)]
    for file in (notes, other, whole, pipe):
        refused = embedded.run("backup", file)
        assert (refused.returncode, "is not a backup" in refused.stderr) == (1, True)
    assert [file.read_bytes() for file in (notes, other, whole)] == before

    empty, link = tmp_path / "empty", tmp_path / "link"
    empty.touch()
    link.symlink_to(empty)
    assert embedded.run("backup", empty).returncode == 0
    first = empty.read_bytes()
    # Two dumps of the same data in one second are the same bytes.
    assert embedded.run("stores", "create", "another").returncode == 0
    assert embedded.run("backup", link).returncode == 0
    assert link.is_symlink()
    assert empty.read_bytes() != first
