// The worker's log: a JSON object a line, on standard error.

/** @param {string} level @param {string} message @param {unknown} [fields] */
export function log(level, message, fields) {
  const line = { time: new Date().toISOString(), level, message, ...Object(fields) };
  process.stderr.write(`${JSON.stringify(line)}\n`);
}

/** @param {string} level @returns {(message: string, fields?: unknown) => void} */
const at = (level) => (message, fields) => log(level, message, fields);

/** For the SDK. */
export const logger = { error: at("error"), warn: at("warn"), info: at("info"), debug: at("debug") };
