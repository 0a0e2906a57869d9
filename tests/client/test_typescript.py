import os
import shutil
import subprocess

import httpx
import pytest


@pytest.mark.skipif(not shutil.which("npm"), reason="Node and npm are not installed")
def test_a_generated_client_type_checks_and_completes_a_checkout(served, key, tmp_path, request):
    def npm(*arguments):
        environment = os.environ | {"INVENTORY_URL": served.url, "INVENTORY_API_KEY": key}
        options = {"cwd": tmp_path, "env": environment, "capture_output": True, "text": True}
        done = subprocess.run(["npm", *arguments], timeout=600, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.splitlines()

    example = request.config.rootpath / "examples" / "typescript"
    shutil.copytree(example, tmp_path, dirs_exist_ok=True, ignore=lambda *_: ["node_modules"])
    document = httpx.get(f"{served.url}/openapi.json", headers={"Authorization": f"Bearer {key}"})
    (tmp_path / "openapi.json").write_bytes(document.content)
    npm("install", "--no-audit", "--no-fund", "--ignore-scripts")
    assert npm("start")[-5:] == ["only 5 available", "held", "confirmed", "fulfilled", "3 on hand"]
