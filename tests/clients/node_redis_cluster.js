// node node_redis_cluster.js PORT
import assert from "node:assert/strict";
import { once } from "node:events";
import { createCluster } from "redis";

const client = await createCluster({ rootNodes: [{ url: `redis://127.0.0.1:${process.argv[2]}` }] }).connect();
const numbers = Array.from({ length: 300 }, (_, i) => i);

await Promise.all(numbers.map((i) => client.set(`key:${i}`, i)));
assert.deepEqual(await client.multi().incr("{t}a").incr("{t}b").exec(), [1, 1]);
assert.equal(await client.eval("return redis.call('incr', KEYS[1])", { keys: ["{t}a"] }), 2);

let receive;
const message = new Promise((resolve) => (receive = resolve));
await client.sSubscribe("news", receive);
await client.sPublish("news", "goal");
assert.equal(await message, "goal");

// Meanwhile, the test moves slots and promotes a replica.
console.log("ready");
await once(process.stdin, "data");
assert.deepEqual(await Promise.all(numbers.map((i) => client.incr(`key:${i}`))), numbers.map((i) => i + 1));
process.exit(0);
