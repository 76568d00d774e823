package api

// BootstrapRequest asks for what a model needs before it touches a project.
type BootstrapRequest struct {
	Project string `json:"project"`
	Task    string `json:"task,omitempty"`
	Path    string `json:"path,omitempty"`
	Cursor  string `json:"cursor,omitempty"`
}

// Bootstrap is a page of a project's instructions and skills. The first also has the Overview.
type Bootstrap struct {
	Project string `json:"project"`
	Root    string `json:"root"`
	*Overview
	Instructions []Instruction `json:"instructions"`
	SkillCount   int           `json:"skill_count"`
	Skills       []Skill       `json:"skills"` // best first
	// OtherSkills names those that later pages describe. What the first page has no room for starts the second.
	OtherSkills []SkillGroup `json:"other_skills,omitempty"`
	Paging
	Next string `json:"next"`
}

// Overview is the short facts of a project. A list with a count may be cut.
type Overview struct {
	Branch          string           `json:"branch"`
	Dirty           []string         `json:"dirty"`
	DirtyCount      int              `json:"dirty_count"`
	Direct          bool             `json:"direct"`
	Stack           []string         `json:"stack"`
	SuggestedChecks []SuggestedCheck `json:"suggested_checks"`
	MCPServers      []MCPServer      `json:"mcp_servers"`
	OpenRuns        []ListedRun      `json:"open_runs"`
	OpenRunCount    int              `json:"open_run_count"`
	Notes           []string         `json:"notes,omitempty"`
}

// Instruction is an instruction file, or the part of it that fits a page.
type Instruction struct {
	Path      string `json:"path"`
	Text      string `json:"text"`
	Continues bool   `json:"continues,omitempty"` // on the next page
}

// Skill is the front matter of a SKILL.md. The path of a global one is absolute.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Path        string `json:"path"`
}

// SkillGroup names skills in few bytes: each name stands for the * in Path.
type SkillGroup struct {
	Path  string   `json:"path"`
	Names []string `json:"names"`
}

// SuggestedCheck is a command that tests a change.
type SuggestedCheck struct {
	Command   string `json:"command"`
	Source    string `json:"source"`
	AlwaysRun bool   `json:"always_run,omitempty"`
}

// MCPServer is a server that the project gives to agents. Its other settings can hold secrets.
type MCPServer struct {
	Name      string `json:"name"`
	Transport string `json:"transport"`
}
