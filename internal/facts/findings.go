package facts

// Lists is the part of the evidence that can be of any length. It comes in pages.
type Lists struct {
	Flags    []Flag     `json:"flags"`
	Failures []Failure  `json:"failures,omitempty"`
	Problems []Problem  `json:"problems,omitempty"`
	Tests    Tests      `json:"tests"`
	Files    []File     `json:"files"`
	Omitted  []Omission `json:"omitted,omitempty"`
}

// ListCounts says how long the lists are whose length is given nowhere else.
type ListCounts struct {
	FlagCount    int `json:"flag_count,omitempty"`
	FailureCount int `json:"failure_count,omitempty"`
	ProblemCount int `json:"problem_count,omitempty"`
	OmittedCount int `json:"omitted_count,omitempty"`
}

// Tests sorts the names of tests by how they fared before and after.
type Tests struct {
	TestTotals
	Fixed          []string `json:"fixed"`
	Regressed      []string `json:"regressed"`
	AlreadyFailing []string `json:"already_failing"`
	Vanished       []string `json:"vanished"`
	Added          []string `json:"added"`
	Flaky          []string `json:"flaky,omitempty"`
	// Of the added tests that pass, the proven ones fail on the old code, and the unproven ones do not.
	Proven   []string `json:"proven,omitempty"`
	Unproven []string `json:"unproven,omitempty"`
}

// NoLists returns lists that are empty, and not null, in JSON.
func NoLists() Lists {
	none := []string{}
	return Lists{Flags: []Flag{}, Files: []File{}, Tests: Tests{Fixed: none, Regressed: none, AlreadyFailing: none, Vanished: none, Added: none}}
}

// Append adds the items of more to each list.
func (l *Lists) Append(more Lists) {
	l.Flags, l.Failures, l.Problems = append(l.Flags, more.Flags...), append(l.Failures, more.Failures...), append(l.Problems, more.Problems...)
	l.Files, l.Omitted = append(l.Files, more.Files...), append(l.Omitted, more.Omitted...)
	theirs := more.Tests.ByKind()
	for i, list := range l.Tests.ByKind() {
		*list.Names = append(*list.Names, *theirs[i].Names...)
	}
}

// TestList is one of the lists of Tests, with the length of its whole.
type TestList struct {
	Kind  string
	Names *[]string
	Count *int
}

// ByKind returns the lists, the most important first.
func (t *Tests) ByKind() []TestList {
	return []TestList{
		{"regressed", &t.Regressed, &t.RegressedCount}, {"vanished", &t.Vanished, &t.VanishedCount}, {"flaky", &t.Flaky, &t.FlakyCount},
		{"fixed", &t.Fixed, &t.FixedCount}, {"already failing", &t.AlreadyFailing, &t.AlreadyFailingCount},
		{"added", &t.Added, &t.AddedCount}, {"unproven", &t.Unproven, &t.UnprovenCount}, {"proven", &t.Proven, &t.ProvenCount},
	}
}

// Finding is one item of Lists, as it is stored. One field is set, or Kind and Test.
type Finding struct {
	Flag     *Flag     `json:"flag,omitempty"`
	Failure  *Failure  `json:"failure,omitempty"`
	Problem  *Problem  `json:"problem,omitempty"`
	File     *File     `json:"file,omitempty"`
	Omission *Omission `json:"omission,omitempty"`
	Kind     string    `json:"kind,omitempty"`
	Test     string    `json:"test,omitempty"`
}

// Add puts a finding in its list.
func (l *Lists) Add(f Finding) {
	switch {
	case f.Flag != nil:
		l.Flags = append(l.Flags, *f.Flag)
	case f.Failure != nil:
		l.Failures = append(l.Failures, *f.Failure)
	case f.Problem != nil:
		l.Problems = append(l.Problems, *f.Problem)
	case f.File != nil:
		l.Files = append(l.Files, *f.File)
	case f.Omission != nil:
		l.Omitted = append(l.Omitted, *f.Omission)
	}
	for _, list := range l.Tests.ByKind() {
		if list.Kind == f.Kind {
			*list.Names = append(*list.Names, f.Test)
		}
	}
}
