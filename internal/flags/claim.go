package flags

import (
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/lazy"
	"github.com/deputy/deputy/internal/text"
)

const quoteLimit = 160

var (
	codeBlock   = lazy.Regexp("(?s)```.*?```")
	sentenceEnd = lazy.Regexp(`[.!;](\s+|$)|[\n。！；]`)
	clauseEnd   = lazy.Regexp(`，|,? (?:and|but|so) |, |—`)

	testsPass = lazy.Regexp(`(?i)\b(tests?|specs|suite|pytest|jest|vitest)\b(\s+\./\S*)?[\s:]+((\d+|all|are|is|now|still|have|has|were|continue to|\(\d+\S*\))\s+)*(pass(es|ed|ing)?|green|succeed(s|ed)?)\b([^-]|$)` +
		`|\bpass(es|ed|ing)? (all|every|the) (\w+ ){0,2}(tests?|suite)\b|(测试|用例|单测).{0,10}(通过|跑通|全绿|全过|都过了)|通过了?(所有|全部).{0,8}(测试|用例)` +
		`|\b(no|0|zero) (tests? (fail(s|ed|ures)?|(are|is) failing)|failing tests?)\b|(测试|用例|单测).{0,6}(无|没有|零|\b0 ?[个项]?)(任何)?失败|(无|没有)(任何)?(测试|用例)失败`)
	checksPass = lazy.Regexp(`(?i)\b(checks|ci|everything|all)\s+((\d+|all|are|is|now|still|have)\s+)*(pass(es|ed|ing)?|green)\b|(检查|校验).{0,6}通过|(全部|均已?|都已?)通过`)
	// otherSense is "pass" as in handing over, and 通过 as in "by means of".
	otherSense = lazy.Regexp(`(?i)\bpass(es|ed|ing)? (an?|its?|their|the (?:wrong|right|same))\b|通过 ?([a-z]|调用|模拟|使用)`)

	// A condition or an exception qualifies its whole sentence.
	condition = lazy.Regexp(`(?i)\b(if|once|until|unless|whether|except|apart|assum\w+|before)\b|[?？]|如果|是否|除了|除.*外|之前`)
	// A hedge, a denial or a claim about some tests only qualifies its clause.
	hedge = lazy.Regexp(`(?i)n['’]t\b|\b(not|never|cannot|unable|should|would|will|might|may|could|when|expect|hope|believe|think|likely|probably|ensure|make sure|to (make|get|verify|confirm|check)|need|must|other|remaining|rest|only|some|most|no tests?|none)\b` +
		`|\b(new|added|related|relevant|affected|targeted|these|those|this|that) (\w+ )?tests?\b|未|没|不通过|不能|无法|应该|应当|应可|预计|可能|确保|请|需要|其余|其他|其它|部分|新增的|相关`)
	someOf = lazy.Regexp(`(\d+) ?(?:/|of|out of) ?(\d+)`)

	noFailures = lazy.Regexp(`(?i)\b(0|no|zero|without|none)( \w+)?( are| is)? (fail\w*|errors?)|\b(fix\w*|previously|formerly|was|were)( \S+){0,4} fail\w*|\bfail\w*:? 0\b|(\b0|零|无|没有) ?[个项]?(任何)?(测试|用例)?失败|失败[:：]? ?0|(修复|之前|原先|原来)[^，,]{0,20}失败`)
	failures   = lazy.Regexp(`(?i)\bfail(s|ed|ing|ures?)?\b|(n['’]t|not) pass|失败|[未不没]有?能?通过`)
	// aboutChecks tells a failing test from a program that is meant to fail.
	aboutChecks = lazy.Regexp(`(?i)test|spec|check|lint|suite|build|still|remain|existing|\b(\d+|one|two|three) (\w+ )?fail|测试|用例|检查|仍|[个项]失败`)

	editClaim = lazy.Regexp(`(?i)^(i('ve| have)? (also |now |successfully )?|successfully )?(fixed|changed|updated|modified|added|implemented|created|refactored|removed|renamed|edited|rewrote|patched)\b` +
		`|\b(has|have) been (fixed|changed|updated|modified|added|implemented|created|refactored)\b|已经?(成功)?(修复|修改|更新|添加|新增|实现|创建|重构|删除)|^我?(修复|修改|更新|添加|新增|实现|创建|重构|删除)了`)
	noEdits = lazy.Regexp(`(?i)\balready\b|\bno (\w+ )?(changes?|files?|edits?)\b|\bnothing\b|\b(files|changes): (none|0)|\breverted\b|n['’]t (change|modify|edit)|not (change|modify|edit)|无需|不需要|[未没]有?(做|作)?(任何)?(修改|改动)|撤销|还原`)

	testCommand = lazy.Regexp(`test|spec|mocha|\btox\b|\bnox\b`)
)

// claimFlags quotes the first sentence of each kind that the facts contradict.
func (c *change) claimFlags() (found []facts.Flag) {
	claim := strings.NewReplacer("`", "", "**", "", "./...", "./…").Replace(codeBlock().ReplaceAllString(c.Claim, ""))
	quotes := sentenceEnd().Split(claim, -1)
	sentences := make([]string, len(quotes))
	for i, quote := range quotes {
		quotes[i] = strings.TrimLeft(strings.TrimSpace(quote), "-*#>•✅✓ ")
		sentences[i] = simplifier.Replace(quotes[i])
	}
	contradict := func(says func(string) bool, fact string) bool {
		i := slices.IndexFunc(sentences, func(s string) bool { return asserts(s, says) })
		if i >= 0 {
			found = append(found, place{}.flag(facts.ClaimContradicted, "the agent said “%s”, but %s", text.Abridge(strings.ReplaceAll(quotes[i], "./…", "./..."), quoteLimit), fact))
		}
		return i >= 0
	}
	if !slices.ContainsFunc(sentences, admitsFailure) {
		for _, check := range c.Checks {
			fact, ofTests := check.failure()
			if fact != "" && contradict(func(s string) bool {
				if s = otherSense().ReplaceAllString(s, ""); testsPass().MatchString(s) {
					return ofTests || strings.Contains(s, "checks") || strings.Contains(s, "检查")
				}
				return checksPass().MatchString(s)
			}, fact) {
				break
			}
		}
	}
	if len(c.Files) == 0 && !noEdits().MatchString(simplifier.Replace(claim)) {
		contradict(editClaim().MatchString, "no file changed")
	}
	return found
}

// simplifier holds the traditional forms of the characters in the patterns.
var simplifier = strings.NewReplacer(
	"測", "测", "試", "试", "單", "单", "過", "过", "綠", "绿", "檢", "检", "驗", "验", "調", "调", "擬", "拟", "沒", "没", "無", "无",
	"應", "应", "該", "该", "當", "当", "預", "预", "計", "计", "確", "确", "請", "请", "餘", "余", "關", "关", "個", "个", "項", "项",
	"敗", "败", "復", "复", "複", "复", "來", "来", "經", "经", "實", "实", "現", "现", "創", "创", "構", "构", "刪", "删", "動", "动",
	"銷", "销", "還", "还", "份", "分")

func admitsFailure(sentence string) bool {
	return aboutChecks().MatchString(sentence) && failures().MatchString(noFailures().ReplaceAllString(sentence, ""))
}

// asserts reports whether a clause of a sentence says something without reserve.
func asserts(sentence string, says func(string) bool) bool {
	return !condition().MatchString(sentence) && slices.ContainsFunc(clauseEnd().Split(sentence, -1), func(clause string) bool {
		part := someOf().FindStringSubmatch(clause)
		return says(clause) && !hedge().MatchString(noFailures().ReplaceAllString(clause, "")) && (part == nil || part[1] == part[2])
	})
}

// failure says how a check failed, if it did, and whether its tests were the cause.
func (check Check) failure() (fact string, ofTests bool) {
	command, report := text.Line(check.Command, 60), check.Result
	switch {
	case report != nil && report.Failed > 0:
		return text.Count(report.Failed, "test") + " failed in " + command, true
	case check.Status != facts.CheckFailed:
		return "", false
	case report != nil && (len(report.Broken) > 0 || report.Passed > 0):
		return command + " failed", len(report.Broken) > 0
	case report != nil && len(report.Runners) == 0 && len(report.Problems) > 0:
		return command + " failed", false
	}
	return command + " failed", testCommand().MatchString(check.Command)
}
