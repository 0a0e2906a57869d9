"""The `inventory` command. Commands import what they need as they run, to keep `--help` quick."""

from typing import Any

import click

from inventory.cli.alerts import alerts
from inventory.cli.backup import backup, restore
from inventory.cli.doctor import doctor
from inventory.cli.files import export, import_
from inventory.cli.ledger import keys, migrate, stores, verify
from inventory.cli.replay import demo, replay
from inventory.cli.reservations import reservations
from inventory.cli.serve import serve
from inventory.cli.stock import restock, stock
from inventory.contract.refusals import Refusal, Unavailable
from inventory.settings import SetupError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SetupError as error:
            raise click.ClickException(str(error)) from None
        except Unavailable as error:
            cause = " ".join((error.error or "").split()).rstrip(":")
            raise click.ClickException(f"{error.cause} ({cause})") from None
        except Refusal as error:
            raise click.ClickException(error.detail) from None


@click.group(
    cls=_Commands,
    commands=[
        serve,
        migrate,
        verify,
        doctor,
        alerts,
        stores,
        keys,
        backup,
        restore,
        replay,
        demo,
        stock,
        restock,
        reservations,
        import_,
        export,
    ],
)
@click.version_option(package_name="inventory")
def main() -> None:
    """Stock reservations for online shops.

    INVENTORY_REDIS_URL and INVENTORY_DATABASE_URL name the servers. With neither, embedded ones
    run, and keep their data in INVENTORY_DATA_DIR.

    stock, restock, reservations, import and export call the running service instead, at
    INVENTORY_URL and with INVENTORY_API_KEY.
    """
