"""Probes, which need no key."""

from inventory.api.route import route
from inventory.contract.answers import Health
from inventory.service.process import Service


@route("GET /health/live", None)
async def live(service: Service) -> Health:
    """The process is running."""
    return Health()


@route("GET /health/ready", None)
async def ready(service: Service) -> Health:
    """Redis and Postgres both answer."""
    await service.check_ready()
    return Health()
