// The manager's public API. The token is kept in this tab, and travels only in a header.

/**
 * @typedef {object} Usage
 * @property {?number} cpu_ms
 * @property {?number} memory_bytes
 * @property {?number} processes
 * @property {?number} scratch_bytes
 * @property {{bytes_sent: number, bytes_received: number}} network
 * @property {number} calls
 * @property {number} egress
 * @property {number} cost
 *
 * @typedef {object} Session
 * @property {string} id
 * @property {?string} name
 * @property {string} tenant
 * @property {string} image
 * @property {"running" | "paused" | "ended"} state
 * @property {string} created_at
 * @property {?string} expires_at
 * @property {?string} end_reason
 * @property {?number} idle_timeout
 * @property {?number} scratch
 * @property {Record<string, string>} labels
 * @property {{memory: ?number, pids: ?number}} limits
 * @property {?{calls?: ?number, cpu?: ?number, egress?: ?number, cost?: ?number}} budget
 * @property {{allow: (string | {host: string})[], deny: string[], unlisted: string}} network
 * @property {string[]} warnings
 * @property {?Usage} usage
 *
 * @typedef {object} Approval
 * @property {string} id
 * @property {string} session
 * @property {?string} session_name
 * @property {string} tenant
 * @property {string} host
 * @property {number} port
 * @property {string} requested_at
 * @property {string} expires_at
 *
 * @typedef {{seq: number, time: string, type: string} & Record<string, unknown>} SessionEvent
 */

const STORAGE_KEY = "sessiond.token";
const PATIENCE_MS = 20_000;
const SILENCE_MS = 50_000; // a stream has a heartbeat every 20 s
export const MOST_LISTED = 10_000;

export class ApiError extends Error {
  /** @param {number} status 0 if there was no reply @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export const statusOf = (error) => (error instanceof ApiError ? error.status : 0);

/** @param {unknown} error */
export const messageOf = (error) =>
  error instanceof ApiError ? error.message : "The manager does not answer.";

/** A browser may forbid storage; the token then lasts until a reload. */
function storage() {
  try {
    return sessionStorage;
  } catch {
    return null;
  }
}

let token = storage()?.getItem(STORAGE_KEY) ?? "";

export const hasToken = () => token !== "";
export const isLocal = () => token.startsWith("sdk_");

export function signOut() {
  token = "";
  storage()?.removeItem(STORAGE_KEY);
}

/** @param {string} path @param {RequestInit} options @param {Record<string, string>} [headers] */
async function send(path, options, headers) {
  const reply = await fetch(`../v1/${path}`, {
    ...options,
    headers: { Authorization: `Bearer ${token}`, ...headers },
    credentials: "omit",
    redirect: "error",
  });
  if (reply.ok) return reply;

  const { error } = await reply.json().catch(() => ({}));
  const text = [error?.message ?? `the reply was HTTP ${reply.status}`, error?.remedy];
  const sentences = text.filter(Boolean).map((part) => `${part[0].toUpperCase()}${part.slice(1)}.`);
  throw new ApiError(reply.status, sentences.join(" "));
}

/**
 * @template T
 * @param {string} method @param {string} path @param {object} [body]
 * @returns {Promise<T>}
 */
export async function call(method, path, body) {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  return (await send(path, { method, body: body && JSON.stringify(body), signal })).json();
}

/** @param {string} secret a token, or the one-time code of `sessionctl console` */
export async function signIn(secret) {
  if (!/^[!-~]+$/.test(secret)) throw new ApiError(401, "That is not a token or a code.");

  // A code's first request is answered with a token, whatever it asks for.
  const reply = await send("sessions?limit=1", {}, { Authorization: `Bearer ${secret}` });
  token = (await reply.json()).token ?? secret;
  storage()?.setItem(STORAGE_KEY, token);
}

/**
 * @template T
 * @param {string} path @param {Record<string, string>} [query]
 * @returns {Promise<{records: T[], isCut: boolean, unavailable: string[]}>} with the nodes that did not answer
 */
export async function list(path, query) {
  const search = new URLSearchParams({ ...query, limit: "1000" });
  /** @type {T[]} */
  const records = [];
  const unavailable = [];

  for (;;) {
    /** @type {{data: T[], next_page: ?string, unavailable?: string[]}} */
    const page = await call("GET", `${path}?${search}`);
    records.push(...page.data);
    unavailable.push(...(page.unavailable ?? []));
    if (!page.next_page || records.length >= MOST_LISTED) {
      return { records, isCut: Boolean(page.next_page), unavailable };
    }
    search.set("page", page.next_page);
  }
}

/**
 * Oldest first. A cluster lists node by node, and starts with a different one each time.
 * @template {{id: string}} T
 * @param {T[]} records @param {(record: T) => string} timeOf
 */
export function byAge(records, timeOf) {
  const keyOf = (/** @type {T} */ record) => timeOf(record) + record.id;
  return records.sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
}

/** @param {string} id */
export const sessionPath = (id) => `sessions/${encodeURIComponent(id)}`;

/**
 * Reads a session's events until their stream ends. EventSource cannot send a header.
 * @param {string} id @param {number} after @param {AbortSignal} signal
 * @param {(events: SessionEvent[]) => void} take gets an empty batch as the stream opens
 */
export async function follow(id, after, signal, take) {
  const path = `${sessionPath(id)}/events?after=${after}`;
  const { body } = await send(path, { signal }, { Accept: "text/event-stream" });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";

  take([]);
  while (reader) {
    const watchdog = setTimeout(() => reader.cancel(), SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(watchdog));
    if (done) return;

    const lines = (rest + value).split("\n");
    rest = lines.pop() ?? "";
    take(lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice(5))));
  }
}
