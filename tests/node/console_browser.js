// What the console's tests and its screenshot share: Chromium, and sessionctl.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { chromium } from "playwright-core";

export function launch() {
  const found = () => execFileSync("sh", ["-c", "command -v chromium-headless-shell || command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({
    executablePath: process.env.CHROMIUM || found(),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
}

export async function sessionctl(...words) {
  const running = promisify(execFile)("sessionctl", words);
  running.child.stdin.end();
  return (await running).stdout.trim();
}

// Returns {url, code, child}.
export async function openConsole() {
  const child = spawn("sessionctl", ["console", "--json"], { stdio: ["ignore", "pipe", "ignore"] });
  const [line] = await once(createInterface(child.stdout), "line");
  return { ...JSON.parse(line), child };
}
