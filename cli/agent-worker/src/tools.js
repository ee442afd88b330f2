// The SDK's six tools, with their names and schemas, and with bodies that act in a session.
import { ToolError } from "@anthropic-ai/sdk/lib/tools/ToolError";
import { betaAgentToolset20260401 } from "@anthropic-ai/sdk/tools/agent-toolset/node";
import { bash, CommandFailed } from "./bash.js";
import { edit, read, write } from "./files.js";
import { glob, grep } from "./search.js";

/** @import { BetaRunnableTool } from "@anthropic-ai/sdk/lib/tools/BetaRunnableTool" */
/** @typedef {Awaited<ReturnType<BetaRunnableTool["run"]>>} Content */
/** @typedef {(session: import("./session.js").Session, input: any, thread: string) => Promise<Content>} Body */

/** @type {Record<string, Body>} */
const BODIES = { bash, read, write, edit, glob, grep };

/** @type {Record<string, (value: unknown) => boolean>} */
const TYPES = {
  string: (value) => typeof value === "string",
  boolean: (value) => typeof value === "boolean",
  integer: Number.isInteger,
  array: Array.isArray,
};

/** The SDK leaves a model's input unchecked. @param {any} schema @param {Record<string, unknown>} input */
function checkInput({ properties, required = [] }, input) {
  for (const [key, { type }] of Object.entries(properties)) {
    input[key] ??= undefined;
    if (input[key] === undefined) {
      if (required.includes(key)) throw new Error(`${key} is required`);
    } else if (!TYPES[type](input[key])) {
      throw new Error(`${key} must be of type ${type}`);
    }
  }
}

/** @param {Content} content @param {string[]} notes @returns {Content} */
function withNotes(content, notes) {
  if (notes.length === 0) return content;
  const text = notes.map((note) => `[sandbox: ${note}]`).join("\n");
  if (typeof content !== "string") return [...content, { type: "text", text }];
  return content ? `${content}\n${text}` : text;
}

/**
 * @param {import("./conversation.js").Conversation} conversation
 * @param {import("@anthropic-ai/sdk/tools/agent-toolset/node").AgentToolContext} context
 * @returns {BetaRunnableTool[]}
 */
export function toolsFor(conversation, context) {
  return betaAgentToolset20260401(context).map((tool) => ({
    ...tool,
    close: undefined,
    async run(input, call) {
      const use = call?.toolUse;
      const thread = (use && "session_thread_id" in use && use.session_thread_id) || "";
      /** @type {import("./session.js").Session | undefined} */
      let session;
      const notes = () => [...conversation.notes.splice(0), ...(session?.notes ?? [])];
      try {
        if ("input_schema" in tool) checkInput(tool.input_schema, input);
        session = await conversation.open(call?.signal ?? undefined);
        return withNotes(await BODIES[tool.name](session, input, thread), notes());
      } catch (error) {
        const message = error instanceof Error ? error.message : String(error);
        const text = error instanceof CommandFailed ? message : `${tool.name}: ${message}`;
        throw new ToolError(withNotes(text, notes()));
      }
    },
  }));
}
