// The recipe on Fastify, with ioredis sending each turn's commands as one pipeline.
const fs = require("node:fs");
const Fastify = require("fastify");
const Redis = require("ioredis");

const [socket, script, port] = process.argv.slice(2);
const redis = new Redis({ path: socket, enableAutoPipelining: true });
redis.defineCommand("deduct", { lua: fs.readFileSync(script, "utf8") });

const app = Fastify();
app.post("/v1/reservations", async (request, reply) => {
  const { order_id, lines } = request.body;
  const keys = lines.map((line) => `stock:${line.sku}`);
  const taken = await redis.deduct(keys.length, ...keys, ...lines.map((line) => line.quantity));
  reply.code(taken ? 201 : 409);
  return taken ? { order_id } : { code: "insufficient_stock" };
});
app.listen({ host: "127.0.0.1", port: Number(port) });
