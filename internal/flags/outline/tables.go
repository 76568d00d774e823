package outline

import "slices"

// attachTables gives the rows of each list that is looped over to the test
// around the loop, or else to the next one. uses holds the index of
// each such list or of its name.
func (c *code) attachTables(tests []*Func, uses []int) {
	lists := map[string]int{} // the latest assignment of a list to each name
	attached := map[int]bool{}
	at, next := 0, 0
	slices.Sort(uses)
	for _, use := range uses {
		for ; at < use; at++ {
			if c.at(at).kind == name && c.is(at+1, "=", "[") {
				lists[c.text(at)] = at + 2
			}
		}
		for next < len(tests) && tests[next].to <= use {
			next++
		}
		list, named := lists[c.text(use)]
		if !named {
			list = use
		}
		if next == len(tests) || c.at(list).closer == 0 || attached[list] {
			continue
		}
		attached[list] = true
		for _, row := range c.args(list) {
			tests[next].addRow(c, row)
			if skip := c.find(span{row.from + 4, row.to}, "marks"); skip < row.to && c.is(row.from, "pytest") {
				skips := c.pythonSkips(span{skip, row.to})
				tests[next].Skips = append(tests[next].Skips, skips...)
				tests[next].CaseSkips += len(skips)
			}
		}
	}
}

// labelFields name a row of a table, and change nothing that it tests.
const labelFields = "name desc description title id"

func (f *Func) addRow(c *code, row span) {
	for i := row.from; i < row.to; i++ {
		if t := c.at(i); t.kind == quoted && among(c.text(i-1), ": =") && among(c.at(i-2).text, labelFields) {
			c.ignore(span{i, i + 1})
		} else if t.kind != punct && !c.ignored[i] {
			f.Words = append(f.Words, Word{t.text, t.kind != name})
		}
	}
	f.Rows = append(f.Rows, c.piece(row))
}
