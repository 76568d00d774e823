// Signs in to deputy as a person does: the official client starts OAuth, and Chromium fills in the consent page.
// The environment comes from machine.publish: DEPUTY_MCP_URL, CHROMIUM, NODE_EXTRA_CA_CERTS, and deputy on PATH.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import * as v2 from "@modelcontextprotocol/client";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {{role: string, projects?: string[], name?: string}} Consent  No projects means all. */

export const endpoint = new URL(process.env.DEPUTY_MCP_URL ?? "");
export const identity = { name: "deputy-e2e", version: "1" };

/** @param {string[]} args */
export function deputy(...args) {
  return execFileSync("deputy", args, { encoding: "utf8", stdio: "pipe" }).trim();
}

/**
 * Keeps a client's OAuth state in memory.
 * @implements {v2.OAuthClientProvider}
 */
export class Provider {
  /** @type {URL | undefined} where the client last wanted the browser to go */
  authorizationUrl;
  /** @type {v2.StoredOAuthClientInformation | undefined} */ #client;
  /** @type {v2.StoredOAuthTokens | undefined} */ #tokens;
  /** @type {v2.OAuthDiscoveryState | undefined} */ #discovery;
  #verifier = "";
  #state = randomUUID();

  /**
   * @param {string} redirectUrl
   * @param {string} name
   */
  constructor(redirectUrl, name) {
    this.redirectUrl = redirectUrl;
    this.clientMetadata = { client_name: name, redirect_uris: [redirectUrl], token_endpoint_auth_method: "none" };
  }

  state() { return this.#state; }
  clientInformation() { return this.#client; }
  tokens() { return this.#tokens; }
  codeVerifier() { return this.#verifier; }
  discoveryState() { return this.#discovery; }
  /** @param {v2.StoredOAuthClientInformation} client */
  saveClientInformation(client) { this.#client = client; }
  /** @param {v2.StoredOAuthTokens | undefined} tokens */
  saveTokens(tokens) { this.#tokens = tokens; }
  /** @param {string} verifier */
  saveCodeVerifier(verifier) { this.#verifier = verifier; }
  /** @param {v2.OAuthDiscoveryState} discovery */
  saveDiscoveryState(discovery) { this.#discovery = discovery; }
  /** @param {URL} url */
  redirectToAuthorization(url) { this.authorizationUrl = url; }
  invalidateCredentials() { this.#tokens = undefined; }
}

/**
 * Returns the v2 client on a new connection.
 * @param {v2.OAuthClientProvider} authProvider
 */
export async function connect(authProvider) {
  const client = new v2.Client(identity, { versionNegotiation: { mode: "auto" } });
  await client.connect(new v2.StreamableHTTPClientTransport(endpoint, { authProvider }));
  return client;
}

/**
 * Runs a visit with a new browser, and a redirect URL that is served. The page may break no rule of its own policy.
 * @template T
 * @param {(page: Page, redirectUrl: string) => Promise<T>} visit
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export async function withBrowser(visit, options) {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
  const callback = createServer((_, response) => response.end("back at the client")).listen(0, "127.0.0.1");
  try {
    await once(callback, "listening");
    const { port } = /** @type {import("node:net").AddressInfo} */ (callback.address());
    const page = await browser.newPage({ ignoreHTTPSErrors: true, locale: "en-US", ...options });
    page.setDefaultTimeout(90_000);
    /** @type {string[]} */
    const violations = [];
    page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && violations.push(message.text()));
    const result = await visit(page, `http://127.0.0.1:${port}/callback`);
    assert.deepEqual(violations, []);
    return result;
  } finally {
    await browser.close();
    callback.close();
  }
}

/**
 * Presses a button that leads back to the client, and returns the answer.
 * @param {Page} page
 * @param {Provider} provider
 * @param {"allow" | "deny"} button
 */
export async function decide(page, provider, button) {
  await page.click(`button[value=${button}]`);
  await page.waitForURL(`${provider.redirectUrl}?**`);
  const answer = new URL(page.url()).searchParams;
  assert.deepEqual([answer.get("iss"), answer.get("state")], [endpoint.origin, provider.state()]);
  return answer;
}

/**
 * Does the owner's part, once the client has asked for it.
 * @param {Page} page
 * @param {Provider} provider
 * @param {Consent} consent
 */
export async function allow(page, provider, { role, projects = [], name = role }) {
  await page.goto(String(provider.authorizationUrl));
  await page.fill("#code", deputy("token", "code"));
  await page.press("#code", "Enter");
  await page.check(`[name=role][value=${role}]`);
  for (const project of projects) {
    await page.getByText(project, { exact: true }).check();
  }
  await page.setChecked("[name=all]", projects.length === 0);
  await page.fill("#name", name);
  return decide(page, provider, "allow");
}

/**
 * Signs in from nothing, under the name of the role unless another is given.
 * Call it for one client at a time, since a new consent code ends the one before.
 * @param {Consent} consent
 * @returns {Promise<Provider>}
 */
export function signIn(consent) {
  return withBrowser(async (page, redirectUrl) => {
    const provider = new Provider(redirectUrl, identity.name);
    const transport = new v2.StreamableHTTPClientTransport(endpoint, { authProvider: provider });
    await assert.rejects(new v2.Client(identity).connect(transport), v2.UnauthorizedError);
    await transport.finishAuth(await allow(page, provider, consent));
    return provider;
  });
}
