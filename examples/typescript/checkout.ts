// A checkout, with every path, body and answer typed by the service's OpenAPI document.
import { randomUUID } from "node:crypto";
import createClient from "openapi-fetch";
import type { components, paths } from "./schema.js";

type Problem = components["schemas"]["Problem"];

const api = createClient<paths>({
  baseUrl: process.env.INVENTORY_URL,
  headers: { Authorization: `Bearer ${process.env.INVENTORY_API_KEY}` },
});

function answer<T>({ data, error }: { data?: T; error?: Problem }): T {
  if (data === undefined) throw new Error(error?.detail);
  return data;
}

const sku = `EXAMPLE/${randomUUID()}`;
const order_id = `#${randomUUID()}`;
const lines = (quantity: number) => [{ sku, quantity }];
const params = { path: { order_id } };

answer(await api.POST("/v1/restocks", { body: { id: randomUUID(), lines: lines(5) } }));

const greedy = await api.POST("/v1/reservations", { body: { order_id, lines: lines(6) } });
if (greedy.error?.code === "insufficient_stock") {
  console.log(`only ${greedy.error.shortages?.[0].available} available`);
}

const held = answer(await api.POST("/v1/reservations", { body: { order_id, lines: lines(2) } }));
console.log(held.state);

const body = { expected_version: held.version };
const paid = answer(await api.POST("/v1/reservations/{order_id}/confirm", { params, body }));
console.log(paid.state);

const shipped = answer(
  await api.POST("/v1/reservations/{order_id}/fulfilments", { params, body: { id: "parcel-1" } }),
);
console.log(shipped.state);

const stock = answer(await api.GET("/v1/stock/{sku}", { params: { path: { sku } } }));
console.log(`${stock.on_hand} on hand`);
