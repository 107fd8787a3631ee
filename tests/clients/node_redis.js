// node node_redis.js PORT PROTOCOL
import assert from "node:assert/strict";
import { createClient, WatchError } from "redis";

const [port, RESP] = process.argv.slice(2).map(Number);
const options = { socket: { host: "127.0.0.1", port, reconnectStrategy: false }, password: "secret", database: 3, RESP };
const client = await createClient({ ...options, name: "app" }).connect();
const rival = await createClient(options).connect();

const { name, resp, db } = await client.clientInfo();
assert.deepEqual({ name, resp, db }, { name: "app", resp: RESP, db: 3 });
assert.equal((await client.configGet("timeout")).timeout, "0");
assert.match(await client.info(), /^loading:0\r$/m);

await Promise.all(Array.from({ length: 1000 }, () => client.incr("visits")));
assert.deepEqual(await client.multi().incr("visits").get("missing").exec(), [1001, null]);

await client.watch("visits");
await rival.incr("visits");
await assert.rejects(client.multi().incr("visits").exec(), WatchError);

const keys = [];
for await (const page of client.scanIterator()) keys.push(...page);
assert.deepEqual(keys, ["visits"]);

await Promise.all([client.close(), rival.close()]);
