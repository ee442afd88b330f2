// The read, write and edit tools. They use the manager's file routes, which resolve every path
// inside the session. No size that the session reports is trusted: reads are cut as they arrive.
import { isUtf8 } from "node:buffer";

/** @import { Session } from "./session.js" */
/** @import { Content } from "./tools.js" */

const MOST_READ = 110_000;
const MOST_EDITED = 256 * 1024;
const MOST_IMAGE = 3.75 * 2 ** 20; // 5 MiB in base64
const MOST_PDF = 20 * 2 ** 20;
const MOST_SKIPPED = 2 ** 30;

const MEDIA_NAME = /\.(png|jpe?g|gif|webp|pdf)$/i;
const MEDIA = /** @type {const} */ ([
  ["image/png", /^\x89PNG\r\n/],
  ["image/jpeg", /^\xff\xd8\xff/],
  ["image/gif", /^GIF8[79]a/],
  ["image/webp", /^RIFF.{4}WEBP/s],
  ["application/pdf", /^%PDF-/],
]);

/** @param {Buffer} bytes @param {string} path */
function asText(bytes, path) {
  if (!isUtf8(bytes)) throw new Error(`${path} is not UTF-8 text`);
  return bytes.toString();
}

/** @param {Buffer} bytes @param {string} path @returns {Content | undefined} */
function asMedia(bytes, path) {
  const [media_type] = MEDIA.find(([, magic]) => magic.test(bytes.toString("latin1", 0, 12))) ?? [];
  if (!media_type) return undefined;
  const limit = media_type === "application/pdf" ? MOST_PDF : MOST_IMAGE;
  if (bytes.length > limit) throw new Error(`${path} is over the limit of ${limit} bytes for ${media_type}`);

  const data = bytes.toString("base64");
  return media_type === "application/pdf"
    ? [{ type: "document", source: { type: "base64", media_type, data } }]
    : [{ type: "image", source: { type: "base64", media_type, data } }];
}

/**
 * Lines count from 1, and a `last` below 1 means the end.
 * @param {Session} session @param {string} path @param {number[]} range
 */
async function readLines(session, path, [first, last]) {
  const kept = [];
  let [line, size, seen] = [1, 0, 0];
  for await (const chunk of session.chunks(path)) {
    for (let at = 0; at < chunk.length; ) {
      const newline = chunk.indexOf(10, at);
      const done = newline >= 0 && line === last;
      const end = newline < 0 ? chunk.length : newline + 1;
      if (line >= first) {
        kept.push(chunk.subarray(at, done ? newline : end));
        size += kept[kept.length - 1].length;
      }
      if (size > MOST_READ) {
        throw new Error(`those lines of ${path} are over ${MOST_READ} bytes; narrow view_range, or use bash`);
      }
      if (done) return Buffer.concat(kept);
      if (newline >= 0) line++;
      at = end;
    }
    if ((seen += chunk.length) > MOST_SKIPPED) {
      throw new Error(`line ${first} is not in the first 1 GiB of ${path}; use bash`);
    }
  }
  return Buffer.concat(kept);
}

/** @param {Session} session @param {{file_path: string, view_range?: number[]}} input */
export async function read(session, { file_path: path, view_range: range = [] }) {
  if (range.length > 0) {
    if (range.length !== 2 || !range.every(Number.isInteger)) {
      throw new Error("view_range must be [start_line, end_line]");
    }
    if (MEDIA_NAME.test(path)) throw new Error("an image or a PDF takes no view_range");
    return asText(await readLines(session, path, range), path);
  }

  const mayBeMedia = MEDIA_NAME.test(path);
  const bytes = await session.read(path, mayBeMedia ? MOST_PDF : MOST_READ);
  const media = mayBeMedia && asMedia(bytes, path);
  if (media) return media;
  if (bytes.length > MOST_READ) {
    throw new Error(`${path} is over ${MOST_READ} bytes; read part of it with view_range, such as [1, 500]`);
  }
  return asText(bytes, path);
}

/** @param {Session} session @param {{file_path: string, content: string}} input */
export async function write(session, { file_path: path, content }) {
  const bytes = Buffer.from(content);
  await session.write(path, bytes);
  return `wrote ${bytes.length} bytes to ${path}`;
}

/**
 * @param {Session} session
 * @param {{file_path: string, old_string: string, new_string: string, replace_all?: boolean}} input
 */
export async function edit(session, { file_path: path, old_string, new_string, replace_all }) {
  if (!old_string) throw new Error("old_string is required");
  const bytes = await session.read(path, MOST_EDITED);
  if (bytes.length > MOST_EDITED) throw new Error(`${path} is over ${MOST_EDITED} bytes; use bash`);

  const pieces = asText(bytes, path).split(old_string);
  const count = pieces.length - 1;
  if (count === 0) throw new Error(`old_string not found in ${path}`);
  if (count > 1) {
    if (!replace_all) throw new Error(`old_string appears ${count} times in ${path} (must be unique)`);
    const growth = count * (Buffer.byteLength(new_string) - Buffer.byteLength(old_string));
    if (bytes.length + growth > MOST_EDITED) {
      throw new Error(`${count} replacements would take ${path} over ${MOST_EDITED} bytes; use bash`);
    }
  }
  await session.write(path, Buffer.from(pieces.join(new_string)));
  return `edited ${path} (${count} replacement(s))`;
}
