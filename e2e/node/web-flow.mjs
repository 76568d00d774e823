// Takes runs from dispatch to apply, as a person does. The machine is that of TestARunGoesFromDispatchToApplyInChromium.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { button, deputy, fact, go, phone, region, withBrowser } from "./web.mjs";

/** @typedef {import("playwright-core").Page} Page */

const markup = `<img src=x onerror=alert(1)><b>"&amp;`;
const title = `${markup} 修复`;
const file = `${markup} 名\u202e.js`;
const runs = () => JSON.parse(deputy("ls", "--json")).runs;
/** @param {Page} page */
const runOf = (page) => /runs\/([\w-]+)/.exec(page.url())?.[1] ?? "";
/** @param {Page} page */
const dialog = (page) => page.getByRole("dialog");

/** Presses a key once the page offers it. @param {Page} page @param {string} key */
async function shortcut(page, key) {
  await page.locator(`body:not(:has(dialog)) [aria-keyshortcuts="${key}"]`).waitFor();
  await page.keyboard.press(key);
}

/** @param {Page} page @param {string[]} shown */
async function expectOnlyText(page, ...shown) {
  for (const text of shown) {
    await page.getByText(text).first().waitFor();
  }
  assert.equal(await page.locator("main img, main b, main script, dialog img").count(), 0);
  assert.doesNotMatch(await page.locator("body").textContent() ?? "", /[^\P{Cc}\t\n]|\u202e/u);
  assert.ok(await page.evaluate(`document.documentElement.scrollWidth <= ${page.viewportSize()?.width}`), "the page scrolls sideways");
}

/** @param {Page} page */
async function signIn(page) {
  const link = deputy("ui");
  await page.goto(new URL("/#/runs/1a2b3c4d", link).href);
  await page.getByText("deputy ui 1a2b3c4d").waitFor();
  await page.goto(`file://${process.env.DEPUTY_HOME}/sign-in.html`); // what the test's xdg-open was given
  await page.getByText("No runs yet").waitFor();
  assert.equal(page.url(), new URL("/#/", link).href);
  assert.deepEqual(await page.context().cookies(), []);
  return link;
}

/** @param {Page} page */
async function dispatch(page) {
  writeFileSync(`${homedir()}/name`, file);
  await shortcut(page, "n");
  await page.getByRole("textbox", { name: "Goal" }).fill(`echo '${markup}'; printf '\\033[31mred\\033]0;x\\007\\n'; until [ -e ~/gate ]; do sleep 0.05; done; echo 'the gate is open'
    until [ -e ~/second-gate ]; do sleep 0.05; done
    if [ $DEPUTY_ROUND = 1 ]; then
      printf '%s\\n\\033[2J\\342\\200\\256\\n' 'let a = 1; // ${markup}' >"$(cat ~/name)"; mv a.txt b.txt; mkdir a.txt; echo inner >a.txt/c.txt
      sed -i 's/^test("adds/test.skip("adds/; s/strictEqual(2, 2)/strictEqual(2, 3)/' sum.test.js; echo 'All tests pass.'
    else git checkout -q sum.test.js; fi`);
  await page.getByRole("textbox", { name: "Checks" }).fill("node --test sum.test.js");
  await page.getByText("More options").click();
  await page.getByRole("textbox", { name: "Title" }).fill(title);
  await page.getByLabel("Most rounds").fill("99");
  await button(page, "Dispatch").click();
  await dialog(page).getByRole("alert").getByText("max_rounds_limit").waitFor();

  await page.reload();
  await button(page, "New run").click();
  assert.equal(await page.getByRole("textbox", { name: "Title" }).inputValue(), title);
  await page.getByLabel("Most rounds").fill("1");
  await page.route("**/api/dispatch", (route) => route.fetch().then(() => route.abort()), { times: 1 }); // it arrives, and its reply is lost
  await button(page, "Dispatch").click();
  await dialog(page).getByText("deputy does not answer").waitFor();
  await button(page, "Dispatch").dblclick();
  await page.getByRole("heading", { name: title }).waitFor();
  assert.equal(runs().length, 1);
}

/** @param {Page} page */
async function watchAndRead(page) {
  await fact(page, "agent", "Running");
  await region(page, "Activity").getByText(markup).waitFor();
  writeFileSync(`${homedir()}/gate`, "");
  await region(page, "Activity").getByText("the gate is open").waitFor();
  writeFileSync(`${homedir()}/second-gate`, "");
  await fact(page, "agent", "Finished");
  await fact(page, "checks", "Failed");
  await region(page, "The agent says").getByText("Contradicted").waitFor();
  assert.match(await region(page, "Tests").getByRole("listitem").first().innerText(), /subtracts[^]*Regressed[^]*Passed[^]*Failed/);
  assert.match(await region(page, "Timeline").innerText(), /Round 1[^]*Setup[^]*Agent[^]*Checks[^]*Dispatched/);
  await expectOnlyText(page, `${markup} 名<U+202E>.js`);

  await region(page, "Flags").getByRole("link", { name: "sum.test.js:104" }).click();
  await page.locator(".line:focus[data-now='104']", { hasText: /test\.skip\("adds.*Tests skipped/ }).waitFor();
  assert.equal(await page.locator(".line:focus .changed").allTextContents().then((parts) => parts.join("")), ".skip");
  assert.equal(await page.locator(".file", { hasText: markup }).locator(".keyword").innerText(), "let");
  assert.equal(await page.locator(".line", { hasText: "inner" }).count(), 1);
  await expectOnlyText(page, `// ${markup}`, "^[[2J<U+202E>", "a.txt → b.txt");

  await shortcut(page, "3");
  await page.getByRole("link", { name: "stdout" }).click();
  await expectOnlyText(page, "red^[]0;x^G", "the gate is open");
  await shortcut(page, "4");
  await expectOnlyText(page, `echo '${markup}'`);
}

/** @param {Page} page */
async function reviewAndFollowUp(page) {
  await shortcut(page, "r");
  await page.getByRole("textbox", { name: "Notes" }).fill("不要跳过测试");
  await page.getByRole("radio", { name: "Pass" }).check();
  await button(page, "Submit review").click();
  await dialog(page).getByText("tick each item").waitFor();
  await page.getByRole("radio", { name: "Fail" }).check();
  await page.keyboard.press("Control+Enter");
  await fact(page, "review", "Failed");

  await shortcut(page, "f");
  await dialog(page).getByText("This allows one more").waitFor();
  await page.getByRole("textbox", { name: "Feedback" }).fill("Put the tests back.");
  await page.keyboard.press("Control+Enter");
  await fact(page, "checks", "Passed");
  assert.match(deputy("evidence", runOf(page), "-p", "brief"), /不要跳过测试[^]*Put the tests back|Put the tests back[^]*不要跳过测试/);

  await shortcut(page, "2");
  await page.getByRole("link", { name: "Only round 2" }).click();
  await page.locator("del", { hasText: "test.skip" }).waitFor();
  assert.deepEqual(await page.locator(".file .path").allInnerTexts(), ["sum.test.js"]);
  await page.getByRole("combobox", { name: "Round" }).selectOption("1");
  await fact(page, "checks", "Failed");
  assert.equal(await button(page, "Review").count(), 0);
  await page.getByRole("link", { name: "Go to the current round" }).click();
  await fact(page, "checks", "Passed");
}

/** A verdict is about the files that were shown. @param {Page} page */
async function reviewFilesThatChange(page) {
  await shortcut(page, "r");
  await page.getByRole("textbox", { name: "Notes" }).fill("Looks right.");
  await page.getByRole("radio", { name: "Pass" }).check();
  writeFileSync(`${JSON.parse(deputy("status", "--json", runOf(page))).workspace_path}/late.txt`, "late\n");
  await button(page, "Submit review").click();
  await dialog(page).getByText("not the run's current tree").waitFor();
  await page.keyboard.press("Escape");
  await fact(page, "checks", "Stale");
  await button(page, "Run checks").first().click();
  await dialog(page).getByRole("button", { name: "Run checks" }).click();
  await fact(page, "checks", "Passed");
  await shortcut(page, "r");
  assert.equal(await page.getByRole("textbox", { name: "Notes" }).inputValue(), "Looks right.");
  await page.getByRole("radio", { name: "Pass" }).check();
  await button(page, "Submit review").click();
  await fact(page, "review", "Passed");
}

/** @param {Page} page */
async function applyByKeyboard(page) {
  await shortcut(page, "u");
  await region(page, "Needs you").getByText("Apply").waitFor();
  await expectOnlyText(page, title);
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await button(page, "Apply").waitFor();
  assert.ok(!existsSync(file));
  await shortcut(page, "a");
  await page.keyboard.press("Enter");
  await fact(page, "delivery", "Applied");
  assert.ok(readFileSync(file, "utf8").includes(markup));
  await shortcut(page, "a");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Tab");
  await page.keyboard.type("from-the-page");
  await page.keyboard.press("Enter");
  await fact(page, "delivery", "from-the-page");
  await shortcut(page, "u");
  await region(page, "Earlier").getByText(title).waitFor();
}

/** @param {Page} page in Chinese, on a phone */
async function answerAndApprove(page) {
  await page.getByRole("heading", { name: "历史任务" }).waitFor();
  const id = deputy("run", "-d", "--agent=scribe", "--title=提问", `call deputy ask_lead '{"question":"用哪个<b>数据库</b>？"}'
    for n in 一 二 三; do call notes write_note '{"text":"'$n'"}'; done; sleep 600`);
  await region(page, "待你处理").getByText("用哪个<b>数据库</b>？").click();

  await page.getByLabel("你的回答").pressSequentially("用 ");
  const input = await page.context().newCDPSession(page);
  await input.send("Input.imeSetComposition", { text: "shujuku", selectionStart: 7, selectionEnd: 7 });
  const rivals = deputy("run", "-d", "--plan-first", "--rival=scribe", "--title=对比", "echo $DEPUTY_RUN_ID >id.txt; echo 完成");
  await page.locator(".bubble", { hasText: "3" }).waitFor();
  await input.send("Input.insertText", { text: "数据库甲" });
  assert.equal(await page.getByLabel("你的回答").inputValue(), "用 数据库甲");
  await expectOnlyText(page, "用哪个<b>数据库</b>？");
  await button(page, "提交回答").click();

  const asks = (/** @type {string} */ text) => page.locator(".request", { hasText: `"${text}"` }).waitFor();
  await asks("一");
  await button(page, "批准一次").click();
  await asks("二");
  await button(page, "批准一次").dispatchEvent("click", { detail: 2 }); // the end of a slow double click
  await page.getByLabel("给智能体的留言").fill("不行");
  await button(page, "拒绝").click();
  await asks("三");
  await button(page, "取消任务").click();
  await dialog(page).getByRole("button", { name: "取消任务" }).click();
  await fact(page, "agent", "已取消");
  assert.equal(readFileSync(`${homedir()}/calls`, "utf8"), `write_note {"text":"一"}\n`);
  assert.match(deputy("logs", id), /用 数据库甲[^]*不行/);

  await go(page, `#/runs/${rivals.slice(0, 8)}/rivals`);
  await page.getByLabel("计划", { exact: true }).fill("直接做");
  await button(page, "提交计划").click();
  await page.getByRole("cell", { name: "完成" }).nth(1).waitFor();
  await expectOnlyText(page, "scribe");
  await button(page, "丢弃").click();
  await dialog(page).getByRole("button", { name: "丢弃" }).click();
  await page.getByRole("cell", { name: "已丢弃" }).waitFor();
}

/** Headless Chromium never hides a tab, so the page is told that it is. @param {Page} page @param {boolean} hidden */
const setHidden = (page, hidden) => page.evaluate(`Object.defineProperty(document, "hidden", { value: ${hidden}, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"))`);

/** @param {Page} page @param {Page} witness shows when the page would have heard of a change */
async function restWhileHidden(page, witness) {
  await go(witness, "#/");
  await region(page, "Earlier").getByText("Discarded").waitFor(); // the last change so far
  await setHidden(page, true);
  /** @type {string[]} */
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  deputy("run", "--title=unseen", "touch x");
  await region(witness, "待你处理").getByText("unseen").waitFor();
  assert.deepEqual(requests, []);
  await setHidden(page, false);
  await region(page, "Needs you").getByText("unseen").waitFor();
}

/** Without checks, no status goes stale. @param {Page} page */
async function offerChecksAfterAnEdit(page) {
  await region(page, "Needs you").getByText("unseen").click();
  await button(page, "Review").waitFor();
  assert.equal(await button(page, "Run checks").count(), 0);
  writeFileSync(`${JSON.parse(deputy("status", "--json", runOf(page))).workspace_path}/later.txt`, "later\n");
  await page.reload();
  await button(page, "Run checks").click();
  await dialog(page).getByRole("button", { name: "Run checks" }).click();
  await page.getByText("Checked", { exact: true }).waitFor();
  await button(page, "Review").waitFor();
  assert.equal(await button(page, "Run checks").count(), 0);
}

await withBrowser(async (newPage) => {
  const page = await newPage();
  const link = await signIn(page);
  await dispatch(page);
  await watchAndRead(page);
  await reviewAndFollowUp(page);
  await reviewFilesThatChange(page);
  await applyByKeyboard(page);

  const other = await newPage({ ...phone, locale: "zh-CN", colorScheme: "dark" });
  await other.goto(link);
  await other.getByText("此链接已使用").waitFor();
  await other.goto(JSON.parse(deputy("ui", "--json")).url);
  await answerAndApprove(other);
  await restWhileHidden(page, other);
  await offerChecksAfterAnEdit(page);

  await button(page, "Sign out").click();
  await page.getByRole("heading", { name: "Sign in to deputy" }).waitFor();
  assert.equal(deputy("ui", "--sign-out"), "Signed out 1 browser.");
  await go(other, "#/?state=failed");
  await other.getByRole("heading", { name: "登录 deputy" }).waitFor();
});
