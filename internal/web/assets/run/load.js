// Reads what a run's page shows.
import { pagesOf } from "../lib/api.js";

/**
 * @typedef {object} Shown
 * @property {api.Run} run
 * @property {api.Summary} found the evidence of the round that is shown
 * @property {api.Timeline} timeline
 * @property {string} claim
 * @property {api.Request} [request] with its whole text
 * @property {number} [round] set if it is an earlier one
 */

/** Joins the lists of later pages to those of the first. @param {any} whole @param {any} page @param {string[]} lists */
function append(whole, page, lists) {
  for (const list of lists) {
    whole[list] = (whole[list] ?? []).concat(page[list] ?? []);
  }
}

/** @param {object} request @param {AbortSignal} signal @returns {Promise<api.Summary>} */
async function readSummary(request, signal) {
  const [whole, ...rest] = await pagesOf("evidence", request, signal, 128);
  for (const page of rest) {
    append(whole, page, ["checks", "dropped_checks", "flags", "failures", "problems", "files", "omitted"]);
    append(whole.tests, page.tests, ["regressed", "vanished", "flaky", "fixed", "already_failing", "added", "proven", "unproven"]);
    whole.more = page.more;
  }
  return { ...whole, hidden_failures: whole.check_status === "passed" && whole.blockers.includes("checks") };
}

/** Returns the text of a part of the evidence, with an ellipsis if it is too long for a page. @param {object} request @param {AbortSignal} signal */
export async function readText(request, signal, most = 16) {
  const pages = await pagesOf("evidence", request, signal, most);
  return pages.map((page) => page.text).join("") + (pages.at(-1)?.more ? "\n[…]" : "");
}

/** @param {api.Run} run @param {AbortSignal} signal */
async function readRequest({ run_id, request }, signal) {
  // All of it, however long: nobody should approve what they cannot see.
  return request?.abridged ? { ...request, text: await readText({ run_id, part: "request" }, signal, Infinity) } : request;
}

/** Reading the evidence makes deputy look at the workspace, which is worth it only if one of these has changed. @param {api.Run} run */
const stamp = (run) => JSON.stringify([run.revision, run.changes?.tree, run.check_status]);

/**
 * @param {api.Run} run
 * @param {number} asked a round, or 0 for the current one
 * @param {Shown | undefined} before
 * @param {AbortSignal} signal
 * @returns {Promise<Shown>}
 */
export async function load(run, asked, before, signal) {
  const round = asked > 0 && asked < run.round ? asked : undefined;
  if (before && before.round === round && stamp(before.run) === stamp(run)) {
    return { ...before, run };
  }
  const which = { run_id: run.run_id, round: round ?? run.round };
  const [found, pages, claim, request] = await Promise.all([
    readSummary(which, signal), pagesOf("timeline", { run_id: run.run_id }, signal), readText({ ...which, part: "claim" }, signal), readRequest(run, signal),
  ]);
  const timeline = { rounds: pages.flatMap((page) => page.rounds), events: pages.flatMap((page) => page.events) };
  return { run, found, timeline, claim: claim.trim(), request, round };
}
