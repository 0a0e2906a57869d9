"""Each rule of operations/alerts.yml, run by Prometheus's own promtool."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import asyncpg
import pytest
from prometheus_client.parser import text_string_to_metric_families

RULES = Path(__file__).parents[2] / "operations/alerts.yml"
MINUTES = 30


def histogram(name, quick, labels=""):
    """A hundred a minute. The quick ones take under 0.25 s, and the rest 2.5 to 5 s."""
    buckets = {"0.25": quick, "2.5": quick, "5.0": 100, "+Inf": 100}
    return {f'{name}_bucket{{{labels}le="{le}"}}': f"0+{n}x{MINUTES}" for le, n in buckets.items()}


def unavailable(share):
    return {
        'inventory_request_seconds_count{code="ok"}': f"0+1000x{MINUTES}",
        'inventory_failures_total{kind="unavailable"}': f"0+{share * 1000}x{MINUTES}",
    }


def steady(series, value):
    return {series: f"{value}+0x{MINUTES}"}


# For each rule, series that fire it, and others that come close and do not.
CASES = {
    "InventoryDown": ({'up{job="inventory"}': "1+0x27 0 0 0"}, {'up{job="inventory"}': "1+0x29 0"}),
    "InventoryUnavailable": (unavailable(0.02), unavailable(0.005)),
    "InventoryFailing": (
        {'inventory_failures_total{kind="script_error"}': "0+0x29 1"},
        {'inventory_failures_total{kind="script_error"}': "0+0x19 1+0x10"},
    ),
    "InventorySlowCheckout": (
        histogram("inventory_request_seconds", 95, 'route="reserve",'),
        histogram("inventory_request_seconds", 95, 'route="import_stock",'),
    ),
    "InventoryHoldsExpireLate": (
        histogram("inventory_expiry_lateness_seconds", 80),
        histogram("inventory_expiry_lateness_seconds", 95),
    ),
    "InventoryRedisKeepsDisagreeing": (
        {"inventory_generation_changes_total": f"0+1x{MINUTES}"},
        {"inventory_generation_changes_total": "0+0x25 1+1x4"},
    ),
    "InventoryWebhookBacklog": (
        steady("inventory_webhook_backlog_seconds", 901),
        steady("inventory_webhook_backlog_seconds", 899),
    ),
    "InventoryWebhookDisabled": (
        steady("inventory_webhooks_disabled", 1),
        steady("inventory_webhooks_disabled", 0),
    ),
}

pytestmark = pytest.mark.skipif(not shutil.which("promtool"), reason="needs Debian's prometheus")


def assert_firing(folder, series, *alerts):
    asked = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": f"{MINUTES}m",
        "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in alerts],
    }
    given = [{"series": name, "values": values} for name, values in series.items()]
    test = {"interval": "1m", "input_series": given, "promql_expr_test": [asked]}
    (file := folder / "test.yml").write_text(
        json.dumps({"rule_files": [str(RULES)], "tests": [test]})
    )
    run = subprocess.run(["promtool", "test", "rules", file], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.parametrize("alert", re.findall(r"- alert: (\w+)", RULES.read_text()))
def test_a_rule_fires_when_it_should_and_only_then(tmp_path, alert):
    ill, well = CASES[alert]
    assert_firing(tmp_path, ill, alert)
    assert_firing(tmp_path, well)


def scrape(http):
    text = http.get("/metrics").raise_for_status().text
    return {
        "{}{{{}}}".format(
            each.name, ",".join(f'{k}="{v}"' for k, v in each.labels.items())
        ): each.value
        for family in text_string_to_metric_families(text)
        for each in family.samples
    }


async def test_the_very_first_failure_fires(deployment, tmp_path):
    http = deployment.serve().http
    before = scrape(http)
    connection = await asyncpg.connect(deployment.urls.database)
    await connection.execute("ALTER TABLE inventory.webhooks RENAME url TO gone")
    assert http.get("/v1/webhooks").status_code == 500
    await connection.execute("ALTER TABLE inventory.webhooks RENAME gone TO url")
    await connection.close()
    series = {
        name: " ".join([str(before.get(name, "_"))] * MINUTES + [str(value)])
        for name, value in scrape(http).items()
    }
    assert_firing(tmp_path, series, "InventoryFailing")
