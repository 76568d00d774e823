package deps

import (
	"cmp"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

var markerToken = regexp.MustCompile(`'[^']*'|"[^"]*"|[()]|[<>=!~]+|[\w.]+`)

// markerHolds evaluates an environment marker, such as "sys_platform == 'linux' and extra == 'socks'".
// What it cannot tell is false, so that no package is missed that should not be there.
func markerHolds(marker, pythonVersion, extra string) bool {
	if marker == "" {
		return true
	}
	// Each open parenthesis has its own alternatives.
	type level struct{ earlier, current bool }
	levels := []level{{current: true}}
	tokens := markerToken.FindAllString(marker, -1)
	for i := 0; i < len(tokens); i++ {
		top := &levels[len(levels)-1]
		switch token := tokens[i]; {
		case token == "and":
		case token == "or":
			*top = level{earlier: top.earlier || top.current, current: true}
		case token == "(":
			levels = append(levels, level{current: true})
		case token == ")" && len(levels) > 1:
			holds := top.earlier || top.current
			levels = levels[:len(levels)-1]
			outer := &levels[len(levels)-1]
			outer.current = outer.current && holds
		case i+2 < len(tokens) && tokens[i+1] != "not":
			value := strings.Trim(tokens[i+2], `'"`)
			top.current = top.current && comparisonHolds(token, tokens[i+1], value, pythonVersion, extra)
			i += 2
		default:
			return false
		}
	}
	return len(levels) == 1 && (levels[0].earlier || levels[0].current)
}

func comparisonHolds(variable, operator, value, pythonVersion, extra string) bool {
	var actual string
	switch variable {
	case "python_version", "python_full_version":
		return versionHolds(pythonVersion, operator, value)
	case "extra":
		return operator == "==" && normalName(value) == extra
	case "sys_platform", "platform_system":
		actual = runtime.GOOS
	case "os_name":
		actual = "posix"
	case "implementation_name", "platform_python_implementation":
		actual = "cpython" // the only kind whose environments are read
	default:
		return false
	}
	if strings.EqualFold(actual, value) {
		return operator == "=="
	}
	return operator == "!="
}

// versionHolds compares a version such as "3.12", of which the patch level is unknown.
func versionHolds(actual, operator, value string) bool {
	have := strings.Split(actual+".", ".")
	want := strings.Split(value+".0.0", ".")
	order := cmp.Or(number(have[0])-number(want[0]), number(have[1])-number(want[1]))
	if order == 0 && want[2] != "0" && want[2] != "*" {
		return false
	}
	switch operator {
	case "==":
		return order == 0
	case "!=":
		return order != 0
	case "<":
		return order < 0
	case "<=":
		return order <= 0
	case ">":
		return order > 0
	case ">=":
		return order >= 0
	}
	return false
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
