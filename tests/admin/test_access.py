import subprocess
import sys

import httpx
import pytest

from inventory.admin import limits
from inventory.admin.app import PAGES
from inventory.contract.refusals import Unavailable
from inventory.ledger.access import keys
from inventory.ledger.stock import summaries
from tests.admin.pages import Page, Visitor
from tests.support.shop import Shop, refusal

ROUTES = [(*route.http_methods, *route.paths) for route in PAGES]
FORMS = [path for method, path in ROUTES if method == "POST"]


async def test_every_page_and_form_needs_a_session(site):
    stranger = Visitor(site)
    for method, path in [*ROUTES, ("GET", "")]:
        response = await stranger.http.request(method, f"/admin{path}")
        assert response.url.path == "/admin/sign-in", path


async def test_the_root_leads_to_the_dashboard_and_other_paths_to_the_api(admin):
    assert (await admin.follow("/")).url.path == "/admin"
    assert refusal(await admin.http.get("/administrators")) == (404, "not_found")
    assert refusal(await admin.http.get("/v1/stock")) == (401, "unauthorized")
    missing = await admin.open("/nowhere")
    assert (missing.status, "There is no such page." in missing.text) == (404, True)


async def test_pages_and_errors_are_guarded_and_only_static_files_are_cached(admin):
    for path in ("", "/nowhere", "/sku", "/stock.csv", "/static/logo.svg"):
        headers = (await admin.http.get(f"/admin{path}")).headers
        assert headers["content-security-policy"].startswith("default-src 'none'"), path
        assert ("immutable" if "static" in path else "no-store") in headers["cache-control"], path


async def test_a_wrong_key_is_refused_and_not_shown_again(site):
    visitor = Visitor(site)
    page = await visitor.send(await visitor.open(""), "/sign-in", key="inv_mistyped")
    assert (page.status, "unknown or revoked" in page.text) == (401, True)
    assert "inv_mistyped" not in page.response.text
    assert (await visitor.open("")).url.path == "/admin/sign-in"


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_signing_in_gives_a_new_guarded_cookie_without_the_key(site, shop, scheme):
    visitor = Visitor(site, f"{scheme}://inventory")
    key = await keys.create(shop.service.ledger, shop.id, "read")
    form = await visitor.open("/stock", q="A&B")
    before = visitor.http.cookies["inventory_session"]
    page = await visitor.send(form, "/sign-in", key=f" {key} ")
    assert page.url.raw_path == b"/admin/stock?q=A%26B"
    cookie = page.response.history[0].headers["set-cookie"]
    assert {"HttpOnly", "SameSite=lax", "Path=/admin"} <= set(cookie.split("; "))
    assert ("Secure" in cookie) == (scheme == "https")
    assert before not in cookie
    assert key not in cookie + page.response.text


@pytest.mark.parametrize("place", ["//elsewhere/", "@elsewhere", "/../v1/stock", "/a?\r\nb: c"])
async def test_signing_in_leads_only_to_the_dashboard(admin, place):
    page = await admin.send(await admin.open("/sign-in", next=place), "/sign-in", key=admin.key)
    assert page.url == "http://inventory/admin"


async def test_a_session_ends_at_once_when_its_key_is_revoked(admin, shop):
    await shop.restock({"A": 1})
    page = await admin.open("/sku", sku="A")
    await keys.revoke(shop.service.ledger, admin.key)
    assert "your change was not made" in (await admin.send(page, "/sku/restock", quantity=1)).text
    assert await shop.counts("A") == (1, 0, 1)


async def test_a_session_ends_with_time(admin, clock):
    await clock.advance(limits.SESSION_HOURS * 3600 - 600)
    assert (await admin.open("")).url.path == "/admin"
    await clock.advance(601)
    assert (await admin.open("")).url.path == "/admin/sign-in"


async def test_a_copy_of_the_cookie_is_useless_after_signing_out(admin, site):
    copy = Visitor(site)
    copy.http.cookies = httpx.Cookies(admin.http.cookies)
    assert (await copy.open("")).url.path == "/admin"
    await admin.send(await admin.open(""), "/sign-out")
    assert (await copy.open("")).url.path == "/admin/sign-in"


async def test_every_form_needs_this_sessions_csrf_token(admin, site, shop):
    other = await Visitor(site).sign_in(shop)
    _, theirs = (await other.open("")).form("/sign-out")
    for path in [*FORMS, "/sign-in", "/sign-out"]:
        for csrf_token in ("", "é", theirs["csrf_token"]):
            page = Page(await admin.http.post(f"/admin{path}", data={"csrf_token": csrf_token}))
            assert (page.status, "another site" in page.text) == (403, True), path


async def test_a_form_from_a_neighbouring_site_is_refused(admin, shop):
    await shop.restock({"A": 1})
    page, headers = await admin.open("/sku", sku="A"), {"sec-fetch-site": "same-site"}
    assert (await admin.send(page, "/sku/restock", headers, quantity=1)).status == 403
    assert await shop.counts("A") == (1, 0, 1)


@pytest.mark.parametrize(
    ("role", "allowed"),
    [
        ("read", set()),
        ("checkout", {"/reservation/release"}),
        ("fulfilment", {"/sku/restock", "/stock/add"}),
        ("admin", set(FORMS)),
    ],
)
async def test_a_role_is_offered_and_allowed_only_its_own_forms(site, shop, role, allowed):
    await shop.location("east", 1)
    await shop.restock({"A": 1})
    await shop.reserve("o", {"A": 1})
    visitor = await Visitor(site).sign_in(shop, role)
    paths = "/stock", "/sku", "/reservation", "/locations"
    pages = [await visitor.open(path, sku="A", order_id="o") for path in paths]
    offered = {path for path in FORMS for page in pages if page.form(path)}
    assert offered == allowed or role == "admin"
    _, csrf_token = pages[0].form("/sign-out")
    for path in FORMS:
        answer = await visitor.http.post(f"/admin{path}", data=csrf_token)
        assert ("needs a key with the role" not in answer.text) == (path in allowed), path
    for path in ("/webhooks", "/import", "/stock.csv", "/stock.xlsx"):
        answer = await visitor.http.get(f"/admin{path}")
        assert answer.status_code == (200 if role == "admin" else 403)


async def test_a_session_sees_only_its_own_store(admin, service, app):
    other = await Shop.open(service, app)
    await other.restock({"THEIRS": 1})
    await other.reserve("THEIRS", {"THEIRS": 1})
    for path in ("", "/stock", "/reservations"):
        assert "THEIRS" not in (await admin.open(path)).text
    assert (await admin.open("/sku", sku="THEIRS")).status == 404
    assert (await admin.open("/reservation", order_id="THEIRS")).status == 404


async def test_pages_may_load_only_what_the_service_itself_serves(admin):
    for page in (await admin.open(""), await admin.open("/sign-in"), await admin.open("/none")):
        policy = page.response.headers["content-security-policy"]
        sources = {source for rule in policy.split(";") for source in rule.split()[1:]}
        assert (policy.startswith("default-src 'none'"), sources) == (True, {"'none'", "'self'"})
        assert page.response.headers["cache-control"] == "no-store"
        for tag, given in page.tags:
            if tag in ("link", "script", "img"):
                asset = await admin.http.get(given.get("src") or given["href"])
                assert (asset.status_code, asset.url.host) == (200, "inventory")
                assert "immutable" in asset.headers["cache-control"]


@pytest.mark.parametrize(("error", "status"), [(Unavailable("Away"), 503), (KeyError("x"), 500)])
async def test_a_failure_is_a_page_that_keeps_its_cause_to_the_log(
    admin, monkeypatch, error, status
):
    async def fail(*_):
        raise error

    monkeypatch.setattr(summaries, "totals", fail)
    page = await admin.open("")
    assert (page.status, "Go to the overview" in page.text) == (status, True)
    assert "KeyError" not in page.text


async def test_any_process_honours_a_session_and_none_logs_a_secret(deployment):
    deployment.configure(log_level="debug")
    first, second = deployment.serve(), deployment.serve()
    key = deployment.environment["INVENTORY_ADMIN_KEY"]
    async with httpx.AsyncClient(follow_redirects=True) as http:
        action, fields = Page(await http.get(first.url)).form("/sign-in")
        await http.post(second.url + action, data=fields | {"key": key})
        for server in (first, second):
            assert (await http.get(server.url)).url.path == "/admin"
        secrets = key, http.cookies["inventory_session"]
    written = "".join(s.err.read_text() + s.out.read_text() for s in (first, second))
    assert [secret for secret in secrets if secret in written] == []


def test_only_serving_loads_the_web_framework():
    check = "import sys, inventory.runtime; sys.exit('litestar' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
