"""Where webhooks may go. Without this, an admin key could reach the operator's own network."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

from aiohttp import AddrInfoType
from aiohttp.abc import AbstractResolver, ResolveResult

from inventory.contract import limits
from inventory.settings import Networks

_NAT64 = IPv6Network("64:ff9b::/96")
_PUBLIC_IPV6 = IPv6Network("2000::/3")
# Some versions of Python take these for public: protocol assignments, and Azure's host services.
_NOT_PUBLIC = ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32")

REFUSED = "the address is not public, and is not in INVENTORY_WEBHOOK_ALLOWED_NETWORKS"


def is_allowed(host: str, networks: Networks) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return False  # Such as 2130706433, which the system would take for 127.0.0.1.
    if isinstance(address, IPv6Address):
        address = _carried(address) or address
    return any(address in network for network in networks) or _is_public(address)


def guarded_socket(networks: Networks, target: AddrInfoType) -> socket.socket:
    """Judges the very address that is about to be dialled, so a name cannot change its answer."""
    family, kind, protocol, _, address = target
    if not is_allowed(str(address[0]), networks):
        raise PermissionError(REFUSED)
    return socket.socket(family, kind, protocol)


def _carried(address: IPv6Address) -> IPv4Address | None:
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if address.version == 6 and address not in _PUBLIC_IPV6:
        return False
    special = address.is_multicast or any(address in network for network in _NOT_PUBLIC)
    return address.is_global and not special


class Resolver(AbstractResolver):
    """Has threads of its own. The loop's four would all hang on a few dead endpoints' names."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(limits.NAME_LOOKUPS)

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        found = await asyncio.get_running_loop().run_in_executor(
            self._threads, socket.getaddrinfo, host, port, family, socket.SOCK_STREAM
        )
        return [
            ResolveResult(
                hostname=host, host=str(address[0]), port=port, family=kind, proto=proto, flags=0
            )
            for kind, _, proto, _, address in found
        ]

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
