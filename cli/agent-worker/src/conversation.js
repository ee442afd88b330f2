// The session that belongs to a conversation. Its name comes from the conversation's id, so the
// worker keeps no state: any worker on the same manager finds it again.
import { createHash } from "node:crypto";
import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { log } from "./log.js";
import { hasCode } from "./manager.js";
import { sessionSettings } from "./options.js";
import { Session } from "./session.js";

const LABEL = "agent-conversation";
const FALLBACK_IDLE_TIMEOUT = "24h";

/** @param {string} id */
function nameFor(id) {
  const plain = /^[\w-]{1,57}$/.test(id);
  return `agent${plain ? `-${id}` : `.${createHash("sha256").update(id).digest("hex").slice(0, 40)}`}`;
}

export class Conversation {
  #manager;
  #options;
  #id;
  #name;
  #skills;
  /** The session that has this work item's folder and skills. */
  #furnished = "";
  /** @type {Promise<unknown>} */
  #opening = Promise.resolve();
  /** For the next tool result. @type {string[]} */
  notes = [];

  /**
   * @param {import("./manager.js").Manager} manager @param {import("./options.js").Options} options
   * @param {string} id @param {string} skills the folder on this host that holds the agent's skills
   */
  constructor(manager, options, id, skills) {
    this.#manager = manager;
    this.#options = options;
    this.#id = id;
    this.#name = nameFor(id);
    this.#skills = skills;
  }

  /** Gives the running session, which it makes if there is none. @param {AbortSignal} [signal] */
  open(signal) {
    const opened = this.#opening.then(() => this.#open(signal));
    this.#opening = opened.catch(() => {});
    return opened;
  }

  /** @param {AbortSignal} [signal] */
  async #open(signal) {
    let record = await this.#find(signal);
    if (!record || record.state === "ended") record = await this.#create(record, signal);
    if (record.labels[LABEL] !== this.#id) {
      throw new Error(`the session ${this.#name} was not made for this conversation; destroy it`);
    }

    const session = new Session(this.#manager, record.id, this.#options, signal);
    if (this.#furnished !== record.id) {
      if (!record.expires_at && !record.idle_timeout) {
        const body = { idle_timeout: FALLBACK_IDLE_TIMEOUT };
        await this.#manager.call("PATCH", `/v1/sessions/${record.id}`, { body, signal });
      }
      // The agent can cause a failure here, by filling the disk, and needs its tools to mend that.
      await this.#furnish(session).catch((error) => {
        signal?.throwIfAborted();
        this.notes.push(`cannot set up ${session.workdir} and its skills: ${error.message}`);
      });
      this.#furnished = record.id;
    }
    return session;
  }

  /** @param {AbortSignal} [signal] */
  async #find(signal) {
    try {
      return await this.#manager.call("GET", `/v1/sessions/${this.#name}`, { signal });
    } catch (error) {
      if (hasCode(error, "not_found")) return undefined;
      throw error;
    }
  }

  /** @param {{end_reason: string} | undefined} previous @param {AbortSignal} [signal] */
  async #create(previous, signal) {
    const { volume, workdir } = this.#options;
    const body = {
      ...sessionSettings(this.#options),
      name: this.#name,
      labels: { [LABEL]: this.#id },
      volumes: volume && [{ name: this.#name, target: workdir, size: volume }],
    };
    let record;
    try {
      record = await this.#manager.call("POST", "/v1/sessions", { body, signal });
    } catch (error) {
      const winner = hasCode(error, "conflict") && (await this.#find(signal));
      if (winner && winner.state !== "ended") return winner;
      log("error", "cannot create a session", { conversation: this.#id, error: String(error) });
      throw error;
    }

    log("info", "session created", { conversation: this.#id, session: record.id });
    if (previous) {
      const lost = volume ? `files outside ${workdir}` : "files";
      this.notes.push(
        `this is a new sandbox: the last one ended (${previous.end_reason}), ` +
          `and its processes and ${lost} are gone`,
      );
    }
    return record;
  }

  /** @param {Session} session */
  async #furnish(session) {
    await session.mkdir(session.workdir);
    const names = await readdir(this.#skills, { recursive: true }).catch((error) => {
      if (error.code === "ENOENT") return [];
      throw error;
    });
    for (const name of names) {
      const path = join(this.#skills, name);
      const entry = await stat(path);
      if (!entry.isFile()) continue;
      const mode = entry.mode & 0o100 ? "755" : "644";
      await session.write(`skills/${name}`, await readFile(path), { mode });
    }
  }
}
