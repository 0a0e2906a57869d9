"""What lies where in a data folder.

The servers listen only on Unix sockets inside folders that their owner alone can enter. That
closes them to other users of the machine, with no password to keep and no port to collide.
"""

from pathlib import Path
from urllib.parse import quote

from inventory.settings import ServerUrls

SOCKET_PATH_BYTES = 103
"""The shortest limit among the systems that this runs on."""


class Layout:
    def __init__(self, data_dir: Path) -> None:
        self.data_dir = data_dir
        self.postgres = data_dir / "postgres"
        self.postgres_socket = self.postgres / ".s.PGSQL.5432"
        self.run = data_dir / "run"
        self.redis_socket = self.run / "redis.sock"
        self.keeper_log = self.run / "keeper.log"
        # Shared by every command that is using the servers.
        self.users_lock = self.run / "users.lock"
        # Held by the keeper: for its whole life, and from when the servers answer.
        self.keeper_lock = self.run / "keeper.lock"
        self.ready_lock = self.run / "ready.lock"

    def urls(self) -> ServerUrls:
        return ServerUrls(
            redis=f"unix://{quote(str(self.redis_socket))}",
            database=f"postgresql:///postgres?user=postgres&host={quote(str(self.postgres))}&port=5432",
        )
