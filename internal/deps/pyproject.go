package deps

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/BurntSushi/toml"
)

// pyproject is what a pyproject.toml says about dependencies.
type pyproject struct {
	Project struct {
		Name           string `json:"-"`
		RequiresPython string `toml:"requires-python"`
		Dependencies   []string
		Extras         map[string][]string `toml:"optional-dependencies"`
	}
	Groups map[string][]any `toml:"dependency-groups"` // requirements, and tables that include other groups
	Tool   struct {
		Uv struct {
			Workspace       struct{ Members, Exclude []string }
			Sources         any
			Index           any
			DevDependencies []string `toml:"dev-dependencies"`
			Overrides       any      `toml:"override-dependencies"`
			Constraints     any      `toml:"constraint-dependencies"`
		}
		Poetry struct {
			Name            string `json:"-"`
			Packages        any    `json:"-"`
			Dependencies    map[string]poetryNeed
			DevDependencies map[string]poetryNeed `toml:"dev-dependencies"`
			Group           map[string]struct{ Dependencies map[string]poetryNeed }
			Extras          map[string][]string
			Source          any
		}
	}

	broken bool
}

func parsePyproject(content string) pyproject {
	var manifest pyproject
	_, err := toml.Decode(content, &manifest)
	manifest.broken = err != nil
	return manifest
}

// pyprojectEssence leaves out what has no bearing on an install, such as the settings of linters.
func pyprojectEssence(content string) string {
	manifest := parsePyproject(content)
	essence, err := json.Marshal(manifest)
	if err != nil || manifest.broken {
		return content
	}
	return string(essence)
}

// group returns the requirements that a dependency group lists itself.
func (m pyproject) group(name string) []string {
	var requirements []string
	for _, item := range m.Groups[name] {
		if requirement, isText := item.(string); isText {
			requirements = append(requirements, requirement)
		}
	}
	return requirements
}

// members returns a test for the folders of the uv workspace at dir.
func (m pyproject) members(dir string) func(string) bool {
	patterns := m.Tool.Uv.Workspace.Members
	for _, excluded := range m.Tool.Uv.Workspace.Exclude {
		patterns = append(patterns, "!"+excluded)
	}
	return workspace(dir, patterns)
}

// editedPyproject returns a pyproject.toml, in a folder that covers accepts, whose dependencies the agent changed.
func (t *Tree) editedPyproject(covers func(dir string) bool) string {
	for _, file := range t.Changed {
		dir, name := path.Split(file)
		if name == "pyproject.toml" && covers(dir) && t.edited(file, pyprojectEssence) {
			return file
		}
	}
	return ""
}

// need is a dependency on a package.
type need struct {
	Name   string
	Extra  []string
	Marker string
}

var requirementStart = regexp.MustCompile(`^\s*(\w[\w.-]*)\s*(?:\[([^\]]*)\])?\s*(?:$|[<>=!~(;@#\\])`)

// parseRequirements reads lines such as "requests[socks]>=2; os_name == 'posix'", and passes over options and addresses.
func parseRequirements(lines []string) []need {
	var needs []need
	for _, line := range lines {
		match := requirementStart.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		_, marker, _ := strings.Cut(line, ";")
		extras := strings.Fields(strings.ReplaceAll(match[2], ",", " "))
		needs = append(needs, need{Name: normalName(match[1]), Extra: extras, Marker: marker})
	}
	return needs
}

var nameSeparators = strings.NewReplacer("_", "-", ".", "-")

// normalName spells the name of a package, extra or group as lock files do.
func normalName(name string) string { return nameSeparators.Replace(strings.ToLower(name)) }
