// The command line, and the variables that the service's own tools use.
import { posix } from "node:path";
import { parseArgs } from "node:util";

export const HELP = `Usage: sessiond-agent-worker --environment NAME | --image NAME [OPTION...]

Serves a self-hosted environment of Claude Managed Agents. Each conversation gets a
session, in which all its tools run.

  --environment NAME       a stored environment, with the sessions' settings
  --image NAME             a stored image; it needs bash
  --allow HOST             a host that sessions may reach; repeatable
  --idle-timeout DURATION  end a session that is unused for so long
  --volume SIZE            keep each conversation's working folder in a volume
  --workdir DIR            default: /scratch, or /workspace with --volume
  --user USER[:GROUP]      who the tools run as (default: root)
  --conversations N        how many to serve at once (default: 16)
  --linger SECONDS         how long to wait for a next turn (default: 60)
  --claimed                serve the one work item that ANTHROPIC_WORK_ID names
  -h, --help, --version

The queue is ANTHROPIC_ENVIRONMENT_ID, with ANTHROPIC_ENVIRONMENT_KEY. The manager is at
SESSIONCTL_ROOT, or at SESSIONCTL_HOST with SESSIONCTL_TOKEN and SESSIONCTL_CA.

Example:
  sessiond-agent-worker --image debian --allow api.example.com --volume 1G
`;

const FLAGS = /** @type {const} */ ({
  environment: { type: "string" },
  image: { type: "string" },
  allow: { type: "string", multiple: true },
  "idle-timeout": { type: "string" },
  volume: { type: "string" },
  workdir: { type: "string" },
  user: { type: "string" },
  conversations: { type: "string" },
  linger: { type: "string" },
  claimed: { type: "boolean" },
  help: { type: "boolean", short: "h" },
  version: { type: "boolean" },
});

/** @param {string} flag @param {string} text @param {number} most */
function count(flag, text, most) {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most) return Number(text);
  throw new Error(`--${flag} takes a whole number from 1 to ${most}`);
}

/** @param {string[]} args */
export function readFlags(args) {
  const { values } = parseArgs({ args, options: FLAGS });
  for (const [flag, value] of Object.entries(values)) {
    if (value === "") throw new Error(`--${flag} is empty`);
  }
  return values;
}

/** @param {ReturnType<typeof readFlags>} flags @param {NodeJS.ProcessEnv} env */
export function readOptions(flags, env) {
  if (!flags.environment && !flags.image) throw new Error("give --environment or --image");
  const workdir = flags.workdir ?? (flags.volume ? "/workspace" : "/scratch");
  if (!posix.isAbsolute(workdir)) throw new Error("--workdir must be an absolute path");

  const options = {
    ...flags,
    workdir: posix.resolve(workdir),
    user: flags.user ?? "0:0",
    conversations: count("conversations", flags.conversations ?? "16", 10_000),
    linger: count("linger", flags.linger ?? "60", 86_400),
    environmentId: env.ANTHROPIC_ENVIRONMENT_ID?.trim() ?? "",
    environmentKey: env.ANTHROPIC_ENVIRONMENT_KEY?.trim() ?? "",
  };
  const needed = flags.claimed ? ["WORK_ID", "SESSION_ID"] : ["ENVIRONMENT_KEY"];
  for (const name of ["ENVIRONMENT_ID", ...needed]) {
    if (!env[`ANTHROPIC_${name}`]?.trim()) throw new Error(`ANTHROPIC_${name} is not set`);
  }
  return options;
}

/** @typedef {ReturnType<typeof readOptions>} Options */

/** What all the sessions share, in the API's words; the manager checks it. @param {Options} options */
export function sessionSettings({ environment, image, allow, "idle-timeout": idle_timeout }) {
  const hosts = allow?.flatMap((list) => list.split(",")).map((host) => host.trim());
  return { environment, image, idle_timeout, network: hosts && { allow: hosts } };
}
