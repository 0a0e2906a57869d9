import os
import re
import subprocess
import sys

from inventory.contract.operations import OPERATIONS


def test_the_manuals_examples_run_and_it_names_every_method(served, key, store, request):
    manual = (request.config.rootpath / "docs" / "client.md").read_text()
    program = "\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL))
    environment = os.environ | {"INVENTORY_URL": served.url, "INVENTORY_API_KEY": key}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True, timeout=120)
    assert store.get_reservation("1004").state == "confirmed"
    for route in OPERATIONS:
        assert f"`{route.name}`" in manual
