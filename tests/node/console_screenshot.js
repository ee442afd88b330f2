// Run by scripts/console-screenshot, in a test network. Arguments: the PNG, and a folder for more views.
import { launch, openConsole, sessionctl } from "./console_browser.js";

const [file, folder] = process.argv.slice(2);
const create = (name, ...options) => sessionctl("create", "--image", "busybox", "--name", name, ...options);
const exec = (...words) => sessionctl("exec", ...words).catch(() => {});

await create("nightly-report", "--ttl", "6h");
await sessionctl("pause", "nightly-report");
await create("docs-crawler", "--ttl", "4m", "--memory", "128M", "--unlisted", "ask");
await create("test-runner", "--ttl", "2h", "--memory", "256M");
await create("code-review", "--memory", "512M");
await create("data-cleanup", "--ttl", "25m", "--memory", "64M");
await create("invoice-agent", "--ttl", "45m", "--memory", "256M", "--budget", "calls=25", "--unlisted", "ask",
  "--allow", "api.example.com", "--deny", "collect.example.net", "--label", "team=payables");
for (const [name, megabytes] of Object.entries({ "docs-crawler": 41, "test-runner": 110, "data-cleanup": 9 })) {
  await exec(name, "dd", "if=/dev/zero", "of=/tmp/work", "bs=1M", `count=${megabytes}`);
}
await exec("invoice-agent", "wget", "-q", "-O", "ledger", "http://api.example.com/bytes/30000000");
await exec("invoice-agent", "wget", "-q", "http://collect.example.net/upload");
await exec("-d", "invoice-agent", "wget", "-q", "http://rates.example.org/");
await exec("-d", "docs-crawler", "wget", "-q", "http://mirror.example.com:8080/");

const { url, code, child } = await openConsole();
const browser = await launch();
try {
  const page = await browser.newPage({ viewport: { width: 1200, height: 800 } });
  const also = (name) => folder && page.screenshot({ path: `${folder}/${name}.png`, fullPage: true });

  await page.goto(url);
  await also("sign-in");
  await page.getByLabel("Token or code").fill(code);
  await page.keyboard.press("Enter");
  await page.locator("#rows").getByText("invoice-agent").click();
  await page.locator("#events .refusal").first().waitFor();
  await page.locator("#rows .meter").nth(5).waitFor();
  await page.locator('#cards button[aria-disabled="false"]').nth(5).waitFor();
  await page.screenshot({ path: file, fullPage: true });

  await page.emulateMedia({ colorScheme: "dark" });
  await also("dark");
  await page.setViewportSize({ width: 375, height: 740 });
  await also("phone-session");
  await page.getByText("All sessions").click();
  await page.emulateMedia({ colorScheme: "light" });
  await also("phone-list");
  child.kill();
  await page.setViewportSize({ width: 1200, height: 500 });
  await page.locator("#outage").waitFor();
  await also("outage");
} finally {
  child.kill();
  await browser.close();
}
