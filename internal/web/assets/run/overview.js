// The first tab: the agent's word beside deputy's own findings.
import { logBox } from "../code/log.js";
import { el, redraw } from "../lib/dom.js";
import { alert, card, empty, scrollingText, withCode, wordFor } from "../lib/parts.js";
import { runLink } from "../lib/route.js";
import { t } from "../words/words.js";
import { checksCard, filesCard, flagsCard, omittedCard, problemsCard } from "./findings.js";
import { testsCard } from "./tests.js";
import { timelineCard, usageCard } from "./timeline.js";

/** @typedef {import("./load.js").Shown} Shown */

/** The bar of a round at work grows. */
const barRedrawMS = 60_000;

/** @param {Shown} shown */
function claimCard({ claim, found }) {
  const contradicted = found.flag_codes.includes("claim_contradicted");
  return card(t.claim, el("span", contradicted ? "pill bad" : "", contradicted ? t.contradicted : t.unverified), claim ? scrollingText("prose", claim) : empty(t.noClaim));
}

/** @param {Shown} shown */
function verdictCard({ found: { verdict } }) {
  const waived = verdict?.waived?.map((code) => (code === "checks" ? t.checksBlock : wordFor(t.flag, code))) ?? [];
  return !!verdict?.notes && card(t.reviewNotes, verdict.by, scrollingText("prose", verdict.notes), waived.length > 0 && el("p", "footnote", t.waived(waived.join(t.comma))));
}

/** @param {Shown} shown */
function remarks({ run, found, round }) {
  const own = round ? [] : [run.applied?.note, run.survivors && t.survivors(run.survivors.join(", "))];
  return [...(found.notes ?? []), ...own, found.more && t.listsCut].flatMap((remark) => remark || []);
}

/** @param {Shown} first @param {AbortSignal} signal @returns {import("./run.js").Tab} */
export function overviewTab(first, signal) {
  const [main, side] = [el("div", "stack"), el("div", "stack")];
  const now = el("span");
  /** @type {ReturnType<typeof logBox> | undefined} */
  let activity;
  const activityCard = () => {
    activity ??= logBox({ run_id: first.run.run_id, round: first.found.round, stream: "activity" }, "", signal);
    return card(t.activity, [now, el("a", { href: runLink(first.run.run_id, "log") }, t.wholeLog)], activity.node);
  };

  /** @param {Shown} shown */
  const update = (shown) => {
    const { run, found, claim, timeline } = shown;
    const notes = remarks(shown);
    redraw(main, [
      [["reason", found.reason], () => !!found.reason && (found.state === "cancelled" ? el("p", "notice", found.reason) : alert(found.reason))],
      [["notes", notes], () => notes.length > 0 && el("div", "notice warn", notes.map((note) => el("p", "", withCode(note))))],
      [["activity", found.done], () => !found.done && activityCard()],
      [["claim", claim, found.checks, found.dropped_checks, run.discarded, found.done, found.flag_codes], () => (found.done || !!claim) && el("div", "beside", claimCard(shown), checksCard(shown))],
      [["flags", found.flags], () => flagsCard(shown)],
      [["verdict", found.verdict], () => verdictCard(shown)],
      [["tests", found.tests, found.failures], () => testsCard(shown)],
      [["problems", found.problems], () => problemsCard(shown)],
      [["files", found.tree], () => filesCard(shown)],
      [["omitted", found.omitted], () => omittedCard(shown)],
    ]);
    const usage = run.total_usage ?? run.usage;
    redraw(side, [
      [[timeline, !run.done && Math.floor(Date.now() / barRedrawMS)], () => timelineCard(shown)],
      [["usage", usage, timeline.rounds.length], () => usageCard(usage, timeline.rounds)],
    ]);
    redraw(now, [[run.activity ?? "", () => el("span", "", run.state === "queued" && run.activity)]]);
    if (!found.done) {
      activity?.resume();
    }
  };
  return { node: el("div", "overview", main, side), update };
}
