from playwright.async_api import expect

from inventory.contract.operations import OPERATIONS


async def test_it_shows_every_route_and_sends_a_request_within_its_policy(page, shop):
    await page.goto("/docs")
    await expect(page.locator(".opblock")).to_have_count(len(OPERATIONS))
    await page.get_by_role("button", name="Authorize", exact=True).click()
    await page.locator(".modal-ux input").fill(shop.key)
    await page.keyboard.press("Enter")
    await page.locator(".modal-ux .btn-done").click()
    restock = page.locator("#operations-stock-restock")
    await restock.locator(".opblock-summary-control").click()
    await restock.get_by_role("button", name="Try it out").click()
    await restock.get_by_role("button", name="Execute").click()
    await expect(restock.locator(".live-responses-table tbody")).to_contain_text("201")
    assert await shop.counts("TEE-M") == (2, 0, 2)
