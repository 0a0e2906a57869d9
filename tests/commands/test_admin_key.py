import re

import httpx
import pytest

from tests.admin.pages import Page
from tests.support.process import ADMIN_KEY, eventually, free_port


def status(server, key):
    return server.http.get("/v1/movements", headers={"Authorization": f"Bearer {key}"}).status_code


def first_key(server):
    shown = re.search(r"shown only this once: (\S+)", server.out.read_text())
    return shown and shown[1]


def test_a_short_key_is_refused(deployment):
    deployment.configure(admin_key="hunter2hunt")
    refused = deployment.run("serve", "--port", free_port())
    assert refused.returncode == 1
    assert "INVENTORY_ADMIN_KEY must have at least 12 characters" in refused.stderr
    assert "hunter2" not in refused.stderr


@pytest.mark.parametrize("then", ["", "twelve-chars"], ids=["unset", "changed"])
def test_the_key_and_its_sessions_end_with_the_setting_and_no_other_key_does(deployment, then):
    old = deployment.serve()
    made = deployment.run("keys", "create", "--role=admin", "--name=INVENTORY_ADMIN_KEY").stdout
    with httpx.Client(base_url=old.url, follow_redirects=True) as browser:
        action, fields = Page(browser.get("/admin")).form("/sign-in")
        assert browser.post(action, data=fields | {"key": ADMIN_KEY}).url.path == "/admin"
        assert status(old, ADMIN_KEY) == 200
        deployment.configure(admin_key=then)
        new = deployment.serve()
        assert browser.get("/admin").url.path == "/admin/sign-in"
    assert status(new, ADMIN_KEY) == 401
    eventually(lambda: status(old, ADMIN_KEY) == 401)
    assert [status(new, key) for key in f"{made} {then}".split()] == [200] * (1 + bool(then))
    assert not first_key(new)


def test_unsetting_the_only_key_gives_a_first_key_which_outlasts_the_setting(deployment):
    deployment.serve().stop()
    deployment.configure(admin_key="")
    key = first_key(deployment.serve())
    for setting in (key, ADMIN_KEY, ""):
        deployment.configure(admin_key=setting)
        server = deployment.serve()
        assert (status(server, key), first_key(server)) == (200, None)
