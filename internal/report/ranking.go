package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/markdown"
)

// Ranking renders rivals that are in order already.
func Ranking(standings []api.Standing) string {
	rows := [][]string{{"Rank", "Run", "Agent", "State", "Checks", "Regressed", "Flags", "Size", "Time", "Cost"}}
	note := "Ranked by checks, regressions, flags, size, time and cost. A run that changed nothing comes last."
	for i, s := range standings {
		regressed, size, cost := "-", "-", "-"
		if s.Tests != nil && s.Tests.Compared {
			regressed = strconv.Itoa(s.Tests.RegressedCount)
		}
		if s.Changes != nil {
			size = fmt.Sprintf("+%d -%d", s.Changes.Insertions, s.Changes.Deletions)
		}
		if tokens := s.Usage.InputTokens + s.Usage.OutputTokens; s.Usage.CostUSD > 0 {
			cost = fmt.Sprintf("$%.4f", s.Usage.CostUSD)
		} else if tokens > 0 {
			cost = fmt.Sprintf("%d tokens", tokens)
		}
		if !s.State.Done() {
			note = "Not all of them are done, so this order may change."
		}
		rows = append(rows, []string{
			strconv.Itoa(i + 1), s.RunID[:8], markdown.Words(s.Agent), string(s.State), facts.CheckWords(s.CheckStatus, s.FaultyChecks), regressed,
			cmp.Or(strings.Join(s.FlagCodes, ", "), "-"), size, duration(s.AgentMS), cost,
		})
	}
	var out markdown.Doc
	out.Table(rows)
	out.Text("%s", note)
	return out.String()
}

func duration(ms int64) string {
	if d := time.Duration(ms) * time.Millisecond; d < 10*time.Second {
		return d.Round(10 * time.Millisecond).String()
	}
	return (time.Duration(ms/1000) * time.Second).String()
}
