// The separate facts of a round, side by side. None of them implies another.
import { el } from "../lib/dom.js";
import { duration, time } from "../lib/format.js";
import { checksOf, dotted, icon, lineCounts, reviewOf, stateOf, status, wordFor } from "../lib/parts.js";
import { t } from "../words/words.js";

/** @typedef {import("./load.js").Shown} Shown */
/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {[value: Child, detail: Child | Child[]]} Fact */

/** @param {Shown} shown @returns {Fact} */
function agent({ run, found, timeline, round }) {
  const times = timeline.rounds[found.round - 1];
  const worked = times?.spent.find(({ state }) => state === "running");
  const exit = !round && (run.signal ?? (run.exit_code !== undefined && t.exit(run.exit_code)));
  return [status(stateOf(found.state)), found.done ? dotted(worked && duration(worked.ms), exit) : times && time("elapsed", times.since)];
}

/** @param {Shown} shown @returns {Fact} */
function changes({ found }) {
  if (!found.changes?.files_changed) {
    return found.diff_incomplete ? [status(["warn", t.incomplete]), ""] : [status(found.done ? ["off", t.noChanges] : ["idle", t.notYet]), ""];
  }
  return [status([found.diff_incomplete ? "warn" : "ended", t.fileCount(found.changes.files_changed)]), dotted(lineCounts(found.changes), found.diff_incomplete && t.incomplete)];
}

/** @param {Shown} shown @returns {Fact} */
function checks({ found }) {
  const { passed, failed, skipped } = found.tests;
  const dropped = found.dropped_checks?.length ?? 0;
  return [status(checksOf(found)), dotted(passed + failed + skipped > 0 && t.testCounts(found.tests), dropped > 0 && t.droppedCount(dropped))];
}

/** @param {Shown} shown @returns {Fact} */
function flags({ found }) {
  const [gravest, ...others] = found.flag_codes;
  if (!gravest) {
    return [status(found.changes && found.done ? ["good", t.none] : found.done ? ["off", t.none] : ["idle", t.notYet]), ""];
  }
  return [el("span", "status", icon("flag"), t.flagCount(found.flags.length)), `${wordFor(t.flag, gravest)}${others.length > 0 ? `${t.comma}…` : ""}`];
}

/** @param {Shown} shown @returns {Fact} */
function review({ found: { review: standing, verdict } }) {
  return [status(reviewOf(standing)), verdict && dotted(verdict.by, !!verdict.waived?.length && t.withWaiver, verdict.by_executor && t.byExecutor, verdict.relayed && t.relayed)];
}

/** @param {Shown} shown @returns {Fact} */
function delivery({ run: { applied, discarded, workspace, settled }, found }) {
  if (applied) {
    const where = dotted(applied.branch ?? t.inYourFiles, applied.pushed_to && t.pushedTo(applied.pushed_to));
    return [status(applied.tree === found.tree ? ["applied", t.applied] : ["warn", t.otherVersionApplied]), where];
  }
  if (discarded || workspace === "in_place") {
    return discarded ? [status(["off", t.discarded]), ""] : [status(["applied", t.workspaceKind.in_place]), t.inYourFiles];
  }
  return [status(settled ? ["off", t.nothingToApply] : ["idle", t.notApplied]), ""];
}

/** @param {Shown} shown @returns {import("../lib/dom.js").Piece[]} */
export function factsPieces(shown) {
  /** @type {[string, (shown: Shown) => Fact][]} */
  const facts = [[t.agent, agent], [t.changes, changes], [t.checks, checks], [t.flags, flags], [t.reviewFact, review], [t.delivery, delivery]];
  return facts.map(([name, fact]) => {
    const [value, detail] = fact(shown);
    const node = el("div", `fact-${fact.name}`, el("dt", "", name), el("dd", "value", value), el("dd", "detail", detail));
    return [node.textContent, () => node];
  });
}
