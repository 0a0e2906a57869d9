"""The `inventory` command, with one more route: POST /tamper/NAME/ARGUMENT... sets a trap in the
worker, or takes a safeguard out of it. /tamper/undo puts everything back.
"""

import asyncio
import json
import os
import signal

import pytest

from inventory import runtime
from inventory.cli import main
from inventory.engine.scripts import bundle, scripts
from inventory.ledger.write_path import Committed
from inventory.writes import write_path
from inventory.writes.follow_up import FollowUp

STOP_KEY = "stop-before-write"
# Shadows `redis`, so that one script call fails at the write that STOP_KEY numbers.
_STOPPING = f"""
local real, writes = redis, 0
local WRITES = {{ HSET = true, XADD = true, HDEL = true, XTRIM = true }}
local redis = setmetatable({{ call = function(command, key, ...)
  if WRITES[command] and (key == KEYS[1] or key == KEYS[2]) then
    writes = writes + 1
    if real.call("GET", "{STOP_KEY}") == tostring(writes) then
      real.call("DEL", "{STOP_KEY}")
      error("stopped halfway")
    end
  end
  return real.call(command, key, ...)
end }}, {{ __index = real }})
"""

patch = pytest.MonkeyPatch()
undo = patch.undo
_real_worker_app = runtime.worker_app
_background = set()


def _after(step, change):
    """Passes each of a step's results through `change`, with the step's arguments."""
    real = getattr(write_path, step)

    async def tampered(*arguments, **options):
        return change(await real(*arguments, **options), *arguments)

    patch.setattr(write_path, step, tampered)


def _once_after(step, act):
    acts = [act]  # Several batches may be inside the step.

    def change(result, *_):
        if acts:
            undo()
            acts.pop()()
        return result

    # Later, so that this request is answered first.
    asyncio.get_running_loop().call_later(0.1, _after, step, change)


def die_after(step):
    _once_after(step, lambda: os.killpg(0, signal.SIGKILL))  # The server has a session of its own.


def freeze_after(step):
    _once_after(step, lambda: signal.raise_signal(signal.SIGSTOP))


def let_scripts_stop():
    for name, script in scripts().items():
        shebang, body = script.source.split("\n", 1)
        patch.setitem(scripts(), name, bundle(f"{shebang}\n{_STOPPING}\n{body}"))


# Safeguards taken out.


def answer_before_committing():
    real = write_path.commit

    async def later(*arguments, **options):
        await asyncio.sleep(0.1)
        await real(*arguments, **options)

    async def commit(ledger, head, entries, claims, *, abandon):
        if abandon:
            return await real(ledger, head, entries, claims, abandon=True)
        task = asyncio.create_task(later(ledger, head, entries, claims, abandon=False))
        _background.add(task)
        task.add_done_callback(_background.discard)
        return Committed(head, list(claims), *[False] * (len(Committed.__struct_fields__) - 2))

    patch.setattr(write_path, "commit", commit)


def trust_every_token():
    def change(committed, _ledger, _head, _entries, claims):
        committed.held = list(claims)
        return committed

    _after("commit", change)


def _recalling(prefix, change):
    def change_recall(recalled, *_):
        if not recalled.records:
            return recalled
        records = json.loads(recalled.records)
        for name, text in records.items():
            if text and name.startswith(prefix):
                changed = change(json.loads(text))
                records[name] = changed and json.dumps(changed)
        recalled.records = json.dumps(records)
        return recalled

    _after("recall", change_recall)


def recall_no_orders():
    _recalling("o:", lambda _: None)


def recall_no_locks():
    _recalling("o:", lambda order: {key: order[key] for key in order.keys() - {"lock"}})


def load_skus_without_their_holds():
    def change(sku):
        for level in sku["levels"].values():
            level["reserved"] = 0
        return sku

    _recalling("s:", change)


def cover_no_backorders():
    patch.setattr(FollowUp, "start", lambda _: asyncio.create_task(asyncio.sleep(0)))


def worker_app(*arguments):
    app = _real_worker_app(*arguments)

    async def tampered(scope, receive, send):
        if not scope.get("path", "").startswith("/tamper/"):
            return await app(scope, receive, send)
        name, *arguments = scope["path"].split("/")[2:]
        globals()[name](*arguments)
        await send({"type": "http.response.start", "status": 204, "headers": []})
        return await send({"type": "http.response.body", "body": b""})

    return tampered


if __name__ == "__main__":
    runtime.worker_app = worker_app
    main()
