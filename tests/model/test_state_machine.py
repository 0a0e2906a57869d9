"""The service against a model of its contract, with faults between the calls.

MODEL_STORES sets how many stores are played, and MODEL_SEED plays other ones. `-s` shows how often
each outcome was reached.
"""

import asyncio
import os
from collections import Counter
from contextlib import AsyncExitStack, closing
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, note, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from inventory import logs, runtime
from inventory.admin.app import Dashboard
from inventory.api.app import create_app
from inventory.workers.follow_ups import resume_follow_ups
from tests.model import true_figure
from tests.model.calls import ROUTES, SKUS
from tests.model.comparison import Comparison
from tests.model.faults import Faults
from tests.support.clock import Clock
from tests.support.process import new_database
from tests.support.shop import Shop

STORES = int(os.environ.get("MODEL_STORES", "20"))
SEED = int(os.environ.get("MODEL_SEED", "0"))
STEPS = 30

seeds = st.integers(0, 2**32)


class World:
    """A database of its own, because its clock runs days ahead. Hypothesis needs its own loop."""

    def __init__(self, loop, service):
        self.run, self.service = loop.run_until_complete, service
        self.app = create_app(service, [Dashboard()])
        self.clock, self.reached = Clock(service), Counter()


@pytest.fixture
def world(urls):
    logs.configure("error")
    with closing(asyncio.new_event_loop()) as loop:
        run, stack = loop.run_until_complete, AsyncExitStack()
        connection = runtime.connect(run(new_database(urls)))
        yield World(loop, run(stack.enter_async_context(connection)))
        run(stack.aclose())
    logs.configure("info")


class Store(RuleBasedStateMachine):
    """Each rule ends with ordinary calls, so that a run with few kinds of rule still trades."""

    def __init__(self, world):
        super().__init__()
        self.world, self.run = world, world.run
        self.shop = self.run(Shop.open(world.service, world.app))
        self.comparison = Comparison(self.shop, world.clock, world.reached)
        self.faults, self.random = Faults(self.comparison), Random()

    def _reseed(self, number):
        # Hypothesis likes to repeat numbers, which must not repeat calls.
        self.random.seed(f"{SEED} {number} {len(self.comparison.history)}")

    def _check(self):
        self.run(self._come_to_rest())

    async def _come_to_rest(self):
        await asyncio.gather(*await resume_follow_ups(self.world.service))
        await self.comparison.check(self.random)
        await self.shop.store.batcher.drain()

    async def _call(self, call):
        response = await self.comparison.call(call)
        await self._come_to_rest()
        return response

    def _trade(self, calls=1):
        for _ in range(calls):
            self.run(self._call(self.comparison.caller(self.random).any()))

    @initialize(number=seeds)
    def open(self, number):
        self._reseed(number)
        self.run(self.comparison.open(self.random))
        self._check()

    @rule(number=seeds)
    def trade(self, number):
        self._reseed(number)
        self.run(self.faults.take_snapshot())
        self._trade(3)

    @rule(number=seeds, fault=st.sampled_from(Faults.BETWEEN_CALLS))
    def suffer(self, number, fault):
        self._reseed(number)
        if self.random.random() < 0.3:
            assert self.run(self.shop.differences()) == []
        self.run(getattr(self.faults, fault)())
        self.world.reached["fault", fault] += 1
        if self.random.random() < 0.4:
            read = self.random.choice([self.comparison.check_offers, self.comparison.check_reading])
            self.run(read(self.random))
            self.run(self.shop.store.batcher.drain())
        self._trade(2)

    @rule(number=seeds)
    def lose_a_worker(self, number):
        self._reseed(number)
        self.run(self.faults.die_before_commit(self.random))
        self._check()
        self._trade()

    @rule(number=seeds)
    def let_time_pass(self, number):
        self._reseed(number)
        self._trade(2)
        if self.random.random() < 0.5:
            self.run(self.comparison.leap())
            self._trade(self.random.choice([0, 0, 1]))  # The sweeper may be late.
            self.run(self.comparison.sweep())
            self._check()

    @rule(number=seeds)
    def try_a_figure(self, number):
        self._reseed(number)
        self._trade()
        self.run(true_figure.check_interfaces(self.shop))
        books = self.comparison.model.books
        for sku, at in self.random.sample([*books.levels, *((sku, None) for sku in SKUS * 2)], 3):
            if sku in books.policies:
                outcomes = self.run(true_figure.check_by_ordering(self.shop, self._call, sku, at))
                kind = "level" if at else "kit" if books.is_kit(sku) else "SKU"
                self.world.reached.update((f"figure of a {kind}", each) for each in outcomes)

    def teardown(self):
        for call in self.comparison.history:
            note(f"{call.rule.__name__} {call.target or ''} {call.body}")
        assert self.run(self.shop.differences()) == []


def test_the_service_does_what_the_model_does(world):
    plan = settings(
        max_examples=STORES,
        stateful_step_count=STEPS,
        deadline=None,
        database=None,
        # A step's call depends on those before it, so shrinking would take long and gain little.
        phases=[Phase.generate],
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(SEED)(lambda: Store(world)), settings=plan)
    for (name, outcome), times in sorted(world.reached.items(), key=str):
        print(name, outcome, times)
    succeeded = {name for name, outcome in world.reached if outcome in (200, 201)}
    assert succeeded == {each.__name__ for each in ROUTES}
    assert {"cover", "alert", "fault", "tail"} <= {name for name, _ in world.reached}
    for kind in ("SKU", "kit", "level"):
        assert world.reached[f"figure of a {kind}", "N is taken"]
