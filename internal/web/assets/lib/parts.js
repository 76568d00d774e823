// Small parts that several views share. A status always has a shape and a word, and never only a colour.
import { t } from "../words/words.js";
import { messageOf } from "./api.js";
import { el } from "./dom.js";
import { number } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {"good" | "bad" | "warn" | "busy" | "idle" | "off" | "ended" | "applied"} Tone */
/** @typedef {[tone: Tone, word: string]} Status */

const ring = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5z";
const shapes = {
  good: `${ring}M5.4 8.2l1.8 1.8 3.4-3.8`,
  bad: `${ring}M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2`,
  warn: `${ring}M8 4.9v3.5M8 11v.1`,
  busy: `${ring}M8 4.8V8l2.1 1.4`,
  idle: ring,
  off: `${ring}M5.5 8h5`,
  ended: `${ring}M8 6.6a1.4 1.4 0 1 0 0 2.8 1.4 1.4 0 0 0 0-2.8z`,
  applied: `${ring}M8 5v5.6M5.6 8.4L8 10.8l2.4-2.4`,
  flag: "M3.5 14V2.5M3.5 3h9l-2 3 2 3h-9",
  chevron: "M6 4l4 4-4 4",
  plus: "M8 3.5v9M3.5 8h9",
};

/** @param {keyof typeof shapes} shape */
export function icon(shape) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  path.setAttribute("d", shapes[shape]);
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", `icon ${shape}`);
  svg.setAttribute("aria-hidden", "true");
  svg.append(path);
  return svg;
}

/** @param {Status} status */
export const status = ([tone, word]) => el("span", "status", icon(tone), el("span", "", word));

/** Finished is no success: it says only that the agent ended its turn. @type {Record<api.State, Tone>} */
const stateTones = {
  queued: "idle", preparing: "busy", running: "busy", waiting: "warn", verifying: "busy",
  finished: "ended", failed: "bad", cancelled: "off", timed_out: "bad", lost: "bad",
};
/** @type {Record<api.CheckStatus, Tone>} */
const checkTones = { pending: "idle", passed: "good", failed: "bad", error: "bad", none: "off", stale: "warn" };
/** @type {Record<api.Review, Tone>} */
const reviewTones = { pending: "idle", passed: "good", failed: "bad", blocked: "warn", stale: "warn" };

/** @param {api.RunCore["state"]} state @returns {Status} */
export const stateOf = (state) => (state === "unreachable" ? ["warn", t.unreachable] : [stateTones[state], t.state[state]]);

/** @param {api.RunCore} run */
export const placeOf = (run) => (run.host ? `${run.project_name}@${run.host}` : run.project_name);

/** Tells the projects of a fleet apart. @param {api.Project} project @param {api.Project[]} all */
export function projectName({ name, host, online, members }, all) {
  const place = members ? t.pool(name) : all.some((other) => other.host !== host || other.members) ? `${name}@${host}` : name;
  return online ? place : t.offlineProject(place);
}

/** @param {api.Review} review @returns {Status} */
export const reviewOf = (review) => [reviewTones[review], t.review[review]];

/** @param {Pick<api.Result, "check_status" | "faulty_checks" | "hidden_failures">} result @returns {Status} */
export function checksOf({ check_status: checks, faulty_checks: faulty, hidden_failures: hidden }, words = t.check) {
  if (hidden) {
    return ["bad", t.hiddenFailures];
  }
  if (faulty) {
    return ["warn", t.faultyCheck];
  }
  return [checkTones[checks], words[checks]];
}

/** How a check ended before the change, if it ran there and that tells something. @param {api.Check} check */
export function baseOf({ base_status: status, base_hides_failures: hidden, faulty }) {
  return !faulty && status && t.onBase(hidden ? t.hiddenFailures : t.check[status]);
}

/** A newer daemon may have codes that have no words here. @param {Record<string, string>} words @param {string} code */
export const wordFor = (words, code) => (Object.hasOwn(words, code) ? words[code] : code);

/** @param {{insertions: number, deletions: number}} changes */
export const lineCounts = ({ insertions, deletions }) =>
  el("span", "counts", el("span", "plus", `+${number(insertions)}`), " ", el("span", "minus", `−${number(deletions)}`));

/** @param {Child[]} parts */
export const dotted = (...parts) => parts.filter(Boolean).flatMap((part, i) => (i > 0 ? [" · ", part] : [part]));

/** @param {string} title @param {Child | Child[]} aside @param {(Child | Child[])[]} content */
export const card = (title, aside, ...content) =>
  el("section", { class: "card", "aria-label": title }, el("header", "", el("h2", "", title), el("span", "aside", aside)), ...content);

/** Shows a sentence, with what it has between backticks as code. @param {string} sentence */
export const withCode = (sentence) => sentence.split("`").map((part, i) => (i % 2 === 1 ? el("code", "", part) : part));

/** @param {unknown} error */
export const alert = (error) => el("p", { class: "notice bad", role: "alert" }, withCode(messageOf(error)));

/** @param {string} text */
export const empty = (text) => el("p", "empty", withCode(text));

/** Text that may be long, in a box that the keyboard can scroll. @param {string} kind @param {string} text */
export const scrollingText = (kind, text) => el("pre", { class: kind, tabindex: 0 }, text.replaceAll("\r\n", "\n"));

/** Shows the first lines of a text, and all while it has the focus. @param {string} text */
export const clamped = (text) => el("p", { class: "said", tabindex: text.length > 80 || text.includes("\n") ? 0 : undefined }, text);

/**
 * Lists the first few of many items, and more on request.
 * @template Item
 * @param {Item[]} items
 * @param {number} few
 * @param {(item: Item) => HTMLElement} draw
 */
export function someOf(items, few, draw) {
  const list = el("ul", "rows", items.slice(0, few).map(draw));
  const rest = () => items.length - list.children.length;
  const more = el("button", { class: "more", type: "button", hidden: rest() === 0 }, t.showMore(rest()));
  more.addEventListener("click", () => {
    const added = items.slice(list.children.length, list.children.length + 200).map(draw);
    list.append(...added);
    [more.textContent, more.hidden] = [t.showMore(rest()), rest() === 0];
    added[0].tabIndex = -1;
    added[0].focus();
  });
  return el("div", "", list, more);
}
