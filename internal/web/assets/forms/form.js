// Forms that lose nothing: what is typed stays in storage until the service has accepted it.
import { el, fill } from "../lib/dom.js";
import { alert, withCode } from "../lib/parts.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {import("../lib/dom.js").Attributes} Attributes */
/** @typedef {{key: string, values: [string, string][]}} Draft */

/** What a form holds when it is sent. */
export class Entries {
  #data;

  /** @param {FormData} data @param {string} key the idempotency key, which lasts until the next edit */
  constructor(data, key) {
    this.#data = data;
    this.key = key;
  }

  /** @param {string} name */
  all(name) { return this.#data.getAll(name).map(String); }
  /** @param {string} name */
  text(name) { return this.all(name).join("").trim(); }
  /** @param {string} name */
  has(name) { return this.#data.has(name); }
  /** @param {string} name */
  lines(name) { return this.text(name).split("\n").map((line) => line.trim()).filter(Boolean); }
}

// Not randomUUID, which a page over plain HTTP lacks.
const newKey = () => `page-${[...crypto.getRandomValues(new Uint32Array(3))].map((n) => n.toString(36)).join("")}`;

/** A choice marked data-fresh, such as a waiver, is made anew each time. @param {HTMLFormElement} form */
const savedControls = (form) => /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("input:not([data-fresh]), textarea, select")]);

/** @param {HTMLInputElement} control */
const isChoice = (control) => control.type === "checkbox" || control.type === "radio";

/** @param {HTMLFormElement} form @param {Draft["values"]} values */
function restore(form, values) {
  for (const control of savedControls(form)) {
    const saved = values.filter(([name]) => name === control.name).map(([, value]) => value);
    if (isChoice(control)) {
      control.checked = saved.includes(control.value);
    } else if (saved.length > 0 && (!(control instanceof HTMLSelectElement) || [...control.options].some(({ value }) => value === saved[0]))) {
      control.value = saved[0];
    }
    control.dispatchEvent(new Event("change")); // later controls may depend on it
  }
}

/**
 * @param {string} name of the draft
 * @param {(Child | Child[])[]} fields
 * @param {HTMLButtonElement[]} buttons
 * @param {(entries: Entries) => Promise<unknown>} send
 */
export function draftForm(name, fields, buttons, send) {
  const storageKey = `draft ${name}`;
  const problem = el("div");
  const form = el("form", "", ...fields, problem, el("footer", "", buttons));
  /** @type {Draft | null} */
  const draft = JSON.parse(localStorage.getItem(storageKey) ?? "null");
  let key = draft?.key ?? newKey();
  if (draft) {
    restore(form, draft.values);
  }

  form.addEventListener("input", () => {
    key = newKey();
    const values = savedControls(form).filter((control) => !isChoice(control) || control.checked).map((control) => [control.name, control.value]);
    try {
      localStorage.setItem(storageKey, JSON.stringify({ key, values }));
    } catch {
      // Storage is full, and the form itself still has the text.
    }
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing && buttons.length === 1) {
      event.preventDefault();
      form.requestSubmit(buttons[0]);
    }
  });
  // The second half of a double click may land on the form that has taken this one's place.
  buttons.forEach((button) => button.addEventListener("click", (event) => event.detail > 1 && event.preventDefault()));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.hasAttribute("aria-busy")) {
      return;
    }
    form.setAttribute("aria-busy", "true");
    fill(problem);
    try {
      await send(new Entries(new FormData(form, event.submitter), key));
      localStorage.removeItem(storageKey);
      form.closest("dialog")?.close();
    } catch (error) {
      fill(problem, alert(error));
      problem.scrollIntoView({ block: "nearest" });
    } finally {
      form.removeAttribute("aria-busy");
    }
  });
  return form;
}

/** @param {string} label @param {HTMLElement} control @param {string} [help] */
export const field = (label, control, help) => el("label", "field", el("span", "", label), control, help && el("small", "", withCode(help)));

/** @param {string} name @param {Attributes} [attributes] */
export const textArea = (name, attributes) => el("textarea", { name, rows: 4, ...attributes });

/** @param {string} name @param {Attributes} [attributes] */
export const textInput = (name, attributes) => el("input", { name, autocomplete: "off", ...attributes });

/** For commands and names, which a phone must not correct. */
export const verbatim = { class: "mono", spellcheck: "false", autocapitalize: "off", autocorrect: "off" };

/** @param {Attributes} attributes of a checkbox or radio button @param {string | Node} label @param {string} [help] */
export const choice = (attributes, label, help) =>
  el("label", "choice", el("input", { type: "checkbox", ...attributes }), el("span", "", label, help && el("small", "", withCode(help))));

/** @param {string} label @param {Attributes} [attributes] */
export const submit = (label, attributes) => el("button", { class: "primary", ...attributes }, label);
