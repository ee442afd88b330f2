// Numbers, times and other people's text, as the page shows them.

/** @typedef {import("./api.js").Session} Session */

/** Spells out characters that would hide or reorder the text around them. @param {string} text */
export const visible = (text) =>
  text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`);

/** @param {number} number */
export const count = (number) => number.toLocaleString("en", { maximumFractionDigits: 4 });

/** @param {number} bytes */
export function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  const amount = bytes / 1024 ** power;
  return `${Number(amount.toFixed(amount < 10 ? 1 : 0))} ${units[power]}`;
}

/** In its two largest units. @param {number} ms */
export function span(ms) {
  const s = Math.max(0, Math.round(ms / 1000));
  const parts = Object.entries({ d: s / 86400, h: (s / 3600) % 24, m: (s / 60) % 60, s: s % 60 });
  const first = parts.findIndex(([, amount]) => amount >= 1);
  const shown = first < 0 ? [] : parts.slice(first, first + 2).filter(([, amount]) => amount >= 1);
  return shown.map(([unit, amount]) => `${Math.floor(amount)}${unit}`).join(" ") || "0s";
}

/** @param {number} ms */
export function fineSpan(ms) {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  return ms < 60_000 ? `${Number((ms / 1000).toFixed(1))}s` : span(ms);
}

/** @param {string} time */
export const until = (time) => Date.parse(time) - Date.now();

/** @param {Session} session */
export const nameOf = (session) => session.name ?? session.id;

/** @param {Session} session */
export function timeLeft(session) {
  if (session.state === "ended") return (session.end_reason ?? "").replaceAll("_", " ");
  return session.expires_at ? `${span(until(session.expires_at))} left` : "no time limit";
}

export const STATE_CLASSES = { running: "status good", paused: "status warn", ended: "status" };
