import json
import re
from pathlib import Path

import pytest

from tests.support.shop import ok, part_of

MANUAL = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text()
RECIPES = dict(section.split("\n", 1) for section in MANUAL.split("\n## ")[1:])
EXCHANGE = re.compile(r"^([A-Z]+) (/\S+)(.*?)\n(\d{3})([^\n]*)\n", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("title", RECIPES)
async def test_a_recipe_works_as_written(shop, title):
    blocks = "".join(re.findall(r"```http\n(.*?)```", RECIPES[title], re.DOTALL))
    assert blocks
    assert EXCHANGE.sub("", blocks) == ""
    for method, path, body, status, shown in EXCHANGE.findall(blocks):
        answer = ok(await shop.http.request(method, path, content=body), int(status))
        expected = json.loads(shown or "{}")
        assert part_of(answer, expected) == expected
