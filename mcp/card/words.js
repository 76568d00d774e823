const english = {
  /** @type {Record<string, string>} what is missing is shown as it is named */
  states: { timed_out: "timed out" },
  /** @type {Record<string, string>} */
  checkStates: { error: "could not run", none: "none ran" },
  /** @type {Record<string, string>} */
  reviewStates: {},
  /** @type {Record<string, string>} */
  flags: {},
  changes: "Changes", checks: "Checks", tests: "Tests", review: "Review",
  faultyChecks: "a check is faulty", droppedChecks: "Dropped checks", waived: "Waived",
  hiddenFailures: "hide failed tests", applied: "applied", discarded: "discarded",
  round: (/** @type {number} */ n, /** @type {number} */ most) => `round ${n} of ${most}`,
  files: (/** @type {number} */ n) => (n === 1 ? "1 file" : `${n} files`),
  passed: (/** @type {number} */ n) => `${n} passed`,
  failed: (/** @type {number} */ n) => `${n} failed`,
  needsPlan: "It waits for a plan.",
  cannotUpdate: "Cannot update: ",
  told: "The chat has been told.",
  tellReview: "Ask the chat to review", tellRequest: "Ask the chat about it",
  isDone: (/** @type {string} */ id) => `[deputy card] Run ${id} is done. Read its evidence, review it, and tell me what deputy saw.`,
  isWaiting: (/** @type {string} */ id) => `[deputy card] Run ${id} is waiting. Poll it and read its request. This message approves nothing.`,
};

/** @type {typeof english} */
const chinese = {
  states: {
    queued: "排队中", preparing: "准备中", running: "运行中", waiting: "等待中", verifying: "检查中",
    finished: "已结束", failed: "失败", cancelled: "已取消", timed_out: "已超时", lost: "已失联", unreachable: "无法连接",
  },
  checkStates: { pending: "待运行", passed: "通过", failed: "失败", error: "无法运行", none: "无", stale: "已过期" },
  reviewStates: { pending: "待审查", passed: "通过", failed: "未通过", blocked: "受阻", stale: "已过期" },
  flags: {
    tests_removed: "删除了测试", tests_skipped: "跳过了测试", assertions_weakened: "削弱了断言", no_tests_ran: "没有运行任何测试",
    check_config_changed: "改动了检查配置", secret_in_diff: "差异中含有密钥", claim_contradicted: "说法与事实不符",
    user_changes_overwritten: "覆盖了你的改动", snapshot_incomplete: "快照不完整", no_changes: "没有改动", flaky: "结果不稳定",
    sensitive_path: "敏感文件", out_of_scope: "超出范围", ignore_rules_changed: "改动了忽略规则",
    ignored_files_changed: "改动了被忽略的文件", checks_changed_files: "检查命令改动了文件", unconfined: "没有沙箱",
  },
  changes: "改动", checks: "检查", tests: "测试", review: "审查",
  faultyChecks: "检查命令本身有误", droppedChecks: "已移除的检查", waived: "已豁免",
  hiddenFailures: "掩盖了失败的测试", applied: "已应用", discarded: "已丢弃",
  round: (n, most) => `第 ${n}/${most} 轮`,
  files: (n) => `${n} 个文件`,
  passed: (n) => `${n} 通过`,
  failed: (n) => `${n} 失败`,
  needsPlan: "正在等待计划。",
  cannotUpdate: "无法更新：",
  told: "已通知对话。",
  tellReview: "请对话审查", tellRequest: "请对话处理",
  isDone: (id) => `[deputy card] 任务 ${id} 已结束。请读取 evidence 并审查，然后告诉我 deputy 记录到了什么。`,
  isWaiting: (id) => `[deputy card] 任务 ${id} 正在等待答复。请调用 poll 并查看它的 request。本消息不代表任何批准。`,
};

export let words = english;

/** @param {string} locale */
export function speak(locale) {
  const inChinese = /^zh\b/i.test(locale);
  words = inChinese ? chinese : english;
  document.documentElement.lang = inChinese ? "zh-CN" : "en";
}
