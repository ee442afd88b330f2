// A client of the manager's HTTP API, which finds the manager as sessionctl does.
import { readFileSync, statSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { homedir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";

/**
 * @typedef {object} Request
 * @property {Record<string, string>} [query]
 * @property {Buffer | object} [body] bytes as they are; anything else as JSON
 * @property {AbortSignal} [signal] the manager kills a command whose request is aborted
 */

/** A request that the manager refused. */
export class ManagerError extends Error {
  /** @param {{code: string, message: string, remedy?: string}} error */
  constructor({ code, message, remedy }) {
    super(remedy ? `${message}; ${remedy}` : message);
    this.code = code;
  }
}

/** @param {unknown} error @param {string} code */
export function hasCode(error, code) {
  return error instanceof ManagerError && error.code === code;
}

/** @param {NodeJS.ProcessEnv} env */
function localManager(env) {
  if (env.SESSIONCTL_TOKEN) {
    throw new Error("SESSIONCTL_TOKEN is set without SESSIONCTL_HOST; set both, or neither");
  }
  const state =
    process.getuid?.() === 0 ? "/var/lib" : env.XDG_STATE_HOME || join(homedir(), ".local/state");
  const socketPath = join(env.SESSIONCTL_ROOT || join(state, "sessiond"), "sessiond.sock");
  return { where: socketPath, base: "http://localhost", options: { socketPath } };
}

/** @param {string} host @param {NodeJS.ProcessEnv} env */
function remoteManager(host, env) {
  const url = URL.canParse(host) ? new URL(host) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new Error("SESSIONCTL_HOST must be a URL such as https://node.example.com:8443");
  }
  const loopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
  if (url.protocol === "http:" && !loopback && env.SESSIONCTL_ALLOW_PLAIN_HTTP !== "1") {
    throw new Error(
      "http:// would show the token to the network; use https://, or set SESSIONCTL_ALLOW_PLAIN_HTTP=1",
    );
  }
  const token = env.SESSIONCTL_TOKEN?.trim();
  if (!token) throw new Error("SESSIONCTL_HOST needs SESSIONCTL_TOKEN");

  const base = url.origin + url.pathname.replace(/\/+$/, "");
  const options = {
    headers: { authorization: `Bearer ${token}` },
    ca: env.SESSIONCTL_CA ? readFileSync(env.SESSIONCTL_CA) : undefined,
    rejectUnauthorized: true,
  };
  return { where: base, base, options };
}

/** Requests carry secrets, and anyone can plant a socket under a shared folder. @param {string} path */
function checkOwner(path) {
  const uid = statSync(path, { throwIfNoEntry: false })?.uid ?? 0;
  if (uid !== 0 && uid !== process.geteuid?.()) {
    throw new Error(`${path} belongs to uid ${uid}; use a state directory of your own`);
  }
}

export class Manager {
  #address;

  /** @param {NodeJS.ProcessEnv} env */
  constructor(env) {
    const host = env.SESSIONCTL_HOST?.trim();
    this.#address = host ? remoteManager(host, env) : localManager(env);
  }

  /**
   * Gives a successful reply, for the caller to read or destroy.
   * @param {string} method @param {string} path @param {Request} [request]
   * @returns {Promise<http.IncomingMessage>}
   */
  async open(method, path, { query, body, signal } = {}) {
    const { where, base, options } = this.#address;
    const url = base + path + (query ? `?${new URLSearchParams(query)}` : "");
    if ("socketPath" in options) checkOwner(options.socketPath);
    /** @type {http.IncomingMessage} */
    const reply = await new Promise((resolve, reject) => {
      // A connection each: a kept one can close under a command, which is not safe to send twice.
      (base.startsWith("https:") ? https : http)
        .request(url, { ...options, method, signal, agent: false }, resolve)
        .on("error", (cause) =>
          reject(new Error(`no answer from the manager at ${where}: ${cause.message}`, { cause })),
        )
        .end(body && !Buffer.isBuffer(body) ? JSON.stringify(body) : body);
    });
    if (Number(reply.statusCode) < 300) return reply;

    const refusal = /** @type {any} */ (await json(reply).catch(() => undefined));
    throw new ManagerError(
      refusal?.error?.message
        ? refusal.error
        : { code: "internal", message: `${where} answered with status ${reply.statusCode}` },
    );
  }

  /**
   * Gives the reply's JSON.
   * @param {string} method @param {string} path @param {Request} [request]
   * @returns {Promise<any>}
   */
  async call(method, path, request) {
    return json(await this.open(method, path, request));
  }
}
