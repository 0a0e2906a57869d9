from playwright.async_api import expect

from inventory.contract.operations import OPERATIONS


async def test_it_asks_for_a_key_and_shows_every_route_with_no_other_host(browser, served, shop):
    url, *_ = served
    page, fetched = await browser.new_page(viewport={"width": 390, "height": 800}), set()
    page.on("request", lambda request: fetched.add(request.url))
    await page.goto(f"{url}/docs")
    await page.get_by_label("API key").fill("wrong")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("alert")).to_contain_text("unknown")
    await page.get_by_label("API key").fill(shop.key)
    await page.keyboard.press("Enter")
    await page.locator("#reserve").wait_for()
    headings = await page.locator("h3").all_text_contents()
    assert {f"{route.method} {route.path}" for route in OPERATIONS} <= set(headings)
    await page.locator("#reserve summary", has_text="insufficient_stock").click()
    await expect(page.locator("#reserve pre", has_text="shortages")).to_be_visible()
    assert await page.evaluate("document.documentElement.scrollWidth") == 390
    await page.get_by_label("Find a route").fill("transfers")
    await expect(page.locator("nav a:visible")).to_have_text(["transfer"])
    await page.close()
    assert fetched == {f"{url}/docs", f"{url}/openapi.json"}
