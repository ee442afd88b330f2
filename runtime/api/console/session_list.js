// The list of sessions, newest first, a page at a time.

import { MOST_LISTED, byAge, call, list, sessionPath, statusOf } from "./api.js";
import { byId, inputById, make, meter, reconcile, sessionLink, update, write } from "./dom.js";
import { STATE_CLASSES, count, fineSpan, nameOf, size, timeLeft, until } from "./format.js";

/** @typedef {import("./api.js").Session} Session */

const PAGE = 15;
const USAGE_LASTS_MS = 5000;
const SOON_MS = 5 * 60_000;

const filter = inputById("filter");
const endedToo = inputById("ended-too");

/** @type {?Session[]} */
let sessions = null;
let isCut = false;
let start = 0;
let chosen = "";

/** A list leaves usage out, so it is fetched for the rows in view.
 * @type {Map<string, {usage: Session["usage"], at: number}>} */
const usages = new Map();

function matching() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);

  return (sessions ?? []).filter(({ name, id, tenant, image, state, labels }) => {
    const pairs = Object.entries(labels).map((pair) => pair.join("="));
    const text = [name, id, tenant, image, state, ...pairs].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** @param {Element} row @param {Session} session */
function fillRow(row, session) {
  const link = row.children[0];
  const usage = session.usage ?? usages.get(session.id)?.usage;
  const memory = usage?.memory_bytes ?? null;
  const cpu = usage?.cpu_ms ?? null;
  const { expires_at: expiry, limits, state } = session;
  const isSoon = state !== "ended" && expiry && until(expiry) < SOON_MS;
  const bar = memory !== null && limits.memory && state !== "ended" ? [meter(memory, limits.memory)] : [];

  link.setAttribute("aria-current", String(session.id === chosen));
  update(link, [
    make("strong", "", nameOf(session)),
    make("span", "", memory === null ? "–" : size(memory), ...bar),
    make("span", STATE_CLASSES[state], state),
    make("span", "soft", `${session.tenant} · ${session.image}`),
    make("span", "soft", cpu === null ? "" : `${fineSpan(cpu)} CPU`),
    make("span", isSoon ? "soon" : "soft", timeLeft(session)),
  ]);
}

function emptyText() {
  if (!sessions) return "Loading…";
  if (filter.value.trim()) return "No session matches. Press Enter to look up an exact name or id.";
  return "No sessions are running. Those that you create will appear here.";
}

export function draw() {
  const all = matching();

  start = Math.max(0, Math.min(start, Math.floor((all.length - 1) / PAGE) * PAGE));
  const shown = all.slice(start, start + PAGE);
  const range = `${count(start + 1)}–${count(start + shown.length)} of ${count(all.length)}`;

  reconcile(byId("rows"), shown, ({ id }) => make("li", "", sessionLink(id, "")), fillRow);
  write(byId("session-count"), sessions ? count(sessions.length) + (isCut ? "+" : "") : "");
  write(byId("no-rows"), all.length > 0 ? "" : emptyText());
  write(byId("range"), isCut ? `${range}; only the oldest ${count(MOST_LISTED)} are listed` : range);
  byId("pager").hidden = all.length <= PAGE;
  byId("newer").setAttribute("aria-disabled", String(start === 0));
  byId("older").setAttribute("aria-disabled", String(start + PAGE >= all.length));
}

async function refreshUsage() {
  const shown = matching().slice(start, start + PAGE);

  for (const id of usages.keys()) if (!shown.some((session) => session.id === id)) usages.delete(id);
  for (const { id, usage } of shown) {
    if (usage || Date.now() - (usages.get(id)?.at ?? 0) < USAGE_LASTS_MS) continue;
    try {
      /** @type {Session} */
      const session = await call("GET", sessionPath(id));
      usages.set(id, { usage: session.usage, at: Date.now() });
    } catch (error) {
      if (statusOf(error) !== 404) throw error;
    }
  }
}

export async function refresh() {
  /** @type {{records: Session[], isCut: boolean, unavailable: string[]}} */
  const found = await list("sessions", { all: String(endedToo.checked) });
  const silent = found.unavailable.join(", ");

  write(byId("silent-nodes"), `No answer from ${silent}. Sessions and approvals there are not shown, and may still be running.`);
  byId("silent-nodes").hidden = !silent;
  sessions = byAge(found.records, (session) => session.created_at).reverse();
  isCut = found.isCut;
  draw();
  await refreshUsage();
  draw();
}

/** @param {string} id */
export function mark(id) {
  chosen = id;
  draw();
}

export function focus() {
  const row = byId("rows").querySelector('[aria-current="true"]');
  (row instanceof HTMLElement ? row : byId("sessions-title")).focus();
}

/** @param {number} first */
function turnTo(first) {
  start = first;
  draw();
}

filter.oninput = () => turnTo(0);
byId("newer").onclick = () => turnTo(start - PAGE);
byId("older").onclick = () => turnTo(start + PAGE);

filter.onkeydown = (/** @type {KeyboardEvent} */ { key }) => {
  const text = filter.value.trim();
  const all = matching();
  const found = all.find((session) => session.name === text) ?? all[0];

  if (key === "Enter" && text) location.href = sessionLink(found?.id ?? text, "").href;
};

byId("sessions").onkeydown = (event) => {
  const stops = [filter, ...byId("rows").querySelectorAll("a")];
  const at = stops.findIndex((stop) => stop === event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];

  if (at < 0 || !step) return;
  event.preventDefault();
  stops[at + step]?.focus();
};
