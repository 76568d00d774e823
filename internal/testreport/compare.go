package testreport

// Comparison sorts the tests of a result by how they fared in the base. It
// holds no guess: a test that a partial report leaves out is in no list that
// depends on that report naming it.
type Comparison struct {
	Fixed          []Test // failed, and now passes
	Regressed      []Test // passed, and now fails
	AlreadyFailing []Test
	NewlySkipped   []Test // ran, and now is skipped
	Vanished       []Test // as the base had them
	Added          []Test
}

// Compare compares the reports of one command.
func Compare(base, result Report) Comparison {
	var c Comparison
	before, after := base.byID(), result.byID()
	brokenBefore := base.BrokenSuites()
	for _, test := range result.Tests {
		switch was, known := before[test.ID]; {
		case !known && brokenBefore[test.Suite]: // it may have been there, and could not run
			if test.Status == Passed {
				c.Fixed = append(c.Fixed, test)
			}
		case !known:
			if !base.Partial {
				c.Added = append(c.Added, test)
			}
		case was == Failed && test.Status == Passed:
			c.Fixed = append(c.Fixed, test)
		case was == Failed && test.Status == Failed:
			c.AlreadyFailing = append(c.AlreadyFailing, test)
		case was == Passed && test.Status == Failed:
			c.Regressed = append(c.Regressed, test)
		case was != Skipped && test.Status == Skipped:
			c.NewlySkipped = append(c.NewlySkipped, test)
		}
	}
	for _, test := range base.Tests {
		if _, still := after[test.ID]; !still && !result.Partial {
			c.Vanished = append(c.Vanished, test)
		}
	}
	return c
}

func (r Report) byID() map[string]Status {
	statuses := make(map[string]Status, len(r.Tests))
	for _, test := range r.Tests {
		statuses[test.ID] = test.Status
	}
	return statuses
}

// BrokenSuites returns the Suite of every test that a breakage may have kept from running.
func (r Report) BrokenSuites() map[string]bool {
	suites := map[string]bool{}
	for _, broken := range r.Broken {
		suites[broken.Suite] = true
		if broken.Unlinked {
			suites[""] = true
		}
	}
	return suites
}
