// Takes both official clients through OAuth, a restart of the daemon and a revocation.
import assert from "node:assert/strict";
import * as v2 from "@modelcontextprotocol/client";
import { UnauthorizedError as UnauthorizedV1 } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as HTTPV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { Provider, allow, connect, decide, deputy, endpoint, identity, signIn, withBrowser } from "./oauth.mjs";

/** @param {Provider} authProvider */
async function connectV1(authProvider) {
  const client = new ClientV1(identity);
  await client.connect(new HTTPV1(endpoint, { authProvider }));
  return client;
}

/**
 * Returns the text of a tool's result, over a new connection.
 * @param {Promise<v2.Client | ClientV1>} connecting
 * @param {string} name
 * @param {Record<string, unknown>} inputs
 */
async function call(connecting, name, inputs) {
  const client = await connecting;
  const { content } = await client.callTool({ name, arguments: inputs });
  await client.close();
  return /** @type {{text: string}[]} */ (content)[0].text;
}

const dispatcher = await signIn({ role: "dispatcher", projects: ["shop"], name: "我的 ChatGPT" });

const hostileName = `<img src=x> "助手"`;
const reviewer = await withBrowser(async (page, redirectUrl) => {
  const provider = new Provider(redirectUrl, hostileName);
  const transport = new HTTPV1(endpoint, { authProvider: provider });
  await assert.rejects(new ClientV1(identity).connect(transport), UnauthorizedV1);

  await page.goto(String(provider.authorizationUrl));
  assert.equal(await page.textContent("dd bdi"), hostileName);
  await page.fill("#code", "0000-0000");
  await page.getByRole("button", { name: "继续" }).click();
  assert.match(await page.getByRole("alert").innerText(), /验证码有误/);
  assert.doesNotMatch(await page.content(), /shop|秘密/);
  assert.equal((await decide(page, provider, "deny")).get("error"), "access_denied");

  await transport.finishAuth((await allow(page, provider, { role: "reviewer" })).get("code") ?? "");
  return provider;
}, { locale: "zh-CN", javaScriptEnabled: false, viewport: { width: 360, height: 740 } });

const brief = { project: "shop", idempotency_key: "k", goal: "true" };
const { run_id } = JSON.parse(await call(connect(dispatcher), "dispatch", brief));
assert.match(await call(connect(dispatcher), "dispatch", { ...brief, project: "秘密" }), /^not_found: /);
assert.doesNotMatch(await call(connect(dispatcher), "list_projects", {}), /秘密/);
assert.match(await call(connectV1(reviewer), "dispatch", brief), /^forbidden: /);
assert.match(await call(connectV1(reviewer), "list_projects", {}), /秘密/);
deputy("wait", run_id);
assert.match(await call(connectV1(reviewer), "evidence", { run_id, part: "history" }), /我的 ChatGPT/);

deputy("stop");
assert.match(deputy("token", "list"), /我的 ChatGPT +dispatcher .* OAuth, 127\.0\.0\.1 +shop-/); // starts the next daemon

for (const { provider, open, name, refusal } of [
  { provider: dispatcher, open: connect, name: "我的 ChatGPT", refusal: v2.UnauthorizedError },
  { provider: reviewer, open: connectV1, name: "reviewer", refusal: UnauthorizedV1 },
]) {
  const before = provider.tokens();
  assert.ok(before);
  assert.match(await call(open(provider), "poll", { run_id }), /"state":"finished"/);
  assert.equal(provider.tokens()?.access_token, before.access_token);

  provider.saveTokens({ ...before, access_token: "as-if-expired" });
  assert.match(await call(open(provider), "poll", { run_id }), /"state":"finished"/);
  assert.notEqual(provider.tokens()?.refresh_token, before.refresh_token);

  deputy("token", "revoke", name);
  await assert.rejects(open(provider), refusal);
}

console.log("all steps passed");
