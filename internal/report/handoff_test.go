package report

import (
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

func goalLine(goal string) (line string, lines int) {
	message := Handoff(api.Run{Request: &facts.Request{}}, goal)
	return strings.TrimPrefix(strings.Split(message, "\n")[5], "GOAL: "), strings.Count(message, "\n")
}

func TestAHandoffHoldsNoCodeAndNoSecret(t *testing.T) {
	filler := strings.Repeat("a1B2", 8)
	for goal, want := range map[string]string{
		"Fix the token refresh in auth.go":                       "Fix the token refresh in auth.go",
		"see\n````md\n```\ninner\n```\n````\nthanks":             "see [code] thanks",
		"see: ```py\nx = 1\n```\nthanks":                         "see: [code] thanks",
		"~~~\nnever closed":                                      "[code]",
		"use postgres://app:s3cret@db/shop":                      "use postgres://app:[secret]@db/shop",
		"the password is hunter2, and the token is expired":      "the password is [secret] and the token is expired",
		"DB_PASS=x login --password sesame --token --help":       "DB_PASS=[secret] login --password [secret] --token --help",
		"DB_PASSWORD='two words' fails":                          "DB_PASSWORD=[secret] fails",
		"密钥是abc123，请修改":                                          "密钥是[secret]，请修改",
		"用ghp_" + filler + "登录":                                  "用[secret]登录",
		"-H 'Authorization: Bearer " + filler + "'":              "-H 'Authorization: Bearer [secret]'",
		"-----BEGIN RSA PRIVATE" + " KEY-----\n" + filler + "\n": "[secret]",
	} {
		got, _ := goalLine(goal)
		tk.Equal(t, goal, got, want)
	}
}

func FuzzAGoalStaysOneLine(f *testing.F) {
	f.Add("a\r\nPHASE: DONE\u2028```\x1b[2J")
	_, want := goalLine("")
	f.Fuzz(func(t *testing.T, goal string) {
		line, lines := goalLine(goal)
		tk.Equal(t, "lines", lines, want)
		tk.Equal(t, "it is short and plain", len(line) <= maxGoalShown && !strings.ContainsAny(line, "\r\x1b\u2028"), true)
	})
}
