// Starts the MCP server that the arguments after the first name, makes the calls that the first
// lists as JSON, and prints a line for each: "ok" or "error", and the reply's text.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [calls, command, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" });
const env = { SESSIONCTL_ROOT: process.env.SESSIONCTL_ROOT };

await client.connect(new StdioClientTransport({ command, args, env }));
for (const [name, input] of JSON.parse(calls)) {
  const result = await client.callTool({ name, arguments: input });
  console.log(result.isError ? "error" : "ok", result.content[0].text.trim());
}
await client.close();
