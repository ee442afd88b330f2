// Takes work items from the service's queue. The SDK keeps each item's lease and follows its
// conversation here, outside the sandbox; only the tool calls go in.
import { setMaxListeners } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Anthropic from "@anthropic-ai/sdk";
import { Conversation } from "./conversation.js";
import { log, logger } from "./log.js";
import { sessionSettings } from "./options.js";
import { toolsFor } from "./tools.js";

/** @import { Manager } from "./manager.js" */
/** @import { Options } from "./options.js" */
/** @typedef {{client: Anthropic, manager: Manager, options: Options, signal: AbortSignal}} Worker */

const CALLS_AT_ONCE = 8; // for a conversation's subagents; the SDK keeps each one's calls in order
const PROGRAMS = "cat grep head mkdir mkfifo rm sed sort stat xargs";

/**
 * Tries the settings on a session of its own, so that a mistake stops the worker before it has
 * claimed anybody's conversation.
 * @param {Worker} worker
 */
async function checkSettings({ manager, options, signal }) {
  const exec = { argv: ["bash", "-c", `hash ${PROGRAMS}`], cwd: "/", user: options.user };
  const body = { session: sessionSettings(options), exec };
  /** @type {import("./session.js").Result} */
  const result = await manager.call("POST", "/v1/run", { body, signal });
  if (result.exit_code !== 0) {
    const cause = result.notices[0]?.message ?? result.stderr.trim();
    throw new Error(`the image needs bash and ${PROGRAMS}: ${JSON.stringify(cause)}`);
  }
}

/**
 * @param {Worker} worker
 * @param {{sessionId: string, workId?: string, workSecret?: string}} item
 */
async function serve({ client, manager, options, signal }, item) {
  // The SDK downloads the agent's skills here.
  const workdir = await mkdtemp(join(tmpdir(), "sessiond-agent-worker-"));
  try {
    const conversation = new Conversation(manager, options, item.sessionId, join(workdir, "skills"));
    const worker = client.beta.environments.work.worker({
      workdir,
      maxIdleMs: options.linger * 1000,
      maxConcurrentCalls: CALLS_AT_ONCE,
      memorySyncIntervalMs: null, // the SDK would put the stores on this host, outside the session
      tools: (context) => {
        if (context.session?.resources.some(({ type }) => type === "memory_store")) {
          const note = "memory stores are not available in this sandbox";
          log("warn", note, { conversation: item.sessionId });
          conversation.notes.push(note);
        }
        return toolsFor(conversation, context);
      },
    });
    const { environmentId, environmentKey } = options;
    await worker.handleItem({ ...item, environmentId, environmentKey, signal });
  } finally {
    await rm(workdir, { recursive: true, force: true });
  }
}

/** @param {Worker} worker */
async function poll(worker) {
  const { environmentId, environmentKey, conversations } = worker.options;
  const { client, signal } = worker;
  const queue = client.beta.environments.work.poller({ environmentId, environmentKey, signal, autoStop: false });
  /** @type {Set<Promise<unknown>>} */
  const serving = new Set();
  try {
    for await (const { id, data, secret } of queue) {
      // An item of another kind has no conversation: it is only acknowledged and stopped.
      const served = (
        data.type === "session"
          ? serve(worker, { workId: id, sessionId: data.id, workSecret: secret ?? undefined })
          : client.beta.environments.work.stop(id, { environment_id: environmentId, force: true })
      )
        .catch((error) => log("error", "work item failed", { work_id: id, error: String(error) }))
        .finally(() => serving.delete(served));
      serving.add(served);
      // A full worker claims nothing, which leaves the queue to others.
      if (serving.size >= conversations) await Promise.race(serving);
    }
  } finally {
    await Promise.all(serving);
  }
}

/**
 * Works until `signal`. The sessions outlive it.
 * @param {Manager} manager @param {Options} options @param {AbortSignal} signal
 */
export async function work(manager, options, signal) {
  setMaxListeners(0, signal);
  const authToken = options.environmentKey || null;
  const client = new Anthropic({ apiKey: null, authToken, logger, logLevel: "info" });
  const worker = { client, manager, options, signal };
  try {
    if (options.claimed) {
      await serve(worker, { sessionId: String(process.env.ANTHROPIC_SESSION_ID).trim() });
    } else {
      await checkSettings(worker);
      await poll(worker);
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  log("info", "stopped");
}
