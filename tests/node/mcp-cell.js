// Drives `sessionctl mcp` with the MCP SDK's client. Usage: mcp-cell.js ESCAPE-PATH
import assert from "node:assert/strict";
import process from "node:process";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const escape = process.argv[2];
const client = new Client({ name: "test", version: "1" });
const noise = [];
let calls = 0;

async function call(name, args = {}) {
  const result = await client.callTool({ name, arguments: args });
  calls++;
  return { ...result, text: result.content[0].text };
}

async function works(name, args) {
  const result = await call(name, args);
  assert.equal(result.isError, false, result.text);
  return result;
}

async function blocked(name, args, rule) {
  const result = await call(name, args);
  assert.equal(result.isError, true, result.text);
  assert.match(result.text, /^E_SANDBOX/);
  assert.match(result.text, rule);
}

client.onerror = (error) => noise.push(error);
await client.connect(
  new StdioClientTransport({
    command: "sessionctl",
    args: ["mcp", "--tools", "--name", "sdk"],
    env: process.env,
  }),
);
try {
  const { tools } = await client.listTools();
  assert.equal(tools.length, 8);
  assert.deepEqual(
    tools.filter((tool) => tool.annotations.readOnlyHint).map((tool) => tool.name),
    ["sb_read", "sb_list", "sb_ping"],
  );
  await client.ping();
  await assert.rejects(client.callTool({ name: "sb_absent" }), { code: -32602 });

  await works("sb_write", { path: escape, content: "out?" });
  assert.equal((await works("sb_read", { path: escape })).text, "out?");
  await works("sb_write", { path: "plan.txt", content: "one" });
  assert.equal((await works("sb_list", { path: "." })).text, "plan.txt\t3 bytes\n");
  await works("sb_note", { text: "so far so good" });
  await blocked("sb_exec", { command: "id" }, /exec: false/);
  await blocked("sb_fetch", { url: "https://collect.example.net/" }, /allow list/);
  assert.match((await works("sb_fetch", { url: "https://example.com/" })).text, /hello from/);
  while (calls < 25) {
    assert.equal((await works("sb_ping")).structuredContent.calls_left, 25 - calls);
  }
  await blocked("sb_list", { path: "." }, /calls is limited to 25/);
  assert.deepEqual(noise, []);
} finally {
  await client.close();
}
