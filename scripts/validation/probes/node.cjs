// A probe (see clients.py) for the Node.js libraries, which are found through NODE_PATH.
// Arguments: ioredis, node-redis or glide; optionally its options in JSON; the addresses.
const { createInterface } = require("node:readline");

const connectors = {
  async ioredis(nodes, options) {
    const client = new (require("ioredis").Cluster)(nodes, options);
    return client.on("error", () => {});
  },
  async "node-redis"(nodes, options) {
    const rootNodes = nodes.map((socket) => ({ socket }));
    const client = require("redis").createCluster({ rootNodes, ...options });
    await client.on("error", () => {}).connect();
    return client;
  },
  async glide(addresses, options) {
    const { GlideClusterClient, Logger } = require("@valkey/valkey-glide");
    Logger.init("off");
    return GlideClusterClient.createClient({ addresses, ...options });
  },
};

async function main([library, ...words]) {
  const options = words[0].startsWith("{") ? JSON.parse(words.shift()) : {};
  const nodes = words.map((word) => word.split(":")).map(([host, port]) => ({ host, port: +port }));
  const client = await connectors[library](nodes, options);
  console.log("ready");
  for await (const key of createInterface({ input: process.stdin })) {
    client.get(key).then(
      () => console.log(key, "ok"),
      () => console.log(key, "failed"),
    );
  }
  process.exit();
}

main(process.argv.slice(2));
