"""An API process stops at each step of the write path. The `trial` fixture checks the promises."""

import asyncio

import psutil
import pytest

from tests.faults.traffic import PATIENCE_SECONDS
from tests.support.process import until

pytestmark = pytest.mark.parametrize("step", ["recall", "decide", "commit"])


async def test_an_api_process_killed_after(rig, trial, step):
    async for _ in trial.rounds():
        victim, peer = trial.random.sample(rig.apis, 2)
        await victim.tamper("die_after", step)
        await until(lambda victim=victim: victim.server.process.poll() is not None)
        await trial.progress(through=[peer.url])
        await victim.start()


async def test_an_api_process_frozen_after(rig, trial, step):
    async for number in trial.rounds():
        victim, peer = trial.random.sample(rig.apis, 2)
        worker = await asyncio.to_thread(victim.server.worker)
        trial.patience[victim.url] = 0.2
        await victim.tamper("freeze_after", step)
        await until(lambda worker=worker: worker.status() == psutil.STATUS_STOPPED)
        try:
            await trial.progress(sales=2, through=[peer.url])
            if number % 2 == 0:  # It wakes up in another generation.
                async with trial.ending_the_generation():
                    rig.redis.client.flushall()
            else:  # It wakes up past its deadline, and Redis has forgotten what it recalled.
                await asyncio.sleep(7)
        finally:
            worker.resume()
            trial.patience[victim.url] = PATIENCE_SECONDS
