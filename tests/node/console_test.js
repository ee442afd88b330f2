// The console in Chromium, started once. tests/integration/console.bats runs this, with a manager
// on $ORIGIN, and tokens in $ACME and $GLOBEX. It prints "ok NAME" or "not ok NAME" for each case.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { launch, sessionctl } from "./console_browser.js";

const { ORIGIN, ACME, GLOBEX, SESSIONCTL_ROOT } = process.env;
const CONSOLE = `${ORIGIN}/console/`;
const MARKUP = "<img src=x onerror=alert(1)></li><b>bold</b>";

async function api(token, method, path, body) {
  const headers = { Authorization: `Bearer ${token}`, Connection: "close" };
  const reply = await fetch(`${ORIGIN}/v1/${path}`, { method, headers, body: body && JSON.stringify(body) });
  const record = await reply.json();
  assert.ok(reply.ok, JSON.stringify(record));
  return record;
}

const create = async (token, name, more) => (await api(token, "POST", "sessions", { image: "busybox", name, ...more })).id;
const exec = (id, ...argv) => api(ACME, "POST", `sessions/${id}/exec`, { argv });

const browser = await launch();
const page = await browser.newPage();
const faults = [];

page.setDefaultTimeout(90_000);
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
page.on("request", (request) => {
  const url = request.url();
  if (!/^(http:\/\/127\.0\.0\.1:|file:)/.test(url) || /sd[tkc]_/.test(url)) faults.push(`it asked for ${url}`);
});

const see = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
const gone = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor({ state: "hidden" });
const choose = (name) => page.locator("#rows a", { hasText: name }).click();
// Ends the page's rest, which on a loaded host may be 30 s. The approvals show that it polls unasked.
const nudge = () => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
const focused = () => page.evaluate(() => document.activeElement.id || document.activeElement.textContent);

async function signIn(token) {
  await page.getByLabel("Token or code").fill(token);
  await page.keyboard.press("Enter");
}

let job, secret;

const cases = {
  async "signing in"() {
    await page.goto(`${ORIGIN}/console`);
    await signIn("sdt_wrong");
    await see("#door-problem", "unknown, expired or revoked");
    await signIn("tök en");
    await see("#door-problem", "not a token");
    await signIn(` ${ACME} `);
    await see("#no-rows", "No sessions are running");
    assert.equal(page.url(), CONSOLE);
    assert.deepEqual(await page.context().cookies(), []);
    assert.equal(await page.evaluate(() => localStorage.length), 0);
  },

  async "a tenant's own sessions"() {
    secret = await create(GLOBEX, "theirs");
    job = await create(ACME, "job", {
      ttl: "2h",
      labels: { note: MARKUP },
      limits: { memory: "64M" },
      network: { deny: ["collect.example.net"], unlisted: "ask", ask_timeout: "1h" },
    });
    await nudge();
    await see("#rows li", /job[\d.]+ [KM]iB.*CPU(2h|1h 5\dm) left/);
    assert.equal(await page.locator("#rows li").count(), 1);
    await page.goto(`${CONSOLE}#session=${secret}`);
    await see("#no-session", /no session/i);
    await choose("job");
    await see("#gauges", "of 64 MiB");
  },

  async "live events"() {
    await see("#events", "session.created");
    await exec(job, "wget", "-q", "http://collect.example.net/");
    await see("#events .refusal", "collect.example.net:80");
    await page.getByLabel("Refusals only").check();
    await gone("#events li:not(.refusal)");
    await page.getByLabel("Refusals only").uncheck();
  },

  async "text stays text"() {
    await exec(job, "echo", MARKUP, "a\u202eb", "x".repeat(3000));
    await page.locator("#events summary").click();
    await see("#events details div", MARKUP);
    await see("#events details div", "a\\u{202e}b");
    await see("#facts", MARKUP);
    assert.equal(await page.locator("main img, main b").count(), 0);
  },

  async approvals() {
    const ask = async (host, button) => {
      const result = exec(job, "wget", "-q", "-O-", `http://${host}/`);
      await page.locator("#cards li", { hasText: `${host}:80` }).getByRole("button", { name: button, exact: true }).click();
      await gone("#cards li");
      return result;
    };
    assert.match((await ask("api.example.com", "Approve")).stdout, /hello from api/);
    assert.equal((await ask("example.org", "Deny")).refused[0].host, "example.org");
    assert.deepEqual((await api(ACME, "GET", `sessions/${job}`)).network.allow, []);
    await ask("api.example.com", "Approve for session");
    assert.deepEqual((await api(ACME, "GET", `sessions/${job}`)).network.allow, ["api.example.com:80"]);
  },

  async "a long log"() {
    for (let i = 0; i < 200; i++) await api(ACME, "PATCH", `sessions/${job}`, { ttl: "2h" });
    await exec(job, "echo", "the-last");
    await see("#events", "the-last");
    assert.equal(await page.locator("#events li").count(), 200);
    await page.getByText("Show earlier events").click();
    await see("#events", "session.created");
    await exec(job, "echo", "one-more");
    await page.locator("#latest").click();
    await see("#events", "one-more");
  },

  async "a phone"() {
    const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    await page.setViewportSize({ width: 320, height: 640 });
    await gone("#sessions");
    assert.ok((await overflow()) <= 0);
    await page.getByText("All sessions").click();
    await see("#rows", "job");
    assert.ok((await overflow()) <= 0);
    await choose("job");
    await page.setViewportSize({ width: 1280, height: 720 });
  },

  async reconnecting() {
    await see("#feed", "live");
    process.kill(Number(readFileSync(`${SESSIONCTL_ROOT}/sessiond.pid`, "utf8")), "SIGKILL");
    await nudge();
    await see("#outage", "out of date");
    execFileSync("sessiond", ["--root", SESSIONCTL_ROOT, "--daemon", "--listen", new URL(ORIGIN).host], { stdio: "ignore" });
    await see("#events", "session.adopted");
    await nudge();
    await gone("#outage");
    assert.equal(await page.locator("#events li", { hasText: "one-more" }).count(), 1);
  },

  async "destroying by keyboard"() {
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await press("Escape");
    await see("#no-session", "Choose a session");
    await press("/", "j", "ArrowDown", "Enter");
    await see("#session-name", "job");
    await press("Tab", "Enter");
    assert.equal(await focused(), "keep");
    await press("Enter");
    assert.equal((await api(ACME, "GET", `sessions/${job}`)).state, "running");
    await press("Enter", "Tab", "Enter");
    await see("#feed", "complete");
    assert.equal((await api(ACME, "GET", `sessions/${job}`)).end_reason, "destroyed");
    await page.locator("#filter").clear();
    await nudge();
    await gone("#rows li");
  },

  async "many sessions"() {
    for (let i = 1; i <= 16; i++) await api(ACME, "DELETE", `sessions/${await create(ACME, `batch-${i}`)}`);
    await page.getByLabel("Show ended").check();
    await see("#range", "1–15 of 17");
    await see("#rows li:first-child", "batch-16");
    await page.getByRole("button", { name: "Older" }).click();
    await see("#range", "16–17 of 17");
    await page.locator("#filter").fill("BATCH-12");
    assert.deepEqual(await page.locator("#rows strong").allTextContents(), ["batch-12"]);
  },

  // As a cluster's proxy would have it: a later node's page first, and then a node that is down.
  async "several nodes"() {
    const { data } = await api(ACME, "GET", "sessions?all=true");
    const pages = {
      null: { data: data.slice(8), next_page: "n1" },
      n1: { data: [], unavailable: ["n1"], next_page: "n2" },
      n2: { data: data.slice(0, 8), next_page: null },
    };
    await page.locator("#filter").clear();
    await page.route(/\/v1\/sessions\?/, (route) => route.fulfill({ json: pages[new URL(route.request().url()).searchParams.get("page")] }));
    await nudge();
    await see("#silent-nodes", "No answer from n1");
    await see("#rows li:first-child", "batch-16");
    await page.unrouteAll({ behavior: "wait" });
    await nudge();
    await gone("#silent-nodes");
  },

  async "a revoked token"() {
    await api(ACME, "DELETE", `tokens/${(await api(ACME, "GET", "tokens")).data[0].id}`);
    await see("#door-problem", "expired or was revoked");
    assert.equal(await page.locator("#rows li").count(), 0);
    assert.equal(await page.evaluate(() => sessionStorage.length), 0);
  },

  async "the local console"() {
    const folder = mkdtempSync(`${process.env.TESTNET}/console-`);
    const env = { PATH: process.env.PATH, SESSIONCTL_ROOT, TMPDIR: folder, BROWSER: "true" };
    const child = spawn("sessionctl", ["console"], { env, stdio: "ignore" });
    const written = () => readdirSync(folder).find((name) => statSync(`${folder}/${name}`).size > 0);
    try {
      while (!written() && child.exitCode === null) await page.waitForTimeout(20);
      await page.goto(`file://${folder}/${written()}`, { waitUntil: "commit" });
      await see("#rows", "theirs");
      assert.match(page.url(), /^http:\/\/127\.0\.0\.1:\d+\/console\/$/);
      await page.reload();
      await choose("theirs");
      await page.getByRole("button", { name: "Destroy", exact: true }).waitFor();
    } finally {
      child.kill();
    }
    await see("#outage", "run it again");
  },

  async "no faults"() {
    assert.deepEqual(faults, []);
    await assert.rejects(page.evaluate(() => void (document.body.innerHTML = "<b>")), /TrustedHTML/);
  },

  async "another site"() {
    const site = createServer((_, reply) => reply.setHeader("Content-Type", "text/html").end(`<iframe src="${CONSOLE}"></iframe>`));
    await once(site.listen(0, "127.0.0.1").unref(), "listening");
    await page.goto(CONSOLE);
    await signIn(GLOBEX);
    await see("#rows", "theirs");
    await page.goto(`http://127.0.0.1:${site.address().port}/`);
    assert.equal(await page.frames()[1].locator("#sign-in").count(), 0);

    const outcomes = await page.evaluate(async (route) => {
      const tries = [{ method: "POST", mode: "no-cors", credentials: "include" }, { method: "POST", headers: { Authorization: "Bearer x" } }];
      return (await Promise.allSettled(tries.map((options) => fetch(route, options)))).map(({ status }) => status);
    }, `${ORIGIN}/v1/sessions/${secret}/pause`);
    assert.equal(outcomes[1], "rejected");
    assert.equal(JSON.parse(await sessionctl("inspect", "--json", secret)).state, "running");
  },
};

// Each case goes on from the one before, so the first failure ends the run.
for (const [name, run] of Object.entries(cases)) {
  try {
    await run();
    console.log(`ok ${name}`);
  } catch (error) {
    console.log(`not ok ${name}\n${error.stack}\n${faults.join("\n")}\n${await page.innerText("body")}`);
    break;
  }
}
await browser.close();
