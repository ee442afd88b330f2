// Usage: node agent-service.js PORT
//
// A stand-in for the service behind Claude Managed Agents, on loopback: the routes that the SDK's
// worker uses, with the test in the model's place. It prints what the worker does with the queue.
//
//   POST /test/CONVERSATION/TOOL[?thread=T]   the body is the input; answers "ok: TEXT" or "error: TEXT"
//   POST /test/CONVERSATION/end-turn
//
// The agent of a conversation named "skilled" has one skill, the archive in $SKILL_ZIP.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const KEY = "canary-environment-key";
const tokenOf = (id) => `canary-token-${id}`;

const conversations = new Map();
const answers = new Map();
const queue = [];
const pollers = new Set();
let serial = 0;

function conversation(id) {
  if (!conversations.has(id)) conversations.set(id, { id, events: [], streams: new Set() });
  return conversations.get(id);
}

function send(reply, body, status = 200) {
  reply.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

function emit(to, fields) {
  const event = { id: `event_${++serial}`, processed_at: new Date().toISOString(), ...fields };
  to.events.push(event);
  for (const stream of to.streams) stream.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  return event;
}

function dispatch() {
  for (const poller of pollers) {
    if (queue.length === 0) return;
    pollers.delete(poller);
    send(poller, queue.shift());
  }
}

function wake(to) {
  if (to.working) return;
  to.working = true;
  const secret = Buffer.from(JSON.stringify({ sessions_token: tokenOf(to.id) })).toString("base64url");
  queue.push({ id: `${to.id}.${++serial}`, environment_id: "env_test", secret, data: { type: "session", id: to.id } });
  console.log("queued", to.id);
  dispatch();
}

async function callTool({ to, request, reply, url }, name) {
  const input = await json(request);
  const session_thread_id = url.searchParams.get("thread");
  emit(to, { type: "session.status_running" });
  const { id } = emit(to, { type: "agent.tool_use", name, input, session_thread_id });
  answers.set(id, reply);
  emit(to, { type: "session.status_idle", stop_reason: { type: "requires_action", event_ids: [id] } });
  wake(to);
}

function endTurn({ to, reply }) {
  emit(to, { type: "session.status_idle", stop_reason: { type: "end_turn" } });
  reply.end();
}

async function takeResults({ to, request, reply }) {
  const data = (await json(request)).events.map((event) => emit(to, event));
  for (const { tool_use_id, is_error, content } of data) {
    const text = content.map((block) => block.text ?? `${block.type} ${block.source.media_type} ${block.source.data}`);
    answers.get(tool_use_id).end(`${is_error ? "error" : "ok"}: ${text.join("\n")}`);
  }
  send(reply, { data });
}

// It holds a poll for as long as it takes, since the SDK sleeps after an empty one.
function poll({ reply }) {
  pollers.add(reply.on("close", () => pollers.delete(reply)));
  dispatch();
}

function acknowledge({ to, reply }) {
  console.log("claimed", to.id);
  send(reply, {});
}

function heartbeat({ reply }) {
  send(reply, { lease_extended: true, state: "active", ttl_seconds: 600, last_heartbeat: new Date().toISOString() });
}

function stop({ to, reply }) {
  to.working = false;
  console.log("stopped", to.id);
  send(reply, {});
}

function describe({ to, reply }) {
  const skills = to.id === "skilled" ? [{ skill_id: "skill_1", version: "1" }] : [];
  const resources = to.id === "mindful" ? [{ type: "memory_store" }] : [];
  send(reply, { id: to.id, status: "idle", resources, agent: { skills } });
}

function stream({ to, reply }) {
  reply.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  to.streams.add(reply.on("close", () => to.streams.delete(reply)));
}

const anyone = () => undefined;
const key = () => KEY;
const ROUTES = [
  [/^POST \/test\/(\w+)\/end-turn$/, anyone, endTurn],
  [/^POST \/test\/(\w+)\/(\w+)$/, anyone, callTool],
  [/^GET \/v1\/environments\/env_test\/work\/poll$/, key, poll],
  [/^POST \/v1\/environments\/env_test\/work\/(\w+)\.\d+\/ack$/, key, acknowledge],
  [/^POST \/v1\/environments\/env_test\/work\/(\w+)\.\d+\/heartbeat$/, tokenOf, heartbeat],
  [/^POST \/v1\/environments\/env_test\/work\/(\w+)\.\d+\/stop$/, tokenOf, stop],
  [/^GET \/v1\/sessions\/(\w+)$/, tokenOf, describe],
  [/^GET \/v1\/sessions\/(\w+)\/events$/, tokenOf, ({ to, reply }) => send(reply, { data: to.events, next_page: null })],
  [/^GET \/v1\/sessions\/(\w+)\/events\/stream$/, tokenOf, stream],
  [/^POST \/v1\/sessions\/(\w+)\/events$/, tokenOf, takeResults],
  [/^GET \/v1\/skills\/skill_1\/versions\/1$/, anyone, ({ reply }) => send(reply, { id: "1", name: "greet" })],
  [/^GET \/v1\/skills\/skill_1\/versions\/1\/content$/, anyone, ({ reply }) => reply.end(readFileSync(process.env.SKILL_ZIP))],
];

createServer((request, reply) => {
  const url = new URL(request.url, "http://127.0.0.1");
  const refuse = (status, message) => send(reply, { type: "error", error: { message } }, status);
  for (const [pattern, credentialOf, handle] of ROUTES) {
    const [found, id, tool] = pattern.exec(`${request.method} ${url.pathname}`) ?? [];
    if (!found) continue;
    const credential = credentialOf(id);
    if (credential && request.headers.authorization !== `Bearer ${credential}`) return refuse(401, "wrong credential");
    return handle({ to: id && conversation(id), request, reply, url }, tool);
  }
  refuse(404, "no such route");
}).listen(Number(process.argv[2]), "127.0.0.1", () => console.log("listening"));
