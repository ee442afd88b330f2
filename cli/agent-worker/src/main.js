#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Manager } from "./manager.js";
import { HELP, readFlags, readOptions } from "./options.js";

/** The first signal asks for a clean stop; a second ends the process. */
function stopSignal() {
  const stop = new AbortController();
  const signals = ["SIGTERM", "SIGINT"];
  const onSignal = () => {
    for (const name of signals) process.off(name, onSignal);
    stop.abort();
  };
  for (const name of signals) process.on(name, onSignal);
  return stop.signal;
}

let failureStatus = 2;
try {
  const flags = readFlags(process.argv.slice(2));
  if (flags.help) {
    process.stdout.write(HELP);
  } else if (flags.version) {
    const { name, version } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));
    console.log(name, version);
  } else {
    const options = readOptions(flags, process.env);
    const manager = new Manager(process.env);
    const signal = stopSignal();
    failureStatus = 1;
    // Loaded late, so that help and usage errors do not wait for the SDK.
    const { work } = await import("./worker.js");
    await work(manager, options, signal);
  }
} catch (error) {
  console.error(`sessiond-agent-worker: ${error instanceof Error ? error.message : error}`);
  if (failureStatus === 2) console.error("see sessiond-agent-worker --help");
  process.exitCode = failureStatus;
}
