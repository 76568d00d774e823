package flags

import (
	"path"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/flags/outline"
	"github.com/deputy/deputy/internal/lazy"
)

// harmlessSettings change how a tool reports or finds its imports, not what it runs.
const harmlessSettings = "markers minversion pythonpath log_cli log_cli_level log_level console_output_style junit_family cache_dir asyncio_mode deps description " +
	"verbose displayName collectCoverage coverageDirectory coverageReporters testTimeout moduleNameMapper alias paths baseUrl lib target types outDir $schema"

// wideningLists make a tool examine more when they grow.
const wideningLists = "testpaths python_files select extend-select envlist env_list files"

// settingChange returns the first change of a tool's settings that may matter, or "".
func (c *change) settingChange(file string, config toolConfig) (line int, what string) {
	before, after := c.before.text(file), c.after.text(file)
	if among(path.Ext(file), ".json .jsonc "+javaScriptExt) {
		if outline.Settings(before, config.sections, harmlessSettings) == outline.Settings(after, config.sections, harmlessSettings) {
			return 0, ""
		}
		if added := without(lineSteps(after), lineSteps(before), step.String); len(added) > 0 && config.sections == "" {
			line = added[0].line
		}
		return line, "the configuration of " + config.tool + " changed"
	}
	old, now := settings(file, before, config.sections), settings(file, after, config.sections)
	key := func(s setting) string { return s.key + "=" + c.moved.follow(path.Dir(file), s.value) }
	had := map[string]bool{}
	for _, s := range old {
		had[s.key] = true
	}
	added := slices.DeleteFunc(without(now, old, key), func(s setting) bool {
		return had[s.key] && among(s.key[strings.LastIndex(s.key, ".")+1:], wideningLists)
	})
	if len(added) > 0 {
		return added[0].line, "the configuration of " + config.tool + " now has `" + added[0].text + "`"
	}
	if lost := without(old, now, key); len(lost) > 0 {
		return 0, "the configuration of " + config.tool + " no longer has `" + lost[0].text + "`"
	}
	return 0, ""
}

// setting is one line of a value in an INI, TOML or YAML file.
type setting struct {
	key, value, text string
	line             int
}

var (
	sectionHeader = lazy.Regexp(`^\[+([^\[\]=,]+)\]+\s*(#.*)?$`)
	settingStart  = lazy.Regexp(`^([\w."'-]+)\s*=(.*)`)
	indentedKey   = lazy.Regexp(`^\s+[A-Za-z_][\w.-]*\s*=`)
	yamlKey       = lazy.Regexp(`^[ -]*([\w-]+:)(\s|$)`)
	settingLayout = strings.NewReplacer(" ", "", "\t", "", `"`, "", "'", "", "[", "", "]", "")
)

// settings returns what a file sets in some sections, or in all if none are given.
func settings(file, source, sections string) (all []setting) {
	var section, name string
	isYAML, isTOML := among(path.Ext(file), ".yaml .yml"), path.Ext(file) == ".toml"
	for i, line := range strings.Split(source, "\n") {
		if isTOML && indentedKey().MatchString(line) { // in an INI file, it would go on with the value before it
			line = strings.TrimSpace(line)
		}
		value, _, _ := strings.Cut(" "+line, " #")
		if match := sectionHeader().FindStringSubmatch(line); match != nil {
			section, name = settingLayout.Replace(match[1])+".", ""
			continue
		}
		if match := settingStart().FindStringSubmatch(value[min(1, len(value)):]); match != nil {
			name, value = settingLayout.Replace(match[1]), match[2]
		} else if match := yamlKey().FindStringSubmatch(value); isYAML && match != nil {
			name = match[1] // with its colon, so that no name that is harmless elsewhere matches
		}
		key := section + name
		matters := sections == "" || slices.ContainsFunc(strings.Fields(sections), func(s string) bool {
			return strings.HasPrefix(key+".", s+".") || strings.HasPrefix(key, s+"-")
		})
		if !matters || among(name, harmlessSettings) || strings.HasPrefix(line, ";") {
			continue
		}
		for _, item := range withoutHarmlessOptions(strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(", \t\"'[]", r) })) {
			all = append(all, setting{key, item, strings.TrimSpace(line), i + 1})
		}
	}
	return all
}
