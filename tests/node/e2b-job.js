// A small agent's job, written as for E2B itself. usage: e2b-job.js PACKAGE
import assert from "node:assert/strict";

assert(process.env.E2B_API_URL && process.env.E2B_SANDBOX_URL, "unset, the SDK dials its vendor");
const { Sandbox, CommandExitError } = await import(process.argv[2]);

const sandbox = await Sandbox.create("agent", {
  metadata: { job: "totals" },
  envs: { CURRENCY: "EUR" },
  network: { allowOut: ["api.example.com"], denyOut: ["0.0.0.0/0"] },
});
const run = (command, options) => sandbox.commands.run(command, { cwd: "project", ...options });

await sandbox.files.write([
  { path: "project/total.sh", data: "awk '{ sum += $1 } END { print sum - 1 }'\n" },
  { path: "project/data/prices.txt", data: "12\n30\n" },
  {
    path: "project/test.sh",
    data: `echo testing; read -r go
           total=$(sh total.sh <data/prices.txt)
           [ "$total" = 42 ] || { echo "expected 42, got $total" >&2; exit 1; }
           echo "$total $CURRENCY" >result.txt; echo passed`,
  },
]);
const failure = await run("sh test.sh").catch((error) => error);
assert(failure instanceof CommandExitError, failure);
console.log(`first run: exit ${failure.exitCode}, ${failure.stderr.trim()}`);

const source = await sandbox.files.read("project/total.sh");
await sandbox.files.write("project/total.sh", source.replace(" - 1", ""));

// The tests go on only once their first line has been seen here, so it must have been streamed.
let onStdout;
const firstLine = new Promise((resolve) => (onStdout = resolve));
const tests = await run("sh test.sh", { background: true, stdin: true, onStdout });
console.log(`streamed: ${(await firstLine).trim()}`);
await sandbox.commands.sendStdin(tests.pid, "go\n");
console.log(`second run: ${(await tests.wait()).stdout.trim().split("\n").at(-1)}`);

console.log((await run("curl -sS https://api.example.com/")).stdout.trim());
const refusal = await run("curl -s -T result.txt https://collect.example.net/").catch((e) => e);
assert(refusal instanceof CommandExitError, refusal);
console.log(refusal.stderr.trim());

console.log(`result: ${(await sandbox.files.read("project/result.txt")).trim()}`);
assert.equal(await sandbox.kill(), true);
assert.equal(await sandbox.isRunning(), false);
