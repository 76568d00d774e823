// The dialogs that decide about a run. Each holds on to the round and the tree that were shown
// when it opened, so the service refuses it if the run has moved on.
import { call, listProjects } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { baseOf, checksOf, dotted, lineCounts, wordFor } from "../lib/parts.js";
import { t } from "../words/words.js";
import { openDialog } from "./dialog.js";
import { agentOptions, agentsOf } from "./dispatch.js";
import { choice, draftForm, field, submit, textArea, textInput, verbatim } from "./form.js";

/** @typedef {import("../run/load.js").Shown} Shown */

/** @param {Shown} shown */
const subject = ({ found: { changes, tree } }) =>
  el("p", "quiet", dotted(changes && t.fileCount(changes.files_changed), changes && lineCounts(changes), tree && el("code", "", t.tree(tree.slice(0, 8)))));

/** A choice for each thing that blocks a pass: each check by its command, where that will do. @param {Shown} shown */
function waiverChoices({ run, found }) {
  const box = (/** @type {string} */ value) => ({ name: "waive", value: JSON.stringify(value), "data-fresh": true }); // a form would rewrite a command's line ends
  const blocking = found.checks.filter((check) => check.status !== "passed" || check.hides_failures);
  const distinct = new Set(blocking.map((check) => check.command)).size === blocking.length; // long ones are abridged
  return found.blockers.flatMap((blocker) => {
    if (blocker !== "checks") {
      return choice(box(blocker), wordFor(t.flag, blocker));
    }
    if (blocking.length === 0 || !distinct || run.verify_error) {
      return choice(box(blocker), t.checksBlock);
    }
    return blocking.map((check) => {
      const [, word] = checksOf({ check_status: check.status, hidden_failures: check.hides_failures, faulty_checks: check.faulty });
      const about = [word, baseOf(check), check.new_failures && t.newFailures(check.new_failures)];
      return choice(box(check.command), el("code", "command", check.command), about.filter(Boolean).join(" · "));
    });
  });
}

/** @param {Shown} shown */
export function review(shown) {
  const { run: { run_id, round }, found: { tree } } = shown;
  const verdicts = /** @type {const} */ (["pass", "fail", "blocked"]).map((value) =>
    choice({ type: "radio", name: "verdict", value, required: true, "data-fresh": true }, t.verdict[value], t.verdictHelp[value]));
  const waivers = waiverChoices(shown);
  openDialog(t.reviewTitle(round), draftForm(`review ${run_id}`, [
    subject(shown),
    field(t.notes, textArea("notes", { autofocus: true, rows: 5 }), t.notesHelp),
    el("fieldset", "", el("legend", "", t.verdictLegend), verdicts),
    waivers.length > 0 && el("fieldset", "notice warn waivers", el("legend", "", t.waive), waivers),
  ], [submit(t.submitReview)], async (form) => {
    const [verdict, notes, waive] = [form.text("verdict"), form.text("notes"), form.all("waive").map((value) => JSON.parse(value))];
    if (verdict === "pass" && waivers.length > 0 && (waive.length < waivers.length || !notes)) { // the service would say it in terms of its tools
      throw new Error(t.mustWaive);
    }
    await call("review", { run_id, round, tree, verdict, notes, waive });
  }));
}

/** @param {Shown} shown */
export async function followUp({ run: { run_id, round, max_rounds, agent, project } }) {
  const known = await listProjects().then(({ agents }) => agentsOf(agents, project), () => []); // sending will say what is wrong
  const agents = [{ name: agent, available: true }, ...known.filter(({ name }) => name !== agent)];
  const raise = round >= max_rounds;
  openDialog(t.followUpTitle(round + 1), draftForm(`follow-up ${run_id}`, [
    field(t.feedback, textArea("feedback", { autofocus: true, rows: 6 }), t.feedbackHelp),
    field(t.agent, el("select", { name: "agent" }, agentOptions(agents, agent))),
    raise && el("p", "notice warn", t.raisesRounds(max_rounds)),
  ], [submit(t.followUp)], (form) => call("follow_up", {
    run_id, round, idempotency_key: `${form.key}-${round}`, feedback: form.text("feedback"), agent: form.text("agent"), max_rounds: raise ? round + 1 : 0,
  })));
}

/** @param {Shown} shown */
export function apply(shown) {
  const { run_id, workspace } = shown.run;
  const target = { type: "radio", name: "to", required: true, "data-fresh": true };
  openDialog(t.apply, draftForm(`apply ${run_id}`, [
    subject(shown),
    workspace === "isolated" && choice({ ...target, value: "files", checked: true, autofocus: true }, t.toFiles, t.toFilesHelp(run_id.slice(0, 8))),
    choice({ ...target, value: "branch", checked: workspace === "in_place" }, t.toBranch, t.toBranchHelp),
    el("div", "for-branch",
      field(t.branch, textInput("branch", { ...verbatim, placeholder: `deputy/${run_id.slice(0, 8)}` })),
      choice({ name: "push", "data-fresh": true }, t.push, t.pushHelp)),
  ], [submit(t.apply)], (form) =>
    call("apply", form.text("to") === "files" ? { run_id } : { run_id, to: "branch", branch: form.text("branch"), push: form.has("push") })));
}

/** Cancels a run that is at work, and discards one that is done. @param {{run: api.RunCore}} shown */
export function cancel({ run: { run_id, round, done } }) {
  const title = done ? t.discard : t.cancel;
  openDialog(title, draftForm(`cancel ${run_id}`, [
    el("p", "", done ? t.discardHelp : t.cancelHelp),
    field(t.reason, textInput("reason", { autofocus: true })),
    !done && choice({ name: "discard", "data-fresh": true }, t.discardToo, t.discardHelp),
  ], [submit(title, { class: "primary danger" })], (form) =>
    call("cancel", { run_id, round, reason: form.text("reason"), discard: done || form.has("discard") })));
}

/** @param {Shown} shown */
export function verify({ run: { run_id } }) {
  openDialog(t.verify, draftForm(`verify ${run_id}`, [
    el("p", "", t.verifyHelp),
    field(t.moreChecks, textArea("checks", { ...verbatim, autofocus: true, rows: 2 })),
  ], [submit(t.verify)], (form) => call("verify", { run_id, idempotency_key: form.key, checks: form.lines("checks") })));
}

/** @param {api.Run} run @param {api.Check} check */
export function dropCheck({ run_id }, { command }) {
  openDialog(t.dropCheck, draftForm(`drop ${run_id} ${command}`, [
    el("p", "", el("code", "command", command)),
    el("p", "", t.dropCheckHelp),
    field(t.checksInstead, textArea("checks", { ...verbatim, autofocus: true, rows: 2 }), t.checksInsteadHelp),
  ], [submit(t.dropAndVerify)], (form) => call("verify", { run_id, idempotency_key: form.key, drop_checks: [command], checks: form.lines("checks") })));
}
