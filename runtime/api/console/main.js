// Signing in and out, the address, and keeping every part of the page fresh.

import { hasToken, isLocal, messageOf, signIn, signOut, statusOf } from "./api.js";
import * as approvals from "./approvals.js";
import { byId, inputById, write, writeMessage } from "./dom.js";
import * as sessionList from "./session_list.js";
import * as sessionView from "./session_view.js";

const POLL_MS = 2000;
const REST_FACTOR = 10; // a long list is fetched less often, so that it does not keep the manager busy
const LONGEST_REST_MS = 30_000;
const EXPIRED = "#expired";

const parts = [approvals, sessionList, sessionView];

/** @type {Map<object, unknown>} */
const failures = new Map();
/** Each cuts one part's rest short. @type {Map<object, () => void>} */
const wakers = new Map();

/** A reload leaves nothing of this token's data for the next. @param {string} hash */
function leave(hash) {
  signOut();
  history.replaceState(null, "", location.pathname + hash);
  location.reload();
}

function showHealth() {
  const [failure] = failures.values();
  const hint = isLocal() && !statusOf(failure) ? " If `sessionctl console` has ended, run it again." : "";

  write(byId("link"), failure ? "Reconnecting" : "Connected", failure ? "status warn" : "status good");
  writeMessage(byId("outage"), failure ? `${messageOf(failure)} What you see may be out of date.${hint}` : "");
  byId("outage").hidden = !failure;
}

/** Approvals are fetched in a hidden tab too, since its title counts them. @param {typeof parts[number]} part */
async function keepFresh(part) {
  for (;;) {
    const began = performance.now();
    const woken = new Promise((resolve) => wakers.set(part, () => resolve(null)));

    try {
      if (!document.hidden || part === approvals) await part.refresh();
      failures.delete(part);
    } catch (error) {
      if (statusOf(error) === 401) return leave(EXPIRED);
      failures.set(part, error);
    }
    showHealth();

    const cost = part === sessionList && !failures.has(part) ? performance.now() - began : 0;
    const rest = Math.min(Math.max(POLL_MS, cost * REST_FACTOR), LONGEST_REST_MS);
    await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, rest))]);
  }
}

function followAddress() {
  const id = new URLSearchParams(location.hash.slice(1)).get("session") ?? "";

  sessionView.choose(id);
  if (!id) sessionList.focus();
  sessionList.mark(id);
  wakers.get(sessionView)?.();
}

/** @param {KeyboardEvent} event */
function takeShortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.target === byId("filter")) return;
  if (event.key === "Escape") location.hash = "";
  if (event.key === "/") {
    event.preventDefault();
    byId("filter").focus();
  }
}

function enter() {
  byId("door").hidden = true;
  for (const id of ["inside", "link", "sign-out"]) byId(id).hidden = false;
  write(byId("link"), "Connecting");
  followAddress();
  addEventListener("hashchange", followAddress);
  addEventListener("keydown", takeShortcut);
  document.addEventListener("visibilitychange", () => wakers.forEach((wake) => wake()));
  byId("ended-too").onchange = () => wakers.get(sessionList)?.();
  byId("sign-out").onclick = () => leave("");
  parts.forEach(keepFresh);
  setInterval(() => document.hidden || parts.forEach((part) => part.draw()), 1000);
}

/** @param {string} problem */
function showDoor(problem) {
  byId("door").hidden = false;
  byId("door-problem").hidden = !problem;
  writeMessage(byId("door-problem"), problem);
  byId("secret").focus();
}

/** @param {string} secret */
async function tryDoor(secret) {
  try {
    await signIn(secret.trim());
  } catch (error) {
    return showDoor(messageOf(error));
  }
  if (byId("inside").hidden) enter();
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  tryDoor(inputById("secret").value);
  inputById("secret").value = "";
};

// Only a one-time code is taken from the address: a token would stay in the browser's history.
const code = /^#code=(sdc_\w+)$/.exec(location.hash)?.[1];
const hasExpired = location.hash === EXPIRED;

if (code || hasExpired) history.replaceState(null, "", location.pathname);
if (code) tryDoor(code);
else if (hasToken()) enter();
else showDoor(hasExpired ? "Your token has expired or was revoked. Sign in again." : "");
