from msgspec import Struct


class Line(Struct):
    sku: str
    quantity: int


class Order(Struct):
    order_id: str
    lines: list[Line]
