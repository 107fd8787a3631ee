// node ioredis_cluster.js PORT
import assert from "node:assert/strict";
import { once } from "node:events";
import { Cluster } from "ioredis";

const seeds = [{ host: "127.0.0.1", port: Number(process.argv[2]) }];
const client = new Cluster(seeds);
const listener = new Cluster(seeds, { shardedSubscribers: true });
const numbers = Array.from({ length: 300 }, (_, i) => i);

await Promise.all(numbers.map((i) => client.set(`key:${i}`, i)));
assert.deepEqual(await client.multi().incr("{t}a").incr("{t}b").exec(), [[null, 1], [null, 1]]);
assert.equal(await client.eval("return redis.call('incr', KEYS[1])", 1, "{t}a"), 2);
await assert.rejects(client.mget("a", "b"), /CROSSSLOT/);

await listener.ssubscribe("news");
const message = once(listener, "smessage");
await client.spublish("news", "goal");
assert.deepEqual((await message).slice(0, 2), ["news", "goal"]);

// Meanwhile, the test moves slots and promotes a replica.
console.log("ready");
await once(process.stdin, "data");
assert.deepEqual(await Promise.all(numbers.map((i) => client.incr(`key:${i}`))), numbers.map((i) => i + 1));
process.exit(0);
