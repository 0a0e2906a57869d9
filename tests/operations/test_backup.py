import pytest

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
    server.stop()

    embedded.configure(data_dir=embedded.spare)
    assert embedded.run("restore", file).returncode == 0
    http = embedded.serve().http
    assert ok(http.post("/v1/reservations", json=order), 200) == held
    assert ok(http.post("/v1/reservations/o/confirm"))["state"] == "confirmed"
    assert embedded.run("verify").returncode == 0
