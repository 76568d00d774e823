// Drops a faulty check and waives two others, one by one, in English and in Chinese.
import assert from "node:assert/strict";
import { button, deputy, fact, go, phone, withBrowser } from "./web.mjs";

const withMarkup = `echo "<b>a,b</b>"\nfalse`;
const languages = [
  { options: { locale: "en-US" }, drop: "Drop check", confirm: "Drop and run checks", faulty: "Faulty check", dropped: "1 dropped", before: "before: failed", passed: "Passed" },
  { options: { locale: "zh-CN", ...phone }, drop: "移除检查", confirm: "移除并运行检查", faulty: "检查命令有误", dropped: "已移除 1 项", before: "改动前：", passed: "通过" },
];

await withBrowser(async (newPage) => {
  for (const words of languages) {
    const id = deputy("run", "--detach", "echo b >a.txt", "--check", "cd nowhere", "--check", withMarkup, "--check", "exit 3");
    const page = await newPage(words.options);
    const dialog = page.getByRole("dialog");
    deputy("ui");
    await page.goto(`file://${process.env.DEPUTY_HOME}/sign-in.html`);
    await page.getByText("echo b >a.txt").first().waitFor();
    await go(page, `#/runs/${id}`);

    await button(page.locator(".item", { hasText: words.faulty }), words.drop).click();
    await dialog.getByRole("textbox").fill("cd .");
    await button(page, words.confirm).click();
    await page.locator(".fact-checks", { hasText: words.dropped }).waitFor();
    await page.locator("#do-review").click();

    await dialog.locator("[value=pass]").check();
    await dialog.getByRole("textbox").fill("known");
    const waivers = dialog.getByRole("checkbox");
    assert.equal(await waivers.count(), 2);
    await dialog.getByText(words.before).first().waitFor();
    await waivers.first().check();
    await dialog.locator("footer button").click();
    await dialog.getByRole("alert").waitFor();
    await waivers.last().check();
    await dialog.locator("footer button").click();
    await fact(page, "review", words.passed);

    await page.locator(".footnote", { hasText: "exit 3" }).waitFor();
    assert.equal(await page.locator("main b").count(), 0);
    const found = JSON.parse(deputy("evidence", id, "--json"));
    assert.deepEqual(found.verdict.waived, [withMarkup, "exit 3"]);
    assert.equal(found.dropped_checks[0].command, "cd nowhere");
    assert.equal(found.checks.at(-1).command, "cd .");
  }
});
