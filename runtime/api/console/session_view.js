// The chosen session: what it uses, what it may reach, and its end.

import { call, messageOf, sessionPath, statusOf } from "./api.js";
import { byId, make, meter, toast, update, write } from "./dom.js";
import * as eventLog from "./event_log.js";
import { STATE_CLASSES, count, fineSpan, nameOf, size, span, timeLeft } from "./format.js";

/** @typedef {import("./api.js").Session} Session */

const MOST_NAMED = 12;

const dialog = /** @type {HTMLDialogElement} */ (byId("confirm"));

let wanted = ""; // an id, or a name until it has been looked up
let problem = "";
/** @type {?Session} */
let session = null;

/** @param {string} label @param {(Node | string)[]} value */
const tile = (label, ...value) => make("div", "", make("dt", "", label), make("dd", "", ...value));

/**
 * @param {string} label @param {?number | undefined} used @param {?number | undefined} most
 * @param {(amount: number) => string} format
 */
function gauge(label, used, most, format) {
  if (typeof used !== "number") return tile(label, "–");
  if (!most) return tile(label, format(used));
  return tile(label, format(used), make("span", "soft", ` of ${format(most)}`), meter(used, most));
}

/** @param {Session} shown */
function gauges(shown) {
  const { usage, limits, budget } = shown;
  const traffic = usage && `↑ ${size(usage.network.bytes_sent)}  ↓ ${size(usage.network.bytes_received)}`;

  return [
    tile(shown.state === "ended" ? "Ended by" : "Time", timeLeft(shown)),
    gauge("Memory", usage?.memory_bytes, limits.memory, size),
    gauge("Scratch", usage?.scratch_bytes, shown.scratch, size),
    gauge("Processes", usage?.processes, limits.pids, count),
    gauge("CPU time", usage?.cpu_ms, (budget?.cpu ?? 0) * 1000, fineSpan),
    gauge("Calls", usage?.calls, budget?.calls, count),
    tile("Network", traffic ?? "–"),
    ...(budget?.egress ? [gauge("Egress", usage?.egress, budget.egress, size)] : []),
    ...(budget?.cost || usage?.cost ? [gauge("Cost", usage?.cost, budget?.cost, count)] : []),
  ];
}

/** @param {string[]} items */
function some(items) {
  const more = items.length > MOST_NAMED ? ` and ${count(items.length - MOST_NAMED)} more` : "";
  return items.slice(0, MOST_NAMED).join(", ") + more;
}

/** @param {Session} shown */
function facts({ id, tenant, image, network, labels, warnings, idle_timeout: idle }) {
  const hosts = network.allow.map((entry) => (typeof entry === "string" ? entry : `${entry.host} (some requests)`));
  const rows = {
    Id: id,
    Tenant: tenant,
    Image: image,
    "May reach": some(hosts) || "nothing",
    "Other hosts": network.unlisted === "ask" ? "wait for a decision" : "are refused",
    Denied: some(network.deny),
    "Idle timeout": idle ? span(idle * 1000) : "",
    Labels: some(Object.entries(labels).map((pair) => pair.join("="))),
    Warnings: some(warnings),
  };

  return Object.entries(rows).flatMap(([key, text]) => (text ? [make("dt", "", key), make("dd", "", text)] : []));
}

export function draw() {
  const placeholder = wanted ? problem || "Loading…" : "Choose a session to see its use and its events.";

  byId("details").hidden = !session;
  write(byId("no-session"), session ? "" : placeholder);
  if (!session) return;
  write(byId("session-name"), nameOf(session));
  write(byId("session-state"), session.state, STATE_CLASSES[session.state]);
  byId("destroy").hidden = session.state === "ended";
  update(byId("gauges"), gauges(session));
  update(byId("facts"), facts(session));
}

export async function refresh() {
  const asked = wanted;

  if (!asked || session?.state === "ended") return;
  try {
    /** @type {Session} */
    const found = await call("GET", sessionPath(asked));
    const isNew = !session;

    if (asked !== wanted) return;
    session = found;
    wanted = found.id; // a name may pass to another session
    draw();
    if (!isNew) return;
    byId("session-name").focus({ preventScroll: true });
    eventLog.open(found.id, () => session?.state === "ended");
  } catch (error) {
    if (session || ![400, 404, 503].includes(statusOf(error))) throw error;
    if (asked === wanted) problem = messageOf(error);
    draw();
  }
}

/** @param {string} id or "" for none */
export function choose(id) {
  wanted = id;
  session = null;
  problem = "";
  dialog.close();
  eventLog.close();
  byId("columns").classList.toggle("chosen", id !== "");
  draw();
}

byId("destroy").onclick = () => {
  write(byId("confirm-title"), `Destroy ${session && nameOf(session)}?`);
  dialog.showModal();
};

byId("keep").onclick = () => dialog.close();

byId("really").onclick = async () => {
  dialog.close();
  try {
    /** @type {Session} */
    const ended = await call("DELETE", sessionPath(wanted));

    toast(`Destroyed ${nameOf(ended)}`);
    if (ended.id !== wanted) return;
    session = ended;
    draw();
    byId("session-name").focus();
  } catch (error) {
    toast(messageOf(error));
  }
};
