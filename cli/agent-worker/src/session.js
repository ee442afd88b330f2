// Commands and files in one running session, on behalf of one tool call.
import { posix } from "node:path";

/**
 * @typedef {{host: string, port: number | null, reason: string}} HostNote
 * @typedef {object} Result
 * @property {number} exit_code
 * @property {string} stdout
 * @property {string} stderr
 * @property {boolean} truncated
 * @property {boolean} timed_out
 * @property {HostNote[]} refused
 * @property {HostNote[]} failed
 * @property {{message: string}[]} notices
 */

export class Session {
  /** What the agent should hear besides the tool's own result. @type {Set<string>} */
  notes = new Set();
  #manager;
  #route;
  #user;
  #signal;

  /**
   * @param {import("./manager.js").Manager} manager @param {string} id
   * @param {{workdir: string, user: string}} settings @param {AbortSignal} [signal]
   */
  constructor(manager, id, { workdir, user }, signal) {
    this.#manager = manager;
    this.#route = `/v1/sessions/${encodeURIComponent(id)}`;
    this.#user = user;
    this.#signal = signal;
    this.workdir = workdir;
  }

  /** ".." is left for the session to resolve, since it may follow a link. @param {string} path */
  absolute(path) {
    return posix.isAbsolute(path) ? path : `${this.workdir}/${path}`;
  }

  /**
   * @param {string[]} argv
   * @param {{timeout: number, env?: Record<string, string>, stdin?: string}} options
   * @param {AbortSignal} [signal] in place of the call's
   * @returns {Promise<Result>}
   */
  async exec(argv, options, signal = this.#signal) {
    const body = { argv, cwd: "/", user: this.#user, ...options };
    /** @type {Result} */
    const result = await this.#manager.call("POST", `${this.#route}/exec`, { body, signal });
    /** @param {HostNote} note */
    const describe = ({ host, port, reason }) => `${host}${port ? `:${port}` : ""}: ${reason}`;
    for (const host of result.refused) this.notes.add(`refused ${describe(host)}`);
    for (const host of result.failed) this.notes.add(`could not reach ${describe(host)}`);
    for (const { message } of result.notices) this.notes.add(message);
    return result;
  }

  /** @param {string} path @param {Record<string, string>} [more] */
  #about(path, more) {
    const query = { path: this.absolute(path), user: this.#user, ...more };
    return { query, signal: this.#signal };
  }

  /** Leaving the loop ends the download. @param {string} path @returns {AsyncGenerator<Buffer>} */
  async *chunks(path) {
    yield* await this.#manager.open("GET", `${this.#route}/files`, this.#about(path));
  }

  /** Stops once it has more than `limit` bytes. @param {string} path @param {number} limit */
  async read(path, limit) {
    const chunks = [];
    let size = 0;
    for await (const chunk of this.chunks(path)) {
      chunks.push(chunk);
      if ((size += chunk.length) > limit) break;
    }
    return Buffer.concat(chunks);
  }

  /** @param {string} path @param {Buffer} body @param {{mode?: string}} [options] */
  async write(path, body, options) {
    await this.#manager.call("PUT", `${this.#route}/files`, { ...this.#about(path, options), body });
  }

  /** @param {string} path */
  async mkdir(path) {
    await this.#manager.call("POST", `${this.#route}/files/mkdir`, this.#about(path));
  }
}
