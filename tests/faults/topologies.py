"""A Sentinel group and a three-shard cluster, both with TLS and passwords."""

from urllib.parse import quote

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from tests.faults.servers import PASSWORD, Certificates, RedisServer, data_server
from tests.support.process import eventually, free_port

SECRET = quote(PASSWORD, safe="")


def hosts(*ports):
    return ",".join(f"127.0.0.1:{port}" for port in ports)


class SentinelGroup:
    def __init__(self, folder, stack):
        certificates = Certificates(folder)
        self.primary, self.replica = (
            stack.enter_context(data_server(folder, certificates=certificates)) for _ in range(2)
        )
        self.replica.follow(self.primary)
        lines = (
            f"sentinel monitor shop 127.0.0.1 {self.primary.port} 1",
            f'sentinel auth-pass shop "{PASSWORD}"',
            "sentinel down-after-milliseconds shop 1500",
            "sentinel failover-timeout shop 3000",
        )
        self.sentinel = stack.enter_context(
            RedisServer(folder, *lines, certificates=certificates, flags=["--sentinel"])
        )
        eventually(self._knows_replica)
        # Nothing listens at the first address.
        self.url = (
            f"rediss+sentinel://:{SECRET}@{hosts(free_port(), self.sentinel.port)}/shop/2"
            f"?sentinel_password={SECRET}&ssl_ca_certs={certificates.authority}"
        )

    def _knows_replica(self):
        replicas = self.sentinel.client.sentinel_slaves("shop")
        return any(replica["master-link-status"] == "ok" for replica in replicas)

    def stop_replicating(self):
        self.replica.client.config_set("masterauth", "wrong")
        self.replica.client.client_kill_filter(_type="master")


class Cluster:
    """Three primaries, each with a replica."""

    def __init__(self, folder, stack):
        certificates = Certificates(folder)
        self.nodes = [stack.enter_context(self._node(folder, certificates)) for _ in range(6)]
        primaries, replicas = self.nodes[:3], self.nodes[3:]
        for shard, node in enumerate(primaries):
            first, after = (REDIS_CLUSTER_HASH_SLOTS * n // 3 for n in (shard, shard + 1))
            _cluster(node, "ADDSLOTSRANGE", first, after - 1)
            _cluster(node, "SET-CONFIG-EPOCH", shard + 1)
        for at, node in enumerate(self.nodes):
            for other in self.nodes[:at]:
                _cluster(node, "MEET", "127.0.0.1", other.port, other.bus_port)
        for primary, replica in zip(primaries, replicas, strict=True):
            eventually(lambda p=primary, r=replica: _id(p) in _cluster(r, "NODES"))
            _cluster(replica, "REPLICATE", _id(primary))
        self.await_health()
        addresses = hosts(*(node.port for node in self.nodes[:2]))
        self.url = f"rediss+cluster://:{SECRET}@{addresses}?ssl_ca_certs={certificates.authority}"

    @staticmethod
    def _node(folder, certificates):
        bus_port = free_port()
        node = data_server(
            folder,
            "cluster-enabled yes",
            f"cluster-port {bus_port}",
            "cluster-node-timeout 2000",
            "cluster-require-full-coverage no",
            "cluster-replica-validity-factor 0",
            "repl-ping-replica-period 1",
            certificates=certificates,
        )
        node.bus_port = bus_port
        return node

    def await_health(self):
        for node in self.nodes:
            eventually(lambda node=node: _is_healthy(node))

    def shard_of(self, store_id):
        """The primary and the replica that hold a store."""
        slot, by_port = key_slot(str(store_id).encode()), {node.port: node for node in self.nodes}
        [holders] = [
            [by_port[port] for _, port, *_ in holders]
            for first, last, *holders in _cluster(self.nodes[0], "SLOTS")
            if first <= slot <= last
        ]
        return holders

    def move(self, store_id):
        """Moves a store's slot to another primary. Yields each time that it is partly moved."""
        slot, source = key_slot(str(store_id).encode()), self.shard_of(store_id)[0]
        target, third = (node for node in self.nodes if node.is_primary() and node is not source)
        _cluster(target, "SETSLOT", slot, "IMPORTING", _id(source))
        _cluster(source, "SETSLOT", slot, "MIGRATING", _id(target))
        while keys := _cluster(source, "GETKEYSINSLOT", slot, 1):
            source.client.migrate("127.0.0.1", target.port, keys, 0, 10_000, auth=PASSWORD)
            yield
        for node in (target, source, third):
            _cluster(node, "SETSLOT", slot, "NODE", _id(target))
        eventually(lambda: self.shard_of(store_id)[0] is target)


def _cluster(node, *arguments):
    return node.client.execute_command("CLUSTER", *arguments)


def _id(node):
    return _cluster(node, "MYID")


def _is_healthy(node):
    ranges = _cluster(node, "SLOTS")
    return (
        b"cluster_state:ok" in _cluster(node, "INFO")
        and sum(last - first + 1 for first, last, *_ in ranges) == REDIS_CLUSTER_HASH_SLOTS
        and all(len(holders) == 2 for _, _, *holders in ranges)
        and (node.is_primary() or node.is_following())
    )
