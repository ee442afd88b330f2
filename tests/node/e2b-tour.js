// The rest of the SDK's calls. usage: e2b-tour.js PACKAGE
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";

assert(process.env.E2B_API_URL && process.env.E2B_SANDBOX_URL, "unset, the SDK dials its vendor");
const e2b = await import(process.argv[2]);
const { Sandbox } = e2b;

const metadata = { "team/owner": "a b&c=é%20", sdk: process.argv[2] };
const sandbox = await Sandbox.create("agent", { metadata, timeoutMs: 600_000 });
const { commands, files, pty, sandboxId } = sandbox;
const output = async (command, options) => (await commands.run(command, options)).stdout;
const ids = (list) => list.map((each) => each.sandboxId);
const minutesLeft = async () => Math.ceil(((await sandbox.getInfo()).endAt - Date.now()) / 3e5) * 5;

const claims = {
  async "commands take a user, variables and a folder, and a missing shell is a result"() {
    const options = { user: "nobody", envs: { A: "é" }, cwd: "/tmp" };
    assert.equal(await output("echo $UID $A $PWD", options), "65534 é /tmp\n");
    await assert.rejects(output("true", { user: "stranger" }), /stranger/);
    const bare = await Sandbox.create("busybox");
    await assert.rejects(bare.commands.run("true"), { exitCode: 127, stderr: /bash: command not/ });
    await bare.files.write("/etc/writable", "");
    await bare.kill();
  },

  async "a background command outlives its client, and can be listed, joined and killed"() {
    const first = await commands.run("cat", { background: true, stdin: true });
    await first.disconnect();
    const listed = (await commands.list()).map(({ pid, args }) => [pid, args.at(-1)]);
    assert.deepEqual(listed, [[first.pid, "cat"]]);
    const second = await commands.connect(first.pid);
    const text = randomBytes(400_000).toString("hex");
    await commands.sendStdin(first.pid, text);
    await commands.closeStdin(first.pid);
    assert((await second.wait()).stdout === text);

    const sleeper = await commands.run("sleep 999", { background: true });
    await assert.rejects(commands.sendStdin(sleeper.pid, "x"), /input is closed/);
    assert.equal(await sleeper.kill(), true);
    await assert.rejects(sleeper.wait(), { exitCode: 137 });
    assert.equal(await commands.kill(sleeper.pid), false);
  },

  async "input can be streamed"() {
    if (!commands.streamInput) return; // 2.52 has no such call
    const counter = await commands.run("wc -c", { background: true, stdin: true });
    const input = commands.streamInput(counter.pid);
    for (let i = 0; i < 3; i++) await input.send(randomBytes(300_000));
    await input.close();
    await commands.closeStdin(counter.pid);
    assert.equal((await counter.wait()).stdout, "900000\n");
  },

  async "a terminal has a size, which can change"() {
    let screen = "";
    const onData = (bytes) => void (screen += Buffer.from(bytes));
    const shell = await pty.create({ cols: 80, rows: 24, onData });
    await pty.resize(shell.pid, { cols: 132, rows: 43 });
    await pty.sendInput(shell.pid, Buffer.from("stty size; exit 3\n"));
    await assert.rejects(shell.wait(), { exitCode: 3 });
    assert.match(screen, /43 132/);
  },

  async "files keep their bytes and names"() {
    const bytes = randomBytes(1_500_000);
    const name = '/tmp/d/a "b"; é\n.bin';
    const written = await files.write([
      { path: name, data: new Blob([bytes]) },
      { path: "/tmp/d/sub/empty", data: "" },
    ]);
    assert.equal(written[0].path, name);
    assert(bytes.equals(await files.read(name, { format: "bytes" })));
    assert.equal(await files.read("/tmp/d/sub/empty"), "");
    await files.write("/tmp/raw", new Blob([bytes]).stream(), { useOctetStream: true });
    assert(bytes.equals(await files.read("/tmp/raw", { format: "bytes" })));
    await assert.rejects(files.read("/tmp/absent"), e2b.FileNotFoundError);
    await assert.rejects(files.write("/root/x", "x", { user: "nobody" }), /denied/);
  },

  async "files can be listed, described, moved and removed"() {
    const paths = async (...args) => (await files.list(...args)).map((each) => each.path);
    assert.equal(await files.makeDir("tree/a/b"), true);
    assert.equal(await files.makeDir("tree/a/b"), false);
    await output("cd tree/a/b; touch {1..1100}; echo hi >../../f; chmod 640 ../../f");
    assert.deepEqual(await paths("tree/"), ["/scratch/tree/a", "/scratch/tree/f"]);
    assert.equal((await paths("tree", { depth: 2 })).length, 3);
    assert.equal(new Set(await paths("tree", { depth: 9 })).size, 1103);
    const { path, type, size, permissions, owner } = await files.rename("tree/f", "tree/g");
    assert.deepEqual(
      [path, type, size, permissions, owner],
      ["/scratch/tree/g", "file", 3, "-rw-r-----", "root"],
    );
    assert.equal((await files.getInfo("tree/a")).type, "dir");
    await files.remove("tree");
    await files.remove("tree");
    assert.equal(await files.exists("tree"), false);
    await assert.rejects(files.list("tree"), e2b.FileNotFoundError);
  },

  async "~ is the home that the user's commands have"() {
    for (const user of [undefined, "nobody"]) {
      await files.write("~/p/a", "text", { user });
      await files.rename("~/p/a", "~/p/q/b", { user });
      assert.equal(await output("cat ~/p/q/b q/b", { user, cwd: "~/p" }), "texttext");
      const [, { path }] = await files.list("~/p", { user, depth: 2 });
      assert.equal(await files.read(path, { user }), "text");
      await files.remove("~/p", { user });
    }
    await assert.rejects(output("true", { cwd: "~/etc", envs: { HOME: "" } }), /in the place of ~/);
  },

  async "the network starts as the template's, and each update replaces the last"() {
    const reachable = async () =>
      output(`for host in api.example.com example.org; do
                curl -fso /dev/null http://$host/ && echo -n "$host "; done; true`);
    const update = async (network) => sandbox.updateNetwork(network).then(reachable);
    const all = e2b.ALL_TRAFFIC;
    assert.equal(await reachable(), "example.org ");
    assert.equal(await update({ allowOut: [all] }), "api.example.com example.org ");
    assert.equal(await update({ allowOut: [all], denyOut: ["203.0.113.10"] }), "example.org ");
    assert.equal(await update({ denyOut: ["203.0.113.12/32"] }), "");
    assert.equal(await update({ allowOut: ["*.example.com"], denyOut: [all] }), "api.example.com ");
    await assert.rejects(update({ allowOut: ["example.org", "10.0.0.0/8"] }), /ceiling/);
    assert.equal(await reachable(), "api.example.com ");
    const { allowOut, denyOut } = (await sandbox.getInfo()).network;
    assert.deepEqual([allowOut, denyOut], [["*.example.com"], [all]]);
    assert.equal(await update({ allowInternetAccess: false }), "");
    assert.equal(await update({}), "example.org ");
  },

  async "sandboxes are listed by metadata and state, in pages"() {
    const other = await Sandbox.create("agent", { metadata: { sdk: metadata.sdk } });
    const list = async (query) => ids(await Sandbox.list({ query }).nextItems());
    await other.pause();
    assert.deepEqual(await list({ metadata }), [sandboxId]);
    assert.deepEqual(await list({ state: ["paused"] }), [other.sandboxId]);
    const pages = Sandbox.list({ limit: 1, query: { metadata: { sdk: metadata.sdk } } });
    const seen = [];
    while (pages.hasNext) seen.push(ids(await pages.nextItems()));
    assert.deepEqual(seen, [[sandboxId], [other.sandboxId]]);
    await other.kill();
  },

  async "connect resumes a paused sandbox, and never shortens a running one's life"() {
    const info = await sandbox.getInfo();
    assert.deepEqual([info.templateId, info.metadata, info.memoryMB], ["agent", metadata, 1024]);
    await sandbox.setTimeout(3_600_000);
    await Sandbox.connect(sandboxId, { timeoutMs: 60_000 });
    assert.equal(await minutesLeft(), 60);
    assert.deepEqual([await sandbox.pause(), await sandbox.pause()], [true, false]);
    assert.equal((await sandbox.getInfo()).endAt.getUTCFullYear(), 9999);
    assert.equal(await sandbox.isRunning(), false);
    await assert.rejects(files.exists("/"), /paused/);
    const again = await Sandbox.connect(sandboxId, { timeoutMs: 1_200_000 });
    assert.equal(await minutesLeft(), 20);
    assert.equal((await again.commands.run("echo back")).stdout, "back\n");
  },

  async "what is not offered says so"() {
    for (const call of [
      () => files.watchDir("/tmp", () => {}),
      () => files.write("/tmp/z", "z", { gzip: true }),
      () => sandbox.getMetrics(),
      () => sandbox.createSnapshot(),
      () => Sandbox.create("agent", { lifecycle: { onTimeout: "pause" } }),
      () => Sandbox.create("agent", { network: { allowPublicTraffic: true } }),
      () => sandbox.updateNetwork({ rules: { "example.org": [{}] } }),
    ])
      await assert.rejects(call, /sessiond does not offer .*docs\/e2b.md/, String(call));
    const overlap = { allowOut: ["203.0.113.10"], denyOut: ["203.0.113.0/24"] };
    await assert.rejects(sandbox.updateNetwork(overlap), /lies in denyOut/);
    await assert.rejects(Sandbox.create(), /no template "base"/);
    await assert.rejects(Sandbox.create("agent", { apiKey: "e2b_0" }), /unknown, expired or/);
    assert.match(sandbox.getHost(80), /does-not-offer.*\.invalid$/);
  },

  async "a kill ends its commands, and then it is not found"() {
    const sleeper = await commands.run("sleep 999", { background: true });
    assert.deepEqual([await sandbox.kill(), await Sandbox.kill(sandboxId)], [true, false]);
    await assert.rejects(sleeper.wait(), /not found running/);
    await assert.rejects(files.exists("/"), /not found running/);
    await assert.rejects(sandbox.getInfo(), e2b.SandboxNotFoundError);
    await assert.rejects(Sandbox.connect(sandboxId), e2b.SandboxNotFoundError);
  },
};

for (const [claim, check] of Object.entries(claims)) {
  console.log(claim);
  await check();
}
console.log("all hold");
