package mcp

import (
	"encoding/json"
	"io/fs"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/report"
	tk "github.com/deputy/deputy/internal/testkit"
	"github.com/deputy/deputy/skill"
)

// vocabulary is what a text for a model may name.
type vocabulary struct {
	tools map[string]map[string]property
	words map[string]bool // tools, inputs, their values, and the fields of replies
	texts []string        // the descriptions
}

func newVocabulary(t *testing.T) vocabulary {
	var tools []struct {
		Name, Description string
		InputSchema       objectSchema
	}
	tk.Check(t, json.Unmarshal(toolList(t), &tools))
	v := vocabulary{tools: map[string]map[string]property{}, words: map[string]bool{}}
	v.add(facts.StateNames()...)
	for _, tool := range tools {
		v.tools[tool.Name], v.texts = tool.InputSchema.Properties, append(v.texts, tool.Description)
		for name, input := range tool.InputSchema.Properties {
			v.add(append(input.Enum, tool.Name, name)...)
			v.texts = append(v.texts, input.Description)
		}
	}
	for method := range reflect.TypeFor[api.Service]().Methods() {
		v.addFields(method.Type.Out(0))
	}
	return v
}

func (v vocabulary) add(words ...string) {
	for _, word := range words {
		v.words[word] = true
	}
}

func (v vocabulary) addFields(t reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		v.addFields(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" || field.Anonymous {
				v.add(name)
				v.addFields(field.Type)
			}
		}
	default:
	}
}

// unknownIn returns what a text names that does not exist: in code spans, in calls, as a part, or in snake_case.
func (v vocabulary) unknownIn(text string) (unknown []string) {
	each := func(pattern string, known func(match []string) bool) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			if !known(match) {
				unknown = append(unknown, match[0])
			}
		}
	}
	each("`([^`(]+)(?:\\(([^`]*)\\))?`", func(match []string) bool {
		if match[2] == "" {
			return v.words[match[1]]
		}
		return !slices.ContainsFunc(strings.Split(match[2], ", "), func(input string) bool { return v.tools[match[1]][input].Type == "" })
	})
	each(`\b[a-z]+(?:_[a-z]+)+\b`, func(match []string) bool { return v.words[match[0]] })
	each(`(?:part "|part\)\x60 with ")(\w+)`, func(match []string) bool { return slices.Contains(api.Parts, match[1]) })
	return unknown
}

func TestAllThatAModelIsToldToCallExists(t *testing.T) {
	v := newVocabulary(t)
	tk.Equal(t, "the mistakes in a wrong text", v.unknownIn("`poll(run_id, goal)`, `merge`, wait_for, part \"log\", `poll(run_id)`"),
		[]string{"`poll(run_id, goal)`", "`merge`", "wait_for", `part "log`})
	plan, review := api.Run{Request: &facts.Request{}}, api.Run{}
	review.Changes = &facts.Changes{}
	for _, text := range append(v.texts, instructions, report.Handoff(plan, ""), report.Handoff(review, "")) {
		tk.Equal(t, text, v.unknownIn(text), nil)
	}
	var whole []byte
	for _, name := range []string{"SKILL.md", "references/bootstrap.md", "references/delegation.md", "references/verification.md", "references/collaboration.md"} {
		file := path.Join(skill.Name, name)
		content, err := fs.ReadFile(skill.Files(), file)
		tk.Check(t, err)
		whole = append(whole, content...)
		tk.Equal(t, "unknown names in "+name, v.unknownIn(string(content)), nil)
		for _, link := range regexp.MustCompile(`\]\(([^)]+)\)`).FindAllStringSubmatch(string(content), -1) {
			_, err := fs.Stat(skill.Files(), path.Join(path.Dir(file), link[1]))
			tk.Check(t, err)
		}
	}
	for tool := range v.tools {
		tk.Contains(t, string(whole), "`"+tool)
	}
}

func TestTheSkillAndTheInstructionsFitWhatChatGPTTakes(t *testing.T) {
	content, err := fs.ReadFile(skill.Files(), skill.Name+"/SKILL.md")
	tk.Check(t, err)
	var front struct{ Name, Description string }
	tk.Check(t, yaml.Unmarshal([]byte(strings.Split(string(content), "---\n")[1]), &front))
	tk.Equal(t, "name", front.Name, skill.Name)
	tk.Equal(t, "the description has 1 to 1,024 characters", front.Description != "" && len([]rune(front.Description)) <= 1024, true)
	opening, _, _ := strings.Cut(instructions, "\n")
	tk.Equal(t, "the first paragraph of the instructions has at most 512 characters", len(opening) <= 512, true)
}
