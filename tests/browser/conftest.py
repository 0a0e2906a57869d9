"""Headless Chromium against `inventory serve`. Run only with BROWSER_TESTS=1."""

import os
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from inventory import runtime
from inventory.api.app import create_app
from tests.support.process import Deployment, new_database
from tests.support.shop import Shop

PATIENCE_MS = 30_000


@pytest.fixture(scope="session")
async def browser():
    if os.environ.get("BROWSER_TESTS") != "1":
        pytest.skip("set BROWSER_TESTS=1, or run `make test-browser`")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.fail("There is no chromium on PATH. On Debian: apt-get install chromium")
    expect.set_options(timeout=PATIENCE_MS)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        yield browser
        await browser.close()


@pytest.fixture(scope="session")
async def served(browser, urls, tmp_path_factory):
    """The address of two workers, and a service in this process on the same database."""
    own = await new_database(urls)
    with Deployment.on(own, tmp_path_factory.mktemp("served")) as deployment:
        server = deployment.serve(workers=2)
        async with runtime.connect(own) as service:
            yield server.url, service, create_app(service)


@pytest.fixture
async def shop(served):
    _, service, app = served
    shop = await Shop.open(service, app)
    shop.key = shop.http.headers["authorization"].removeprefix("Bearer ")
    yield shop
    assert await shop.differences() == []


@pytest.fixture
async def page(browser, served, shop):
    """Signed in by keyboard. No test may raise a script error, or call another host."""
    url, faults = served[0], []
    context = await browser.new_context(base_url=url, timezone_id="Asia/Tokyo")
    context.set_default_timeout(PATIENCE_MS)
    page = await context.new_page()
    page.on("pageerror", faults.append)
    page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
    await page.goto("/")
    await expect(page.get_by_label("Key")).to_be_focused()
    await page.keyboard.type(shop.key)
    await page.keyboard.press("Enter")
    await page.wait_for_url("/admin")
    yield page
    await context.close()
    assert faults == []
