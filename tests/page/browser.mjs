// Opens a file in the system's Chromium, headless and with no network.
import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

// Nothing should take a hundredth of this, but the machine may be very busy.
const PATIENCE = 120_000;

/** Playwright's own waitForFunction uses eval, which the page's security policy forbids. */
export async function until(page, holds) {
  for (const end = Date.now() + PATIENCE; !await page.evaluate(holds); await sleep(20)) assert.ok(Date.now() < end, `never true: ${holds}`);
}

/** Fails if the page logs a warning or an error, opens a dialog, or asks for anything but a file. */
export async function withPage(use, options = {}) {
  const browser = await chromium.launch({
    executablePath: execSync("command -v chromium || command -v chromium-browser", { encoding: "utf8" }).trim(),
    chromiumSandbox: process.getuid() !== 0, // As root, it does not start with one.
    args: ["--disable-gpu", "--disable-quic", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"],
    timeout: PATIENCE,
  });
  try {
    const page = await browser.newPage({ offline: true, viewport: { width: 1280, height: 800 }, ...options });
    const complaints = [];
    page.setDefaultTimeout(PATIENCE);
    page.on("pageerror", (error) => complaints.push(error.stack));
    page.on("console", (message) => ["error", "warning"].includes(message.type()) && complaints.push(message.text()));
    page.on("request", (request) => request.url().startsWith("file:") || complaints.push(`it asked for ${request.url()}`));
    page.on("dialog", (dialog) => complaints.push(`a dialog said ${dialog.message()}`) && dialog.dismiss());
    try {
      await use(page);
    } finally {
      assert.deepEqual(complaints, []);
    }
  } finally {
    await browser.close();
  }
}
