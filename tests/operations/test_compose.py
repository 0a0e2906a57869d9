"""`config` only reads the files: it needs no Docker."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

COMPOSE = Path(sys.prefix, "compose/bin/docker-compose")
SECRETS = {"INVENTORY_ADMIN_KEY": "k" * 48, "POSTGRES_PASSWORD": "p", "REDIS_PASSWORD": "r"}

pytestmark = pytest.mark.skipif(not COMPOSE.exists(), reason="`make test` installs Compose")


def api_environment(folder, environment):
    shutil.copy(Path(__file__).parents[2] / "compose.yaml", folder)
    command = [COMPOSE, "config", "--format=json"]
    config = subprocess.check_output(command, cwd=folder, env=environment | {"HOME": folder})
    return json.loads(config)["services"]["api"]["environment"]


def test_the_service_gets_every_setting_of_the_env_file_but_the_servers_urls(tmp_path):
    settings = {"INVENTORY_EVENT_DAYS": "30", "OTEL_SERVICE_NAME": "stock"}
    written = SECRETS | settings | {"INVENTORY_REDIS_URL": "redis://localhost"}
    (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in written.items()))
    environment = api_environment(tmp_path, {})
    assert settings.items() <= environment.items()
    assert environment["INVENTORY_REDIS_URL"] == "redis://:r@redis"


def test_the_secrets_may_come_from_the_environment_alone(tmp_path):
    assert api_environment(tmp_path, SECRETS)["INVENTORY_ADMIN_KEY"] == "k" * 48
