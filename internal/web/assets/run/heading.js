// A run's title, and the buttons for what can be done with it now. The service has the last word on that.
import { apply, cancel, followUp, review, verify } from "../forms/decisions.js";
import { el } from "../lib/dom.js";
import { time } from "../lib/format.js";
import { dotted, placeOf } from "../lib/parts.js";
import { listLink } from "../lib/route.js";
import { t } from "../words/words.js";

/** @typedef {import("./load.js").Shown} Shown */

const actions = {
  cancel: { label: t.cancel, open: cancel, key: undefined },
  discard: { label: t.discard, open: cancel, key: undefined },
  verify: { label: t.verify, open: verify, key: undefined },
  followUp: { label: t.followUp, open: followUp, key: "f" },
  review: { label: t.reviewAction, open: review, key: "r" },
  apply: { label: t.apply, open: apply, key: "a" },
};

/** Whether the files were edited after the current round's evidence was recorded. @param {Shown} shown */
function editedSince({ run, timeline }) {
  return timeline.events.findLast(({ round, kind }) => round === run.round && ["edited", "verified", run.state].includes(kind))?.kind === "edited";
}

/** Whether to record the files and run the checks again could tell something new. A failure may be the machine's. @param {Shown} shown */
function worthVerifying(shown) {
  const { run, found } = shown;
  const unrecorded = !!run.verify_error || (!!found.diff_incomplete && !found.changes);
  return ["stale", "error", "failed"].includes(found.check_status) || unrecorded || editedSince(shown);
}

/** @param {Shown} shown @returns {{offered: (keyof typeof actions)[], next?: keyof typeof actions}} */
function offer(shown) {
  const { run, found, round } = shown;
  if (round || (run.done && run.discarded)) {
    return { offered: [] };
  }
  if (!run.done) {
    return { offered: run.agent === "external" && run.state === "running" ? ["cancel", "verify"] : ["cancel"] };
  }
  const changed = !!found.changes?.files_changed;
  const brokeOff = run.state !== "finished" && run.state !== "cancelled" && !found.verdict;
  const wanted = {
    discard: !run.settled || brokeOff, verify: worthVerifying(shown), followUp: true, review: !!found.changes, apply: changed && found.review === "passed",
  };
  const offered = /** @type {(keyof typeof wanted)[]} */ (Object.keys(wanted)).filter((name) => wanted[name]);
  if (run.settled) {
    return { offered, next: brokeOff ? "followUp" : undefined };
  }
  if (wanted.apply) {
    return { offered, next: "apply" };
  }
  return { offered, next: found.check_status === "stale" ? "verify" : found.review === "failed" || !changed ? "followUp" : "review" };
}

/** @param {api.RunCore} run */
export const crumbs = (run) =>
  el("p", "crumbs", el("a", { href: listLink() }, t.runs), " / ", el("a", { href: listLink({ project: run.project }) }, placeOf(run)), " / ", run.run_id.slice(0, 8));

/** @param {api.Run} run */
function title(run) {
  return el("div", "",
    crumbs(run),
    el("h1", "", run.title),
    el("p", "quiet", dotted(run.agent, t.roundOf(run.round, run.max_rounds), t.workspaceKind[run.workspace], run.read_only && t.readOnly, time("ago", run.created_at),
      run.chat_url?.startsWith("https://") && el("a", { href: run.chat_url, target: "_blank", rel: "noreferrer" }, t.chatAt(new URL(run.chat_url).host)))));
}

/** Repeats the next step for a reader who has come to the end of a diff. @param {Shown} shown @param {() => Shown} latest @returns {import("../lib/dom.js").Piece} */
export function nextStepPiece(shown, latest) {
  const { next } = offer(shown);
  return [[next], () => next && el("button", { onclick: () => actions[next].open(latest()) }, actions[next].label)];
}

/** @param {Shown} shown @param {() => Shown} latest @returns {import("../lib/dom.js").Piece[]} */
export function headingPieces(shown, latest) {
  const { run } = shown;
  const { offered, next } = offer(shown);
  const button = (/** @type {keyof typeof actions} */ name) => el("button",
    { id: `do-${name}`, class: name === next && "primary", "aria-keyshortcuts": actions[name].key, onclick: () => actions[name].open(latest()) }, actions[name].label);
  return [
    [[run.agent, run.round, run.max_rounds, run.chat_url], () => title(run)],
    [[offered, next], () => el("div", "actions", offered.map(button))],
  ];
}
