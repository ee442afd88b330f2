// The bash tool. relay.bash is its other half, inside the session.
import { createHash, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { ManagerError } from "./manager.js";

/** @import { Result, Session } from "./session.js" */

const RELAY = readFileSync(new URL("relay.bash", import.meta.url), "utf8");
const MOST_MS = 295_000; // the SDK gives up on a call soon after
const GRACE_SECONDS = 15;
const MOST_CHARACTERS = 30_000;
const LOGGED_CHARACTERS = 4000;

const NEW_SHELL =
  "The next command gets a new shell, in the original working directory and without this one's variables.";

/** By the relay's exit status. @type {Record<number, {ok: boolean, note?: string}>} */
const OUTCOMES = {
  0: { ok: true },
  1: { ok: false },
  70: { ok: true, note: `The shell exited. ${NEW_SHELL}` },
  71: { ok: false, note: `The shell exited. ${NEW_SHELL}` },
  72: { ok: false, note: `The command timed out, and was killed with its shell. ${NEW_SHELL}` },
  73: { ok: false, note: `This command was not run: the shell had ended or been interrupted. ${NEW_SHELL}` },
};
const CUT_SHORT = { ok: false, note: `The command was cut short. ${NEW_SHELL}` };

/** Its message is the command's output. */
export class CommandFailed extends Error {}

/**
 * @param {Session} session @param {string} shell @param {"run" | "restart" | "kill"} action
 * @param {{command?: string, seconds?: number, signal?: AbortSignal}} [call]
 */
function relay(session, shell, action, { command = "", seconds = 0, signal } = {}) {
  // The command is an argument for the event log's sake. The exec drops it, or else a "pgrep -f"
  // in the command would find the relay.
  const logged = Buffer.from(command.slice(0, LOGGED_CHARACTERS)).toString();
  const start = `exec bash -c 'eval "$AGENT_RELAY"' relay "\${@:2}"`;
  const args = [action, `/dev/shm/.${shell}`, session.workdir, seconds.toFixed(3), randomUUID()];
  const options = {
    env: { AGENT_RELAY: RELAY },
    stdin: `'${Buffer.from(command).toString().replaceAll("'", "'\\''")}'`,
    timeout: Math.ceil(seconds) + GRACE_SECONDS,
  };
  return session.exec(["bash", "-c", start, "bash", logged, ...args], options, signal);
}

/**
 * After a failure the errors come first, where a cut cannot hide them.
 * @param {Session} session @param {string} shell @param {Result} result @param {boolean} ok
 */
async function boundedOutput(session, shell, { stdout, stderr, truncated }, ok) {
  const whole = (ok ? [stdout, stderr] : [stderr, stdout])
    .map(withoutLastNewlines)
    .filter(Boolean)
    .join("\n");
  if (whole.length <= MOST_CHARACTERS) return whole;

  const path = `/tmp/${shell}-output.txt`;
  const saved = await session.write(path, Buffer.from(`${whole}\n`)).then(
    () => `${truncated ? "Its first 4 MiB are" : "All of it is"} in ${path}; use read with view_range.`,
    (error) => `It could not be saved: ${error.message}`,
  );
  const kept = whole.slice(0, MOST_CHARACTERS).replace(/[\ud800-\udbff]$/, "");
  return `${kept}\n[Output truncated at ${MOST_CHARACTERS} characters. ${saved}]`;
}

/** A regular expression would take quadratic time on many blank lines. @param {string} text */
function withoutLastNewlines(text) {
  let end = text.length;
  while (text[end - 1] === "\n") end--;
  return text.slice(0, end);
}

/**
 * @param {Session} session @param {{command?: string, restart?: boolean, timeout_ms?: number}} input
 * @param {string} thread each subagent has a shell of its own
 */
export async function bash(session, { command, restart, timeout_ms = 0 }, thread) {
  if (!command && !restart) throw new Error("command is required");
  if (command?.includes("\0")) throw new Error("a command cannot hold a NUL character");

  const shell = `shell-${createHash("sha256").update(thread).digest("hex").slice(0, 12)}`;
  if (restart) {
    const { exit_code, stderr } = await relay(session, shell, "restart");
    if (exit_code !== 0) throw new Error(`cannot restart the shell: ${stderr.slice(0, 1000)}`);
  }
  if (!command) return "bash session restarted";

  const seconds = (timeout_ms > 0 ? Math.min(timeout_ms, MOST_MS) : MOST_MS) / 1000;
  // The command is the shell's child, so it does not end with the relay. If this fails too, the
  // next call finds the shell busy and kills it.
  /** @param {"restart" | "kill"} action */
  const stop = (action) =>
    relay(session, shell, action, { signal: AbortSignal.timeout(GRACE_SECONDS * 1000) }).catch(() => {});

  const result = await relay(session, shell, "run", { command, seconds }).catch(async (error) => {
    if (!(error instanceof ManagerError)) await stop("kill");
    throw error;
  });
  const outcome = OUTCOMES[result.exit_code] ?? CUT_SHORT;
  if (outcome === CUT_SHORT) await stop("restart");

  const output = await boundedOutput(session, shell, result, outcome.ok);
  const text = [output, outcome.note && `[${outcome.note}]`].filter(Boolean).join("\n");
  if (!outcome.ok) throw new CommandFailed(text || "(no output)");
  return text;
}
