// E2B's SDK through the proxy of several nodes. Prints the nodes that its sandboxes were on.
import assert from "node:assert/strict";

assert(process.env.E2B_API_URL && process.env.E2B_SANDBOX_URL, "unset, the SDK dials its vendor");
const { Sandbox } = await import("e2b");

const [unavailableId, deadNode] = process.argv.slice(2);
const ids = [];
for (let i = 0; i < 6; i++) {
  const sandbox = await Sandbox.create("agent", { metadata: { by: "sdk" } });
  await sandbox.files.write("/tmp/number", String(i));
  ids.push(sandbox.sandboxId);
}

const listed = [];
async function list() {
  for (const pages = Sandbox.list({ query: { metadata: { by: "sdk" } } }); pages.hasNext; ) {
    listed.push(...(await pages.nextItems()).map((each) => each.sandboxId));
  }
}
await (deadNode ? assert.rejects(list, new RegExp(`node ${deadNode} did not answer`)) : list());
assert.deepEqual(listed.sort(), [...ids].sort());

for (const [i, id] of ids.entries()) {
  const sandbox = await Sandbox.connect(id);
  const { stdout } = await sandbox.commands.run("hostname; cat /tmp/number");
  assert.equal(stdout, `${id}\n${i}`);
  assert(await Sandbox.kill(id));
}

// A 404 would make this resolve to false, as if the sandbox were gone.
await assert.rejects(Sandbox.kill(unavailableId), /node unavailable/);
console.log([...new Set(ids.map((id) => id.slice(17)))].sort().join(" "));
