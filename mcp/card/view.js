// Draws a run. All that comes from outside goes in as text.
import { words } from "./words.js";

/**
 * @typedef {object} Run  What the card reads of the run.
 * @property {string} run_id
 * @property {string} title
 * @property {string} agent
 * @property {string} project_name
 * @property {string} [host]
 * @property {string} state
 * @property {boolean} done
 * @property {number} round
 * @property {number} max_rounds
 * @property {string} [started_at]
 * @property {string} [ended_at]
 * @property {string} [activity]
 * @property {string} [reason]
 * @property {{request_id: string, kind: string, subject?: string, text: string}} [request]
 * @property {{files_changed: number, insertions: number, deletions: number}} [changes]
 * @property {string} check_status
 * @property {boolean} [faulty_checks]
 * @property {number} [dropped_count]
 * @property {{waived?: string[]}} [verdict]
 * @property {boolean} [hidden_failures]
 * @property {{passed: number, failed: number}} [tests]
 * @property {string[]} flag_codes
 * @property {string} review
 * @property {string} phase
 * @property {object} [applied]
 * @property {boolean} [discarded]
 * @property {boolean} settled
 */

/** @type {Record<string, string>} Only "passed" is green: that an agent has finished says nothing of its work. */
const tones = {
  preparing: "busy", running: "busy", verifying: "busy", passed: "good",
  waiting: "warn", unreachable: "warn", cancelled: "warn", stale: "warn", blocked: "warn", failed: "bad", timed_out: "bad", lost: "bad", error: "bad",
};

/** @param {string} id */
export function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Leaves an element alone if it is right already, so that a selection stays and a screen reader keeps quiet.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function fill(element, text, className = "") {
  const plain = text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, "\ufffd");
  if (element.textContent !== plain) element.textContent = plain;
  element.className = className;
  return element;
}

/** @param {Run} run */
export function draw(run) {
  fill(part("title"), run.title);
  fill(part("state"), words.states[run.state] ?? run.state, `pill ${tones[run.state] ?? ""}`);
  const round = run.round > 1 && words.round(run.round, run.max_rounds);
  fill(part("about"), [run.agent, run.project_name, run.host, round, elapsed(run), run.run_id.slice(0, 8)].filter(Boolean).join(" · "));
  fill(part("activity"), run.request ? asked(run.request) : run.activity ?? run.reason ?? "", run.request ? "warn" : "");
  part("facts").replaceChildren(...factsOf(run).map(([label, value, tone]) => {
    const pair = document.createElement("div");
    pair.append(fill(document.createElement("dt"), label), fill(document.createElement("dd"), value, tone));
    return pair;
  }));
  part("flags").replaceChildren(...run.flag_codes.map((code) => fill(document.createElement("span"), words.flags[code] ?? code.replaceAll("_", " "), "pill warn")));
}

/** A plan's request is worded for the model. @param {NonNullable<Run["request"]>} request */
const asked = ({ kind, subject, text }) => (kind === "plan" ? words.needsPlan : [subject, text].filter(Boolean).join(": "));

/**
 * @param {Run} run
 * @returns {[label: string, value: string, tone?: string][]}
 */
function factsOf({ changes, tests, ...run }) {
  /** @type {ReturnType<typeof factsOf>} */
  const facts = [[words.changes, changes ? `${words.files(changes.files_changed)} +${changes.insertions} −${changes.deletions}` : "–"]];
  if (run.hidden_failures) facts.push([words.checks, words.hiddenFailures, "bad"]);
  else if (run.faulty_checks) facts.push([words.checks, words.faultyChecks, "warn"]);
  else facts.push([words.checks, words.checkStates[run.check_status] ?? run.check_status, tones[run.check_status]]);
  if (run.dropped_count) facts.push([words.droppedChecks, String(run.dropped_count), "warn"]);
  if (tests) {
    facts.push(tests.failed ? [words.tests, `${words.failed(tests.failed)}, ${words.passed(tests.passed)}`, "bad"] : [words.tests, words.passed(tests.passed)]);
  }
  if (run.discarded) facts.push([words.review, words.discarded]);
  else if (run.applied && run.settled) facts.push([words.review, words.applied, "good"]);
  else if (run.phase === "WAIT_REVIEW" || run.review !== "pending") facts.push([words.review, words.reviewStates[run.review] ?? run.review, tones[run.review]]);
  if (run.review === "passed" && run.verdict?.waived) facts.push([words.waived, run.verdict.waived.join(", "), "warn"]);
  return facts;
}

/** @param {Run} run */
function elapsed({ started_at, ended_at }) {
  if (!started_at) return "";
  const seconds = Math.max(0, Math.round(((ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at)) / 1000));
  const [h, m, s] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map((n) => String(Math.floor(n)).padStart(2, "0"));
  return seconds < 3600 ? `${m}:${s}` : `${h}:${m}:${s}`;
}
