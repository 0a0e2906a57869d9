"""Sentinel and Redis Cluster fail over while clients trade, with TLS and passwords throughout."""

import asyncio
import json

import pytest

from tests.faults.rig import Rig
from tests.faults.servers import PASSWORD
from tests.faults.topologies import Cluster, SentinelGroup
from tests.support.process import until


async def test_sentinel_fails_over_to_a_lagging_replica():
    async with Rig.open(SentinelGroup) as rig, rig.checked_trial() as trial:
        group = rig.redis
        group.stop_replicating()
        await trial.progress()
        async with trial.ending_the_generation():
            group.primary.freeze()  # Harder than a death: no connection is closed.
            await until(group.replica.is_primary)
        await trial.progress()
        # It comes back believing that it is still the primary.
        group.replica.client.config_set("masterauth", PASSWORD)
        group.primary.thaw()
        assert set(group.replica.client.info("keyspace")) == {"db2"}


@pytest.fixture(scope="module")
async def rig():
    async with Rig.open(Cluster) as rig:
        yield rig


async def test_a_slot_moves(rig, trial):
    async for _ in trial.rounds():
        generation = await trial.generation()
        for _ in rig.redis.move(trial.store_id):
            await asyncio.sleep(0.3)
        await trial.progress()
        assert await trial.generation() == generation
        await asyncio.to_thread(rig.redis.await_health)


@pytest.mark.parametrize("fault", ["killed", "frozen"])
async def test_a_cluster_fails_over_and_other_shards_trade_on(rig, trial, fault):
    async for _ in trial.rounds():
        primary, replica = rig.redis.shard_of(trial.store_id)
        while primary in rig.redis.shard_of((elsewhere := await rig.new_store())[0]):
            pass
        async with rig.checked_trial(elsewhere) as bystander:
            # The failover waits until the other store has been seen to trade.
            replica.client.config_set("cluster-replica-no-failover", "yes")
            primary.kill() if fault == "killed" else primary.freeze()
            await trial.outage()
            await bystander.progress()
            assert not any(operation.in_doubt for operation in bystander.history)
            replica.client.config_set("cluster-replica-no-failover", "no")
            await trial.progress()
        assert replica.is_primary()
        await asyncio.to_thread(primary.start if fault == "killed" else primary.thaw)
        await asyncio.to_thread(rig.redis.await_health)


async def test_a_clusters_alerts_reach_a_subscriber_on_any_node(rig):
    with rig.redis.nodes[-1].client.pubsub(ignore_subscribe_messages=True) as channel:
        channel.subscribe("stock:alert")
        async with rig.trial():
            alert = await until(channel.get_message)
    assert json.loads(alert["data"])["type"].startswith("stock.")


async def test_a_cluster_is_ready_and_verified_while_it_trades(rig, trial):
    api = rig.apis[0]
    assert (await asyncio.to_thread(api.server.http.get, "/health/ready")).status_code == 200
    for command in ("verify", "doctor"):
        ran = await asyncio.to_thread(api.deployment.run, command)
        assert (ran.returncode, ran.stderr) == (0, ""), ran.stdout
