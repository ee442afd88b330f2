// The connections that wait for a person, as cards.

import { byAge, call, list, messageOf, statusOf } from "./api.js";
import { byId, make, reconcile, sessionLink, toast, write } from "./dom.js";
import { count, span, until } from "./format.js";

/** @typedef {import("./api.js").Approval} Approval */

const CARDS_AT_A_TIME = 6;

// A session decides when its cards come and go, so it could slide one under a click meant for another.
const SETTLE_MS = 600;

const CHOICES = [
  { label: "Approve", style: "primary", verb: "approve", scope: "once", done: "Approved once" },
  { label: "Approve for session", style: "", verb: "approve", scope: "session", done: "Approved for the session" },
  { label: "Deny", style: "danger", verb: "deny", scope: "", done: "Denied" },
];

/** @type {Approval[]} */
let waiting = [];
/** Decided here, though a list that was on its way may still have them. @type {Set<string>} */
const decided = new Set();
/** @type {Set<string>} */
const deciding = new Set();
/** Where each card is, and since when. @type {WeakMap<Element, {place: number, since: number}>} */
const places = new WeakMap();
let room = CARDS_AT_A_TIME;

/** @param {Approval} approval @param {typeof CHOICES[number]} choice */
async function decide(approval, { verb, scope, done }) {
  deciding.add(approval.id);
  draw();
  try {
    await call("POST", `approvals/${encodeURIComponent(approval.id)}/${verb}`, scope ? { scope } : undefined);
    decided.add(approval.id);
    toast(`${done}: ${approval.host}:${approval.port}`);
  } catch (error) {
    toast(statusOf(error) === 404 ? "That request was already decided, or timed out." : messageOf(error));
  }
  deciding.delete(approval.id);
  draw();
}

/** @param {Approval} approval */
function createCard(approval) {
  const host = make("strong", "", `${approval.host}:${approval.port}`);
  const asker = sessionLink(approval.session, approval.session_name ?? approval.session);
  const buttons = CHOICES.map((choice) => {
    const button = make("button", choice.style, choice.label);
    button.setAttribute("aria-describedby", `host-${approval.id}`);
    button.onclick = () => button.getAttribute("aria-disabled") === "false" && decide(approval, choice);
    return button;
  });

  host.id = `host-${approval.id}`;
  const line = make("p", "soft", asker, ` · ${approval.tenant} · `, make("span", ""));
  return make("li", "", host, line, make("div", "actions", ...buttons));
}

/** @param {Element} card @param {Approval} approval */
function fillCard(card, approval) {
  const place = [...byId("cards").children].indexOf(card);
  const countdown = card.querySelector("p > span");

  if (places.get(card)?.place !== place) {
    places.set(card, { place, since: performance.now() });
    setTimeout(draw, SETTLE_MS + 20);
  }
  const isFresh = performance.now() - (places.get(card)?.since ?? 0) < SETTLE_MS;
  for (const button of card.querySelectorAll("button")) {
    button.setAttribute("aria-disabled", String(isFresh || deciding.has(approval.id)));
  }
  if (countdown) write(countdown, `expires in ${span(until(approval.expires_at))}`);
}

export function draw() {
  const open = waiting.filter(({ id }) => !decided.has(id));
  const section = byId("approvals");
  const hadFocus = section.contains(document.activeElement);

  section.hidden = open.length === 0;
  reconcile(byId("cards"), open.slice(0, room), createCard, fillCard);
  write(byId("approval-count"), count(open.length));
  byId("more-cards").hidden = open.length <= room;
  write(byId("more-cards"), `Show more (${count(open.length - room)} waiting)`);
  document.title = open.length > 0 ? `(${open.length}) sessiond` : "sessiond";

  // Never to the next card's button: a second press would decide that one too.
  if (hadFocus && (section.hidden || !section.contains(document.activeElement))) {
    byId(section.hidden ? "sessions-title" : "approvals-title").focus({ preventScroll: true });
  }
}

export async function refresh() {
  const known = new Set(waiting.map(({ id }) => id));
  /** @type {{records: Approval[]}} */
  const { records } = await list("approvals");

  waiting = byAge(records, (approval) => approval.requested_at);
  const news = waiting.filter(({ id }) => !known.has(id)).length;
  if (news > 0) write(byId("announcer"), `${count(waiting.length)} waiting for a decision`);
  draw();
}

byId("more-cards").onclick = () => {
  room += CARDS_AT_A_TIME;
  draw();
};
