// Opens deputy's page in Chromium. The environment comes from machine.browse: CHROMIUM, and deputy on PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {(options?: import("playwright-core").BrowserContextOptions) => Promise<Page>} NewPage */

const args = [
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic",
  "--disable-gpu", "--disable-software-rasterizer", "--in-process-gpu", "--kiosk", // these save CPU time
];

export const phone = { viewport: { width: 375, height: 760 }, isMobile: true, hasTouch: true };

/** @param {string[]} args */
export const deputy = (...args) => execFileSync("deputy", args, { encoding: "utf8", stdio: "pipe" }).trim();

/** @param {Page | import("playwright-core").Locator} page @param {string} name */
export const button = (page, name) => page.getByRole("button", { name, exact: true });

/** @param {Page} page @param {string} name */
export const region = (page, name) => page.getByRole("region", { name, exact: true });

/** Waits until a fact of the run reads so. @param {Page} page @param {string} name @param {string} text */
export const fact = (page, name, text) => page.locator(`.fact-${name}`, { has: page.getByText(text, { exact: true }) }).waitFor();

/** @param {Page} page @param {string} hash */
export const go = (page, hash) => page.goto(new URL(hash, page.url()).href);

/**
 * Runs a visit in which no script may fail, break the page's policy, open a dialog or reach another origin.
 * @param {(newPage: NewPage) => Promise<void>} visit
 */
export async function withBrowser(visit) {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args });
  /** @type {string[]} */
  const offences = [];
  try {
    await visit(async (options) => {
      const context = await browser.newContext({ locale: "en-US", viewport: { width: 1280, height: 800 }, ignoreHTTPSErrors: true, ...options });
      context.setDefaultTimeout(90_000);
      context.on("weberror", (error) => offences.push(String(error.error().stack)));
      context.on("console", (message) => /Content.Security.Policy|Trusted/i.test(message.text()) && offences.push(message.text()));
      context.on("dialog", (dialog) => offences.push(dialog.message()) && dialog.dismiss());
      context.on("request", (request) => !/^(file:|https?:\/\/127\.0\.0\.1:\d+\/($|#|assets\/|api\/))/.test(request.url()) && offences.push(request.url()));
      return context.newPage();
    });
  } finally {
    await browser.close();
    offences.forEach((offence) => console.error(offence)); // they may explain a failure
  }
  assert.equal(offences.length, 0);
  console.log("all steps passed");
}
