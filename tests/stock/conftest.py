import pytest


@pytest.fixture(params=["Redis kept", "Redis lost before every request"])
def shop(shop, request):
    """The stock rules give the same answers whatever Redis remembers."""
    if request.param != "Redis kept":
        shop.http.event_hooks["request"].append(lambda _: shop.lose_redis())
    return shop
