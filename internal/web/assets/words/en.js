// Backticks in a sentence mark code.

/** @param {number} n @param {string} noun */
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @param {unknown} words */
const unbroken = (words) => String(words).replace(" ", "\u00a0");

/** @typedef {(n: number) => string} OfNumber */
/** @typedef {(text: string) => string} OfText */

export const en = {
  language: "en", comma: ", ", timeUnits: ["h", "m", "s"], justNow: "just now",
  close: "Close", loading: "Loading…", previous: "Previous files", next: "Next files", none: "None", unknown: "Unknown",
  /** @type {OfNumber} */ showMore: (n) => `Show more (${n.toLocaleString("en")})`,

  // Signing in
  signInTitle: "Sign in to deputy", signOut: "Sign out",
  signInHow: "Run this on the machine that deputy is on, and open the link that it prints:",
  signInNote: "A link works once, for five minutes. This browser then stays signed in for two weeks.",
  linkSpent: "This link has been used, has expired, or is from before deputy restarted.",
  offline: "deputy does not answer. If it has stopped, `deputy ui` starts it again.",
  /** @type {OfNumber} */ badGateway: (status) => `Something other than deputy answered, with status ${status}. Check that deputy and your proxy are running.`,

  keys: "Shortcuts",
  keyList: [
    ["n", "New run"], ["u", "Back to the list"], ["j k", "Next or previous run or file"], ["1 2 3 4 5", "A run’s tabs"],
    ["r f a", "Review, follow up, apply"], ["/", "Filter the files"], ["Ctrl Enter", "Send a form"], ["Esc", "Close a form, and keep its text"],
  ],

  // The list
  runs: "Runs", projects: "Projects", allProjects: "All projects", stateFilter: "State", allStates: "Any state",
  needsYou: "Needs you", atWork: "At work", earlier: "Earlier", showOlder: "Show older runs",
  noRuns: "No runs yet. Start one with New run, from a chat, or with `deputy run`.", noneInState: "No run is in this state.",
  noProjects: "No project is registered. Run `deputy project add PATH`.",
  /** @type {OfNumber} */ damagedRuns: (n) => `${count(n, "damaged record")} cannot be shown; \`deputy ls\` has the ids.`,
  need: { plan: "Give a plan", question: "Answer", approval: "Approve", review: "Review", follow_up: "Follow up", decision: "Decide", apply: "Apply" },
  checksIn: { pending: "Checks pending", passed: "Checks passed", failed: "Checks failed", error: "Checks did not run", none: "No checks", stale: "Checks stale" },
  /** @type {OfNumber} */ rivalCount: (n) => count(n, "rival"),

  // A fleet
  unreachable: "Unreachable", staysThere: "The run stays on its machine. Its result, and a cancel that you ask for now, arrive when that is back.",
  /** @type {OfText} */ pool: (name) => `${name} (pool)`,
  /** @type {OfText} */ offlineProject: (name) => `${name} (offline)`,
  /** @type {OfText} */ hostsMissing: (hosts) => `These machines do not answer, so their runs are missing: ${hosts}`,

  // Facts
  agent: "Agent", changes: "Changes", checks: "Checks", flags: "Flags", reviewFact: "Review", delivery: "Delivery",
  state: {
    queued: "Queued", preparing: "Preparing", running: "Running", waiting: "Waiting", verifying: "Verifying",
    finished: "Finished", failed: "Failed", cancelled: "Cancelled", timed_out: "Timed out", lost: "Lost",
  },
  check: { pending: "Pending", passed: "Passed", failed: "Failed", error: "Could not run", none: "None", stale: "Stale" },
  hiddenFailures: "Hides failures", faultyCheck: "Faulty check",
  review: { pending: "Pending", passed: "Passed", failed: "Failed", blocked: "Blocked", stale: "Stale" },
  withWaiver: "with a waiver", byExecutor: "its own executor", relayed: "relayed",
  notYet: "Not yet", noChanges: "None", incomplete: "Incomplete",
  applied: "Applied", notApplied: "Not applied", nothingToApply: "Nothing to apply", otherVersionApplied: "Other version", discarded: "Discarded", inYourFiles: "in your files",
  workspaceKind: { isolated: "Isolated", in_place: "In place" },
  /** @type {OfText} */ pushedTo: (remote) => `pushed to ${remote}`,
  /** @type {OfText} */ chatAt: (host) => `Chat at ${host}`,
  /** @type {OfText} */ tree: (id) => `tree ${id}`,
  /** @type {OfNumber} */ exit: (code) => `exit ${code}`,
  /** @type {OfNumber} */ fileCount: (n) => count(n, "file"),
  /** @type {OfNumber} */ flagCount: (n) => count(n, "flag"),
  /** @type {OfNumber} */ roundCount: (n) => count(n, "round"),
  /** @type {OfNumber} */ round: (n) => `Round ${n}`,
  /** @type {(n: number, most: number) => string} */ roundOf: (n, most) => `Round ${n} of ${most}`,
  /** @type {(counts: api.TestCounts) => string} */
  testCounts: ({ passed, failed, skipped, broken }) =>
    [`${passed} passed`, `${failed} failed`, skipped && `${skipped} skipped`, broken && `${broken} broken`].filter(Boolean).map(unbroken).join(", "),

  // A run
  sections: "Parts of the run", overview: "Overview", diff: "Diff", log: "Log", brief: "Brief", rivals: "Rivals", roundFilter: "Round",
  /** @type {OfNumber} */ earlierRound: (n) => `This is round ${n}, and the run has gone on.`, toCurrentRound: "Go to the current round",
  activity: "Activity", wholeLog: "Whole log",
  claim: "The agent says", unverified: "Not verified", contradicted: "Contradicted", noClaim: "The agent left no message.",
  runByDeputy: "Run by deputy", noChecks: "This run has no checks, so nothing was tested.",
  /** @type {OfText} */ onBase: (status) => `before: ${status.toLowerCase()}`,
  blocksPass: "Blocks a pass", problems: "Errors", changedFiles: "Changed files", readDiff: "Read the diff", omitted: "Not in the diff", reviewNotes: "Review notes",
  listsCut: "This result is too long to list here in full; `deputy evidence` has all of it.",
  /** @type {OfText} */ waived: (what) => `Waived: ${what}`,
  /** @type {OfText} */ survivors: (names) => `These processes could not be ended: ${names}`,
  flag: {
    tests_removed: "Tests removed", tests_skipped: "Tests skipped", assertions_weakened: "Assertions weakened", no_tests_ran: "No tests ran",
    check_config_changed: "Check settings changed", secret_in_diff: "Secret in the diff", claim_contradicted: "Claim contradicted",
    user_changes_overwritten: "Your changes overwritten", snapshot_incomplete: "Snapshot incomplete", no_changes: "No changes", flaky: "Flaky",
    sensitive_path: "Sensitive file", out_of_scope: "Out of scope", ignore_rules_changed: "Ignore rules changed",
    ignored_files_changed: "Ignored files changed", checks_changed_files: "Checks changed files", unconfined: "No sandbox",
  },
  omission: {
    too_large: "too large", unreadable: "unreadable", generated: "generated", nested_repository: "a nested repository",
    submodule_not_checked_out: "a submodule that is not checked out", ignored_at_start: "ignored at the start", name_refused_by_git: "a name that git refuses",
  },
  tests: "Tests", test: "Test", before: "Before", after: "After", absent: "Absent", present: "Present", gone: "Gone", noFailure: "No failure",
  testKind: { regressed: "Regressed", vanished: "Vanished", flaky: "Flaky", fixed: "Fixed", already_failing: "Already failing", added: "Added" },
  proven: "fails on the old code", unproven: "passes on the old code too",
  notCompared: "Not compared with the old code", testsUnchanged: "Every test ends as it did before the change.",

  timeline: "Timeline",
  /** @type {OfText} */ by: (name) => `by ${name}`,
  phase: { queued: "In the queue", preparing: "Setup", running: "Agent", waiting: "Waiting for you", verifying: "Checks" },
  event: {
    dispatch: "Dispatched", cancel: "Cancel asked for", discard: "Discarded", follow_up: "Followed up", verify: "Checks asked for", drop_check: "Check dropped", verified: "Checked",
    edited: "Files edited", apply: "Applied", push: "Pushed", undo: "Undone", request: "Asked", plan: "Plan given", answer: "Answered", reopen: "Reopened",
    edit_file: "Edited a file", run_command: "Ran a command", stop: "Stopped", remove_workspace: "Workspace deleted", remove_logs: "Logs deleted",
  },
  reviewed: { pass: "Review passed", fail: "Review failed", blocked: "Review blocked" },
  usage: "Usage", allRounds: "All rounds", inputTokens: "Input tokens", cachedTokens: "of which cached", outputTokens: "Output tokens", cost: "Cost", notReported: "Not reported",
  /** @type {OfText} */ tokens: (n) => `${n} tokens`,
  time: "Time", thisRun: "this run", rankingHelp: "Ranked by checks, regressions, flags, size, time and cost. The first may still have blockers.",
  prompt: "Prompt", details: "Details", runID: "Run", projectFolder: "Project folder", workspace: "Workspace", agentSession: "The agent’s session", allowed: "Also allowed",

  // The diff and the log
  fileStatus: { added: "Added", modified: "Modified", deleted: "Deleted", renamed: "Renamed" },
  filterFiles: "Filter files", noFileMatches: "No file has that in its path.", showRest: "Show more of this file",
  binary: "binary", binaryFile: "This file is binary.", noLines: "No lines changed.",
  emptyDiff: "No file changed.", noDiff: "No files were recorded.", diffLater: "The diff is recorded when the agent ends.",
  diffIncomplete: "The agent may have changed more than this diff holds. The overview says what is left out.",
  /** @type {OfNumber} */ onlyRound: (n) => `Only round ${n}`, roundTooLong: "This round’s diff is too long to read at once. All rounds shows it file by file.",
  diffChanged: "The files have changed since this page read them. Reload it.",
  /** @type {(first: number, last: number, all: number) => string} */ fileRange: (first, last, all) => `${first}–${last} of ${count(all, "file")}`,
  stream: { activity: "Activity", checks: "Checks", setup: "Setup", stdout: "stdout", stderr: "stderr" },
  logStart: "Start", logEnd: "End", earlierLines: "Earlier lines", laterLines: "Later lines", emptyLog: "Nothing is in this log.",

  // Forms
  newRun: "New run", dispatch: "Dispatch", project: "Project", goal: "Goal", goalHint: "What should the agent do?", title: "Title",
  checksHelp: "Commands that deputy runs on the result, one per line.", alwaysRuns: "Always runs:", moreOptions: "More options",
  /** @type {OfText} */ notInstalled: (name) => `${name} (not installed)`,
  autoFix: "Fix failures by itself", autoFixHelp: "Follows up while a check fails, until the rounds are used up.",
  planFirst: "Wait for a plan", planFirstHelp: "The agent starts once you or a reviewer have given one.",
  readOnly: "Read only", readOnlyHelp: "A question: no changes and no checks.", inPlaceHelp: "Works in your own files, and not in a checkout of its own.",
  rivalsHelp: "Each does the same task in a run of its own.", model: "Model", effort: "Effort", maxRounds: "Most rounds", timeLimit: "Time limit, in minutes",
  base: "Start from", baseHelp: "A git revision. Otherwise your files as they are.", scope: "Scope", scopeHelp: "Globs, one per line. A change outside them is flagged.",

  reviewAction: "Review", submitReview: "Submit review", notes: "Notes", notesHelp: "If the review does not pass, the agent gets them with the next follow-up.",
  /** @type {OfNumber} */ reviewTitle: (n) => `Review round ${n}`, verdictLegend: "Verdict",
  verdict: { pass: "Pass", fail: "Fail", blocked: "Blocked" },
  verdictHelp: { pass: "It is ready to apply.", fail: "It needs another round.", blocked: "It cannot go on until something is decided." },
  waive: "To pass it anyway, waive:", checksBlock: "Checks that did not pass",
  mustWaive: "To pass this, tick each item to waive it, and say why in the notes. Or fail it, and follow up.",

  followUp: "Follow up", feedback: "Feedback", feedbackHelp: "The agent also gets the failing tests, the flags and the notes of a review that did not pass.",
  /** @type {OfNumber} */ followUpTitle: (n) => `Start round ${n}`,
  /** @type {OfNumber} */ raisesRounds: (n) => `The run has used its ${count(n, "round")}. This allows one more.`,

  apply: "Apply", toFiles: "To my files", toBranch: "To a new branch", toBranchHelp: "One commit. Your files, index and current branch stay as they are.",
  /** @type {OfText} */ toFilesHelp: (id) => `Merged with your edits, all or nothing. \`deputy apply --undo ${id}\` takes it back.`,
  branch: "Branch", push: "Push it", pushHelp: "The project needs `allow: [push]`.",

  cancel: "Cancel run", cancelHelp: "This stops the agent and all that it has started. What it has changed is kept.", reason: "Reason (optional)",
  discard: "Discard", discardToo: "Also discard the work", discardHelp: "It can then no longer be reviewed, followed up or applied. Its diff stays, and so do changes made in place.",
  dropCheck: "Drop check", dropAndVerify: "Drop and run checks", dropped: "Dropped", droppedByExecutor: "the run's own executor",
  dropCheckHelp: "This takes the check off the run, for later rounds too, and runs the others again. The evidence keeps who dropped it.",
  checksInstead: "Checks to run instead, one per line", checksInsteadHelp: "Optional. They replace any that were added after the dispatch.",
  /** @type {OfText} */ whenDropped: (status) => `then: ${status.toLowerCase()}`,
  droppedCount: (/** @type {number} */ n) => `${n} dropped`,
  newFailures: (/** @type {number} */ n) => (n === 1 ? "1 new failure" : `${n} new failures`),
  verify: "Run checks", verifyHelp: "This records the files as they are now, and runs the checks on them. No agent starts.", moreChecks: "Further checks, one per line",

  request: { plan: "This run waits for a plan", question: "The agent has a question", approval: "The agent asks to use" },
  answerLabel: { plan: "Plan", question: "Your answer", approval: "Note to the agent (optional)" },
  planHelp: "Name the files to change, the steps, the risks, and how to check the result.", readBrief: "Read the brief",
  sendPlan: "Send plan", answer: "Send answer", approve: "Approve once", approveForRun: "Approve for this run", deny: "Deny",
};
