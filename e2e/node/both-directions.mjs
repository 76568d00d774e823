// Takes a chat through both directions of work, signed in with OAuth. As ChatGPT may, it sends every call twice, each on a new connection.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { connect, deputy, identity, signIn } from "./oauth.mjs";

/** @param {() => Promise<v2.Client>} open */
function caller(open) {
  /**
   * @param {string} name
   * @param {Record<string, unknown>} inputs
   */
  async function once(name, inputs) {
    const client = await open();
    const { content, isError } = await client.callTool({ name, arguments: inputs });
    await client.close();
    const [{ text }] = /** @type {{text: string}[]} */ (content);
    assert.ok(Buffer.byteLength(text) <= 16 * 1024);
    if (isError) throw new Error(text);
    return JSON.parse(text);
  }
  return /** @type {typeof once} */ (async (name, inputs) => {
    const replies = await Promise.all([once(name, inputs), once(name, inputs)]);
    if ("idempotency_key" in inputs) {
      assert.equal(replies.filter((reply) => reply.replayed).length, 1, `${name} was carried out twice, or not at all`);
    }
    assert.equal(replies[0].run_id, replies[1].run_id);
    return replies[1];
  });
}

async function connectExecutor() {
  const client = new v2.Client(identity);
  const env = /** @type {Record<string, string>} */ (process.env);
  await client.connect(new StdioClientTransport({ command: "deputy", args: ["mcp", "--role", "executor"], env }));
  return client;
}

const [asLead, asReviewer] = [await signIn({ role: "dispatcher", projects: ["shop"] }), await signIn({ role: "reviewer" })];
const [lead, reviewer, executor] = [caller(() => connect(asLead)), caller(() => connect(asReviewer)), caller(connectExecutor)];
const project = "shop";
/** @param {string} file */
const read = (file) => readFileSync(file, "utf8");

// The chat leads: it looks around, and makes a small change itself.
const start = await lead("bootstrap", { project, task: "修改问候语" });
assert.deepEqual([start.instructions[0].text, start.skills[0].name], ["Greet politely.\n", "greetings"]);
assert.match((await lead("read_file", { project, path: start.skills[0].path })).text, /用您/);
assert.equal((await lead("run_command", { project, command: "git log --format=%s", idempotency_key: "log" })).text, "start\n");
const [{ path }] = (await lead("search_files", { project, pattern: "^a$" })).matches;
const { sha256 } = await lead("read_file", { project, path });

let { run_id } = await lead("dispatch", { project, goal: "问候", agent: "external", checks: ["grep -q 您好 a.txt"], idempotency_key: "direct" });
await lead("edit_file", { run_id, path, old_text: "a", new_text: "a 您好", sha256, idempotency_key: "edit" });
await lead("run_command", { run_id, command: "echo formatted >>a.txt", idempotency_key: "format" });
await lead("verify", { run_id, idempotency_key: "verify" });
let run = await lead("poll", { run_id, wait_seconds: 45 });
assert.deepEqual([run.check_status, run.phase, read("a.txt")], ["passed", "DONE", "a 您好\nformatted\n"]);

// It delegates a larger one.
({ run_id } = await lead("dispatch", { project, goal: "echo delegated >>b.txt", checks: ["test -s b.txt"], idempotency_key: "delegated" }));
run = await lead("poll", { run_id, wait_seconds: 45 });
assert.equal((await lead("read_file", { run_id, path: "b.txt" })).text, "delegated\n");
await lead("review", { run_id, tree: run.changes.tree, verdict: "pass" });
await lead("apply", { run_id });
assert.equal(read("b.txt"), "delegated\n");

// The other direction: a local agent executes, and the chat plans and reviews.
const chat_url = "https://chatgpt.com/c/1234";
run = await executor("dispatch", { project, goal: "写告别语", agent: "external", plan_first: true, checks: ["test -s c.txt"], chat_url, idempotency_key: "collab" });
run_id = deputy("handoff", run.run_id).match(/^\[GPT-CODEX-COLLAB\]\nTASK_ID: (\S+)\nMODE: CODEX_EXECUTES\nPHASE: PLAN\n/)?.[1];
await assert.rejects(reviewer("edit_file", { run_id, path, delete: true, idempotency_key: "no" }), /forbidden: /);
assert.deepEqual((await reviewer("bootstrap", { project })).open_runs.map((/** @type {{phase: string}} */ open) => open.phase), ["WAIT_PLAN"]);
const { request } = await reviewer("poll", { run_id });
const planned = executor("poll", { run_id, after_revision: run.revision, wait_seconds: 45 });
await reviewer("answer", { run_id, request_id: request.request_id, text: "在 c.txt 里写再见" });
assert.equal((await planned).plan.text, "在 c.txt 里写再见");

deputy("stop");
deputy("ls");
const refreshed = asReviewer.tokens();
assert.ok(refreshed);
asReviewer.saveTokens({ ...refreshed, access_token: "as-if-expired" });

/**
 * @param {string} words
 * @param {string} verdict
 */
async function workAndReview(words, verdict) {
  writeFileSync("c.txt", words);
  await executor("verify", { run_id, idempotency_key: words });
  assert.equal((await executor("poll", { run_id, wait_seconds: 45 })).phase, "WAIT_REVIEW");
  const { tree, files } = await reviewer("evidence", { run_id });
  assert.match((await executor("evidence", { run_id, part: "handoff" })).text, new RegExp(`PHASE: REVIEW\n[^]*${tree}`));
  assert.deepEqual([files.length, (await reviewer("read_file", { run_id, path: files[0].path })).text], [1, words]);
  return reviewer("review", { run_id, tree, verdict, notes: "要用中文" });
}

assert.equal((await workAndReview("bye", "fail")).phase, "EXECUTING");
assert.notEqual(asReviewer.tokens()?.refresh_token, refreshed.refresh_token);
await executor("follow_up", { run_id, idempotency_key: "again" });
run = await workAndReview("再见", "pass");
assert.deepEqual([run.phase, run.round, run.verdict.by, run.chat_url], ["DONE", 2, "reviewer", chat_url]);
assert.equal((await lead("list_runs", {})).runs.length, 4);

console.log("all steps passed");
