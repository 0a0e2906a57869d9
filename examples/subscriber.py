"""Prints stock alerts from Redis Pub/Sub. Those sent while it is not running are missed.

pip install redis
python examples/subscriber.py redis://127.0.0.1:6379
"""

import json
import sys

import redis


def main(url: str) -> None:
    with redis.Redis.from_url(url, socket_timeout=None).pubsub() as channel:
        channel.subscribe("stock:alert")
        for message in channel.listen():
            if message["type"] == "subscribe":
                print("Listening", flush=True)
            elif message["type"] == "message":
                alert = json.loads(message["data"])
                print(f"{alert['type']} {alert['sku']!r}: {alert['stock']} left", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
