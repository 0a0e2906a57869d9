"""Timed messages in many orders of arrival. MODEL_STORES and MODEL_SEED choose the days."""

import os
from collections import Counter
from random import Random

from tests.model.late_news import KINDS, check_a_day, make_up_a_day

DAYS = int(os.environ.get("MODEL_STORES", "20")) // 2
SEED = int(os.environ.get("MODEL_SEED", "0"))


async def test_late_news_is_harmless(shop, clock):
    random, reached = Random(SEED), Counter()
    for _ in range(DAYS):
        reached += await check_a_day(shop, clock, random, make_up_a_day(random))
    print(*sorted(reached.items()), sep="\n")
    assert {kind for case, kind in reached if case == "counted already"} == set(KINDS) - {"count"}
    assert {"below zero", "made up", "orders compared"} <= {case for case, _ in reached}
