// A session's events as they happen. However long the log, memory and the page hold only its end.

import { follow, messageOf, statusOf } from "./api.js";
import { byId, inputById, make, reconcile, write, writeMessage } from "./dom.js";
import { count, fineSpan, size } from "./format.js";

/** @typedef {import("./api.js").SessionEvent} SessionEvent */

const KEPT = 5000; // and as many refusals, so that no flood pushes one out
const ROWS_AT_A_TIME = 200;
const EXCERPT = 240;
const RETRY_MS = 2000;
const DRAW_MS = 50;
const LEAD_KEYS = ["seq", "time", "type", "host", "port", "argv", "path", "reason", "decision"];
const QUIET_KEYS = ["exec", "approval", "connection", "image_digest", "expires_at"];

const log = byId("log");
const refusalsOnly = inputById("refusals-only");

const emptyFeed = () => ({
  all: /** @type {SessionEvent[]} */ ([]),
  refusals: /** @type {SessionEvent[]} */ ([]),
  refusalCount: 0,
  rows: ROWS_AT_A_TIME,
  heldAt: Infinity, // while the reader is scrolled back: the last seq shown
  stop: new AbortController(),
});

let feed = emptyFeed();
let drawTimer = 0;

/** @param {SessionEvent} event */
const isRefusal = ({ type, decision }) =>
  type.endsWith(".refused") || type === "budget.spent" || decision === "denied";

/** @param {SessionEvent} event */
const isNotable = (event) =>
  /\.(failed|omitted|requested|cut)$/.test(event.type) || Boolean(event.exit_code);

/** Quoted unless it is one word, so that it cannot pose as two. @param {unknown} value */
const word = (value) =>
  typeof value === "string" && /^[^\s"]+$/.test(value) ? value : JSON.stringify(value);

/** @param {[string, unknown]} entry */
function detail([key, value]) {
  if (typeof value === "number" && key.startsWith("bytes_")) return `${key.slice(6)}=${size(value)}`;
  if (typeof value === "number" && key.endsWith("_ms")) return `${key.slice(0, -3)}=${fineSpan(value)}`;
  return `${key}=${Array.isArray(value) ? value.map(word).join(",") : word(value)}`;
}

/** @param {SessionEvent} event */
function describe(event) {
  const place = [event.host, event.port].filter(Boolean).map(word).join(":");
  const command = Array.isArray(event.argv) ? event.argv.map(word).join(" ") : "";
  const lead = [place, command, event.path && word(event.path), event.decision, event.reason]
    .filter(Boolean)
    .join(" — ");
  const rest = Object.entries(event)
    .filter(([key]) => !LEAD_KEYS.includes(key) && !QUIET_KEYS.includes(key))
    .filter(([key, value]) => key !== "protocol" || value !== "tcp")
    .filter(([, value]) => value !== null && value !== false && String(value) !== "");
  const text = make("div", "", lead, " ", make("span", "soft", rest.map(detail).join(" ")));
  const whole = text.textContent ?? "";

  if (whole.length <= EXCERPT) return text;
  const excerpt = make("span", "excerpt", `${whole.slice(0, EXCERPT)}… `);
  return make("details", "", make("summary", "", excerpt, `${count(whole.length)} characters`), text);
}

/** @param {{event: SessionEvent}} row */
function createRow({ event }) {
  const date = new Date(event.time);
  const isToday = date.toDateString() === new Date().toDateString();
  const day = isToday ? "" : `${date.toLocaleDateString("en", { month: "short", day: "numeric" })} `;
  const time = make("time", "", day + date.toLocaleTimeString("en-GB"));
  const tone = isRefusal(event) ? "refusal" : isNotable(event) ? "notable" : "";

  time.dateTime = time.title = event.time;
  return make("li", tone, time, make("span", "type", event.type), describe(event));
}

function draw() {
  const events = refusalsOnly.checked ? feed.refusals : feed.all;
  const reached = events.filter(({ seq }) => seq <= feed.heldAt);
  const shown = reached.slice(-feed.rows);
  const unseen = events.length - reached.length;
  const isPartial = refusalsOnly.checked ? feed.refusalCount > events.length : events[0]?.seq > 1;

  drawTimer = 0;
  reconcile(byId("events"), shown.map((event) => ({ id: String(event.seq), event })), createRow, () => {});
  byId("earlier").hidden = shown.length === reached.length;
  byId("log-note").hidden = !isPartial || shown.length < reached.length;
  writeMessage(byId("log-note"), "Earlier events are not shown. `sessionctl events` prints all that are stored.");
  write(byId("no-events"), events.length > 0 ? "" : refusalsOnly.checked ? "Nothing has been refused." : "No events yet.");
  write(byId("refusal-count"), count(feed.refusalCount), feed.refusalCount > 0 ? "count bad" : "count");
  byId("latest").hidden = unseen === 0;
  write(byId("latest"), `↓ ${count(unseen)} newer`);
  if (feed.heldAt === Infinity) log.scrollTop = log.scrollHeight;
}

/** @param {SessionEvent[]} events */
function take(events) {
  const refusals = events.filter(isRefusal);

  feed.all = feed.all.concat(events).slice(-KEPT);
  feed.refusals = feed.refusals.concat(refusals).slice(-KEPT);
  feed.refusalCount += refusals.length;
  write(byId("feed"), "live", "status good");
  drawTimer ||= setTimeout(draw, DRAW_MS);
}

export function close() {
  feed.stop.abort();
  feed = emptyFeed();
  write(byId("feed"), "connecting", "status");
  draw();
}

/**
 * Follows them until the session ends or close() is called. After a break it goes on where it was.
 * @param {string} id @param {() => boolean} hasEnded
 */
export async function open(id, hasEnded) {
  const { signal } = feed.stop;

  while (!signal.aborted) {
    const wasOver = hasEnded();
    const after = feed.all.at(-1)?.seq ?? 0;
    const failure = await follow(id, after, signal, (events) => signal.aborted || take(events)).catch(
      (/** @type {unknown} */ error) => error,
    );

    if (signal.aborted) return;
    if (feed.all.at(-1)?.type === "session.ended" || (wasOver && !failure)) {
      return write(byId("feed"), "complete", "status");
    }
    if (statusOf(failure) === 404) return write(byId("feed"), messageOf(failure), "status warn");
    write(byId("feed"), "reconnecting", "status warn");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

function hold() {
  feed.heldAt = Number(byId("events").lastElementChild?.getAttribute("data-id") ?? Infinity);
}

function showLatest() {
  feed.heldAt = Infinity;
  feed.rows = ROWS_AT_A_TIME;
  draw();
}

log.onscroll = () => {
  if (log.scrollHeight - log.scrollTop - log.clientHeight > 24) hold();
  else if (feed.heldAt !== Infinity) showLatest();
};

new ResizeObserver(draw).observe(log);
refusalsOnly.onchange = showLatest;

byId("latest").onclick = () => {
  showLatest();
  log.focus();
};

byId("earlier").onclick = () => {
  const fromEnd = log.scrollHeight - log.scrollTop;

  hold();
  feed.rows += ROWS_AT_A_TIME;
  draw();
  log.focus();
  log.scrollTop = log.scrollHeight - fromEnd;
};
