import pytest
from playwright.async_api import expect

from inventory.ledger.access import keys
from tests.support.shop import ok


async def tab_to(page, target):
    for _ in range(60):
        if await target.evaluate("element => element === document.activeElement"):
            return
        await page.keyboard.press("Tab")
    pytest.fail("The keyboard cannot reach it.")


async def test_the_overview_follows_trade_without_moving_the_keyboard(page, shop):
    holds = page.get_by_role("link", name="Open holds")
    await holds.focus()
    await shop.restock({"TEE": 12})
    await shop.reserve("cart", {"TEE": 12})
    await expect(holds.locator("strong")).to_have_text("1")
    await expect(holds).to_be_focused()
    await expect(page.locator("#urgent tbody tr")).to_have_text("TEE Out 12 0", use_inner_text=True)
    await expect(page.locator("#holds")).to_contain_text("12 \N{MULTIPLICATION SIGN} TEE")
    await expect(page.get_by_role("img", name="1 in the last 24 hours")).to_be_visible()
    await expect(page.locator("footer")).to_have_text("Times are in Asia/Tokyo.")


async def test_the_overview_says_when_it_is_not_live_and_leaves_with_the_key(page, shop):
    await page.context.set_offline(True)
    await expect(page.locator("#pulse")).to_have_text("Reconnecting")
    await page.context.set_offline(False)
    await expect(page.locator("#pulse")).to_have_text("Live")
    await keys.revoke(shop.service.ledger, shop.key)
    await expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


async def test_a_sku_is_found_restocked_and_counted_by_keyboard_alone(page, shop):
    await shop.restock({"TEE-M": 2, "MUG": 5})
    await tab_to(page, page.get_by_role("link", name="Stock", exact=True))
    await page.keyboard.press("Enter")
    await page.wait_for_url("/admin/stock")
    await page.keyboard.type("/tee\n")
    await page.wait_for_url("/admin/stock?q=tee")
    await tab_to(page, page.get_by_role("link", name="TEE-M"))
    await page.keyboard.press("Enter")
    await tab_to(page, page.get_by_label("Quantity received"))
    await page.keyboard.type("10\n")
    await expect(page.get_by_role("status")).to_have_text("Stock added.")
    assert await shop.counts("TEE-M") == (12, 0, 12)
    await tab_to(page, page.locator("#count summary"))
    await page.keyboard.press("Enter")
    await page.keyboard.press("Tab")
    await page.keyboard.type("11\n")
    await expect(page.get_by_role("status")).to_have_text("Count recorded.")
    assert await shop.counts("TEE-M") == (11, 0, 11)


async def test_a_double_click_acts_once(page, shop):
    await shop.restock({"A": 1})
    await page.goto("/admin/sku?sku=A")
    await page.get_by_label("Quantity received").fill("5")
    await page.get_by_role("button", name="Add stock").dblclick()
    await expect(page.locator("#figures strong").first).to_have_text("6")
    assert await shop.counts("A") == (6, 0, 6)


async def test_a_stale_count_shows_a_conflict(page, shop):
    await shop.restock({"A": 10})
    await page.goto("/admin/sku?sku=A")
    await shop.adjust("A", -2)
    await page.locator("#count summary").click()
    await page.get_by_label("Counted").fill("9")
    await page.get_by_role("button", name="Record count").click()
    await expect(page.get_by_role("alert")).to_contain_text("default now has 8 on hand")
    await expect(page.get_by_role("alert")).to_be_focused()
    await expect(page.get_by_label("Counted")).to_have_value("9")
    assert await shop.counts("A") == (8, 0, 8)


async def test_a_release_asks_first(page, shop):
    await shop.restock({"A": 3})
    await shop.reserve("#1001", {"A": 3}, confirm=True)
    await page.goto("/admin/reservations")
    await page.get_by_role("link", name="#1001").click()
    await page.wait_for_url("/admin/reservation?*")
    ask, release = page.get_by_text("Release…"), page.get_by_role("button", name="Release order")
    await ask.click()
    await page.keyboard.press("Escape")
    await expect(release).to_be_hidden()
    await ask.click()
    await release.click()
    await expect(page.locator("h1")).to_contain_text("Released")
    assert await shop.counts("A") == (3, 0, 3)


async def test_markup_stays_text_through_a_live_update_too(page, shop):
    markup = '<b id="made">"A" & B</b>'
    await shop.restock({markup: 1}, reason=markup)
    await page.get_by_role("link", name=markup).click()
    await expect(page.locator("h1")).to_contain_text(markup)
    await expect(page.locator("#movements")).to_contain_text(markup)
    await expect(page.locator("#made")).to_have_count(0)


async def test_scripts_cannot_read_the_session(page):
    assert "inventory_session" in [cookie["name"] for cookie in await page.context.cookies()]
    assert "inventory_session" not in await page.evaluate("document.cookie")


UNFIT = """() => [
  ...[document.documentElement, ...document.querySelectorAll(".card, .side nav")]
    .filter((box) => box.scrollWidth > box.clientWidth + 1),
  ...[...document.querySelectorAll("input:not([type=hidden]), select")]
    .filter((field) => !field.labels.length && !field.ariaLabel),
].map((element) => element.outerHTML.slice(0, 120))"""


@pytest.mark.parametrize("width", [360, 1280])
async def test_every_page_fits_the_screen_and_labels_its_fields(page, shop, width):
    name = "W" * 120
    await shop.location(name, 1, name=name)
    await shop.restock_at(name, {name: 4})
    ok(await shop.reserve(name, {name: 1}, customer_id=name))
    await page.set_viewport_size({"width": width, "height": 740})
    details = f"/sku?sku={name}", f"/reservation?order_id={name}", f"/locations?code={name}"
    for path in ("", "/stock", "/reservations", "/webhooks", "/import", *details):
        assert (await page.goto(f"/admin{path}")).ok
        assert await page.evaluate(UNFIT) == [], path
