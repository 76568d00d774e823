// Loaded into every Node.js process of a check. In Jest and Vitest it copies the
// results to a file beside itself, and leaves their reporters and options alone.
// If anything here fails, deputy still has the output: so nothing here may throw.
"use strict";

/**
 * A line of the results file: the start or end of a run, word that it stopped early, a test, or (without a status) a breakage.
 * @typedef {{ runner?: string, end?: boolean, cutShort?: boolean, unhandled?: boolean, file?: string, names?: string[], status?: string, error?: string }} Entry
 */

/** @param {string} runner @param {() => Entry[]} entries */
function save(runner, entries) {
  try {
    const lines = [{ runner }, ...entries(), { end: true }].map((entry) => JSON.stringify(entry) + "\n");
    require("fs").appendFileSync(require("path").join(__dirname, "node-results.jsonl"), lines.join(""));
  } catch {}
}

/** @param {string | null | undefined} text */
function clip(text) {
  return text && text.length > 8000 ? text.slice(0, 4000) + "\n" + text.slice(-4000) : text || "";
}

/**
 * @typedef {{ ancestorTitles: string[], title: string, status: string, failureMessages: string[] }} JestTest
 * @typedef {{ testFilePath: string, displayName?: { name: string }, testResults: JestTest[], testExecError?: object, failureMessage?: string }} JestFile
 * @typedef {{ runCLI(...args: unknown[]): Promise<{ results: { testResults: JestFile[] } }> }} JestCore
 */

/** @param {JestFile} result @returns {Entry[]} */
function jestEntries(result) {
  const file = result.testFilePath;
  const tests = result.testResults.map((test) => ({
    file,
    names: [...test.ancestorTitles, test.title],
    status: test.status === "passed" || test.status === "failed" ? test.status : "skipped",
    error: clip(test.failureMessages[0]),
  }));
  const error = (result.failureMessage || "").split("Test suite failed to run").pop();
  return result.testExecError ? [...tests, { file, error: clip(error) }] : tests;
}

/** Sorts files by project, so that a test that is in two has the same number on each run.
 * @template T @param {T[]} files @param {(file: T) => string} project */
function byProject(files, project) {
  return [...files].sort((a, b) => project(a).localeCompare(project(b)));
}

// Jest's --reporters would replace the configured ones, so this takes what runCLI returns.
function watchJest() {
  const loader = /** @type {{ _load(request: string, ...rest: unknown[]): unknown }} */ (/** @type {unknown} */ (require("module")));
  const load = loader._load;
  loader._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (request !== "@jest/core") return loaded;
    const core = /** @type {JestCore} */ (loaded);
    /** @type {JestCore["runCLI"]} */
    const runCLI = async (...args) => {
      const outcome = await core.runCLI(...args);
      save("jest", () => byProject(outcome.results.testResults, (f) => (f.displayName ? f.displayName.name : "")).flatMap(jestEntries));
      return outcome;
    };
    return { ...core, __esModule: true, runCLI };
  };
}

/**
 * @typedef {{ name?: string, message?: string, diff?: string, stack?: string, VITEST_TEST_PATH?: string }} VitestError
 * @typedef {{ name: string, mode: string, fails?: boolean, tasks?: VitestTask[], result?: { state: string, errors?: VitestError[] } }} VitestTask
 * @typedef {VitestTask & { filepath: string, projectName?: string }} VitestFile
 * @typedef {{ reportSummary?(files: VitestFile[], errors: VitestError[]): unknown }} VitestReporter
 */

/** @param {VitestError & { stacks?: { file: string, line: number }[] }} error */
function vitestError(error) {
  const frames = (error.stacks || []).map((frame) => `at ${frame.file}:${frame.line}:1`);
  return clip([`${error.name || "Error"}: ${error.message}`, error.diff || "", ...frames].join("\n"));
}

/** @param {string} file @param {VitestTask} task @param {string[]} names @returns {Entry[]} */
function vitestEntries(file, task, names) {
  const { state = "", errors = [] } = task.result || {};
  const error = state === "fail" && errors.length > 0 ? vitestError(errors[0]) : "";
  if (!task.tasks) {
    if (task.mode !== "skip" && task.mode !== "todo" && !["pass", "fail", "skip"].includes(state)) return [{ cutShort: true }];
    return [{ file, names, error, status: state === "fail" ? "failed" : state === "pass" && !task.fails ? "passed" : "skipped" }];
  }
  const inner = task.tasks.flatMap((child) => vitestEntries(file, child, [...names, child.name]));
  return error ? [...inner, { file, error }] : inner;
}

// Vitest's --reporter would replace the configured ones, so this listens to the summary that its terminal reporters share.
/** @param {string} main */
async function watchVitest(main) {
  const resolve = require("module").createRequire(require("fs").realpathSync(main)).resolve;
  /** @param {string} name @returns {Promise<{ DefaultReporter?: { prototype: VitestReporter } }>} */
  const load = (name) => import(require("url").pathToFileURL(resolve(name)).href);
  const reporter = (await load("vitest/node")).DefaultReporter || (await load("vitest/reporters")).DefaultReporter;
  /** @type {VitestReporter} */
  const base = reporter && Object.getPrototypeOf(reporter.prototype);
  const reportSummary = base.reportSummary;
  if (!reportSummary) return;
  base.reportSummary = function (files, errors) {
    const printed = reportSummary.call(this, files, errors); // first, for it resolves the stack traces
    save("vitest", () => [
      ...byProject(files, (f) => f.projectName || "").flatMap((f) => vitestEntries(f.filepath, f, [])),
      ...errors.map((error) => ({ file: error.VITEST_TEST_PATH, unhandled: true, error: vitestError(error) })),
    ]);
    return printed;
  };
}

// The tests, and any runner that they start, get the user's own NODE_OPTIONS.
function leaveEnvironment() {
  const rest = (process.env.NODE_OPTIONS || "").replace(/--require "(?:[^"\\]|\\.)*deputy-hook\.cjs" ?/, "");
  if (rest) process.env.NODE_OPTIONS = rest;
  else delete process.env.NODE_OPTIONS;
}

try {
  const main = process.argv[1] || "";
  if (/\/(jest(\.js)?|(react-scripts|craco)\/(dist\/)?scripts\/test\.js)$/.test(main)) {
    leaveEnvironment();
    watchJest();
  } else if (/\/vitest(\.mjs)?$/.test(main) && require("worker_threads").isMainThread) {
    leaveEnvironment();
    watchVitest(main).catch(() => {});
  }
} catch {}
