// The glob and grep tools. The matching is done inside the session, so a pattern that takes for
// ever costs only its own conversation.
import { posix } from "node:path";

/** @import { Session } from "./session.js" */

const SECONDS = 60;
const MOST_PATHS = 200;
const MOST_PATTERN = 1000; // characters, and alternatives
const MOST_GREP_BYTES = 100 * 1024;

// With IFS empty, an unquoted variable is matched against names and nothing else is done to it.
const GLOB = String.raw`
cd -- "$1" 2>/dev/null || exit 0
shift; shopt -s globstar nullglob; IFS=; export LC_ALL=C.UTF-8 TZ=UTC
for pattern; do for file in $pattern; do
  [[ -f $file && ! -L $file && /$file != */.git/* && /$file != */node_modules/* ]] && printf '%s\0' "$file"
done; done | xargs -0r stat -c '%y/%n' -- | sort -ru | head -n ${MOST_PATHS + 1}`;

const GREP = `
if rg --version &>/dev/null; then search=(rg --no-config -nH --no-heading)
elif grep -qP . <<<x 2>/dev/null; then search=(grep -rnHIP -D skip --exclude-dir={.git,node_modules})
else search=(grep -rnHE); fi
set -o pipefail
"\${search[@]}" -e "$1" -- "$2" | head -c ${MOST_GREP_BYTES + 1}`;

/** "a.{c,h}" gives "a.c" and "a.h". @param {string} pattern */
function alternatives(pattern) {
  const done = [];
  const waiting = [pattern];
  for (let next; (next = waiting.pop()) !== undefined; ) {
    const group = /\{([^{},]*,[^{}]*)\}/.exec(next);
    if (!group) {
      done.push(next.replace(/(^|\/)\*\*$/, "$1**/*"));
      continue;
    }
    const [before, after] = [next.slice(0, group.index), next.slice(group.index + group[0].length)];
    waiting.push(...group[1].split(",").map((choice) => before + choice + after));
    if (done.length + waiting.length > MOST_PATTERN) {
      throw new Error(`the pattern has more than ${MOST_PATTERN} alternatives`);
    }
  }
  return done;
}

/** @param {Session} session @param {{pattern: string, path?: string}} input */
export async function glob(session, { pattern, path }) {
  if (!pattern) throw new Error("pattern is required");
  if (pattern.length > MOST_PATTERN) throw new Error(`the pattern is over ${MOST_PATTERN} characters`);
  if (pattern.startsWith("/")) throw new Error("the pattern must be relative; give the folder as path");
  if (/[@+?!]\(|\{\w+\.\.\w+\}/.test(pattern)) throw new Error("@(a|b) and {1..3} are not supported");

  // Folders that the pattern spells out are searched even if they are .git or node_modules.
  const spelled = /^([^*?[{/]+\/)*/.exec(pattern)?.[0] ?? "";
  const top = `${session.absolute(path || ".")}/${spelled}`;
  const argv = ["bash", "-c", GLOB, "glob", top, ...alternatives(pattern.slice(spelled.length))];
  const { stdout, stderr, exit_code } = await session.exec(argv, { timeout: SECONDS });
  if (exit_code !== 0) throw new Error(stderr.slice(0, 2000) || "the search did not finish");

  const lines = stdout.split("\n").filter(Boolean);
  const paths = lines.slice(0, MOST_PATHS).map((line) => posix.join(top, line.slice(line.indexOf("/") + 1)));
  if (lines.length > MOST_PATHS) paths.push(`[only the newest ${MOST_PATHS} are shown]`);
  return paths.join("\n") || "no matches";
}

/** @param {Session} session @param {{pattern: string, path?: string}} input */
export async function grep(session, { pattern, path }) {
  if (!pattern) throw new Error("pattern is required");
  const argv = ["bash", "-c", GREP, "grep", pattern, path ? session.absolute(path) : session.workdir];
  const { stdout, stderr, exit_code } = await session.exec(argv, { timeout: SECONDS });

  const bytes = Buffer.from(stdout);
  if (bytes.length > MOST_GREP_BYTES) {
    return `${bytes.toString("utf8", 0, MOST_GREP_BYTES)}\n[output truncated at ${MOST_GREP_BYTES} bytes]`;
  }
  if (exit_code > 1) {
    const cause = stderr.slice(0, 2000).trim() || "the search did not finish";
    if (!stdout) throw new Error(cause);
    return `${stdout}[incomplete: ${cause}]`;
  }
  return stdout.replace(/\n$/, "") || "no matches";
}
