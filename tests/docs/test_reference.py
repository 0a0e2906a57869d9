"""The manual keeps up with the product."""

import re
import subprocess
from pathlib import Path

import pytest

from inventory.contract.operations import OPERATIONS
from inventory.contract.refusals import KINDS
from tests.support.process import ADMIN_KEY
from tests.support.shop import ok

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
MANUAL = "\n".join(page.read_text() for page in PAGES)


def test_the_readmes_first_screen_leads_to_a_paid_reservation(deployment):
    server = deployment.serve()
    [commands] = re.findall(r"KEY=.*?\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    script = commands.replace("http://127.0.0.1:8000", server.url)
    subprocess.run(["sh", "-ec", f"KEY={ADMIN_KEY}\n{script}"], check=True, capture_output=True)
    assert ok(server.http.get("/v1/reservations/order-1"))["state"] == "confirmed"


def test_every_route_refusal_setting_and_metric_is_in_the_manual():
    source = "".join(path.read_text() for path in (ROOT / "inventory").rglob("*.py"))
    settings = re.findall(r'\("([A-Z_]{3,})"', (ROOT / "inventory" / "settings.py").read_text())
    names = [
        *(re.sub(r"{\w+}", "{}", route.path) for route in OPERATIONS),
        *(f"`{code}`" for code in KINDS),
        *(f"INVENTORY_{name}" for name in settings),
        *re.findall(r'(?:Histogram|Counter)\(\s*"(inventory_\w+)"', source),
    ]
    manual = re.sub(r"{\w+}", "{}", MANUAL)
    assert [name for name in names if name not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
