// Cards for what deputy found: checks, flags, errors and files.
import { dropCheck } from "../forms/decisions.js";
import { el } from "../lib/dom.js";
import { duration } from "../lib/format.js";
import { baseOf, card, checksOf, dotted, empty, icon, lineCounts, scrollingText, someOf, wordFor } from "../lib/parts.js";
import { runLink } from "../lib/route.js";
import { t } from "../words/words.js";

/** @typedef {import("./load.js").Shown} Shown */

/**
 * Names a file's line, as a link if the diff has that file.
 * @param {Shown} shown @param {string | undefined} path @param {number | undefined} line
 * @param {boolean} [old] the line is counted in the file as it was
 */
export function place({ run, found, round }, path, line, old) {
  const file = found.files.find((f) => f.path === path) ?? found.files.find((f) => f.old_path && f.old_path === path);
  const text = line ? `${path}:${line}` : path;
  const href = file && runLink(run.run_id, "diff", { round, file: file.path, line, side: old ? "old" : "" });
  return !!path && el(href ? "a" : "span", { class: "place", href }, text);
}

/** What is gone has a line only in the old file. @param {api.Flag} flag */
export const pointsAtOld = (flag) => flag.code === "tests_removed";

/** The detail ends with the place, which is shown apart. @param {api.Flag} flag */
export function flagDetail({ detail, path, line }) {
  const suffix = ` (${path}${line ? `:${line}` : ""})`;
  return detail.endsWith(suffix) ? detail.slice(0, -suffix.length) : detail;
}

/** @param {Shown} shown @param {api.Check} check */
function checkRow({ run, round }, check) {
  const [tone, word] = checksOf({ check_status: check.status, hidden_failures: check.hides_failures, faulty_checks: check.faulty });
  const exit = check.signal ?? (!!check.exit_code && t.exit(check.exit_code));
  const log = check.log_cursor && el("a", { href: runLink(run.run_id, "log", { round, stream: "checks", at: check.log_cursor }) }, t.log);
  const droppable = check.requested && tone !== "good" && !round && run.done && !run.discarded;
  return el("li", "item", icon(tone), el("div", "",
    el("code", "command", check.command),
    el("p", "quiet", dotted(word, exit, check.duration_ms > 0 && duration(check.duration_ms), check.flaky && t.testKind.flaky,
      baseOf(check), log)),
    check.tests && el("p", "", t.testCounts(check.tests)),
    check.reason && el("p", "quiet", check.reason),
    // Where tests failed, their own messages say more than the last lines do.
    check.output && tone !== "good" && !check.tests?.failed && scrollingText("output", check.output.trimEnd()),
    droppable && el("p", "item-action", el("button", { onclick: () => dropCheck(run, check) }, t.dropCheck))));
}

/** @param {api.DroppedCheck} dropped */
function droppedRow({ command, was, faulty, by, by_executor: byExecutor, round }) {
  const stood = faulty ? t.faultyCheck : was && t.check[was];
  return el("li", "item", icon("warn"), el("div", "",
    el("code", "command", command),
    el("p", "quiet", dotted(t.dropped, t.by(by), byExecutor && t.droppedByExecutor, t.round(round), stood && t.whenDropped(stood)))));
}

/** @param {Shown} shown */
export function checksCard(shown) {
  const { checks, check_status: overall, dropped_checks: dropped = [] } = shown.found;
  return card(t.checks, t.runByDeputy,
    checks.length > 0 ? someOf(checks, 8, (check) => checkRow(shown, check)) : empty(overall === "none" ? t.noChecks : t.check[overall]),
    dropped.length > 0 && someOf(dropped, 8, droppedRow));
}

/** @param {Shown} shown */
export function flagsCard(shown) {
  const { flags, blockers } = shown.found;
  return flags.length > 0 && card(t.flags, "", someOf(flags, 8, (flag) => el("li", "item", icon("flag"),
    el("div", "",
      el("p", "", el("strong", "", wordFor(t.flag, flag.code)), " ", blockers.includes(flag.code) && el("span", "pill bad", t.blocksPass)),
      el("p", "quiet", flagDetail(flag))),
    place(shown, flag.path, flag.line, pointsAtOld(flag)))));
}

/** @param {Shown} shown */
export function problemsCard(shown) {
  const { problems = [] } = shown.found;
  return problems.length > 0 && card(t.problems, "", someOf(problems, 8, ({ file, line, message }) =>
    el("li", "item", icon("bad"), el("div", "", message), place(shown, file, line))));
}

/** @param {api.File} file */
export const fileMark = ({ status }) => el("abbr", { class: `mark ${status}`, title: t.fileStatus[status] }, status[0].toUpperCase());

/** @param {api.File} file */
export const fileSize = (file) => (file.binary ? el("span", "counts quiet", t.binary) : lineCounts(file));

/** @param {Shown} shown */
export function filesCard({ run, found: { files }, round }) {
  return files.length > 0 && card(t.changedFiles, el("a", { href: runLink(run.run_id, "diff", { round }) }, t.readDiff), someOf(files, 10, (file) =>
    el("li", "item", fileMark(file), el("div", "", el("a", { class: "path", href: runLink(run.run_id, "diff", { round, file: file.path }) }, file.path)), fileSize(file))));
}

/** @param {Shown} shown */
export function omittedCard({ found: { omitted = [] } }) {
  return omitted.length > 0 && card(t.omitted, "", someOf(omitted, 5, ({ path, reason }) =>
    el("li", "item", icon("off"), el("div", "path", path), el("span", "quiet", wordFor(t.omission, reason)))));
}
