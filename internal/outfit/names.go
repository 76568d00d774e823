package outfit

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/deputy/deputy/internal/equipment"
	"github.com/deputy/deputy/internal/text"
)

// maxServerName leaves room for a tool in the 64 characters that models allow for both.
const maxServerName = 32

// reserved are the names of the subjects that belong to no MCP server.
var reserved = []string{equipment.Own, equipment.ACP, equipment.Memory}

func (k *kit) addServer(name string, server equipment.Server) {
	server.Name = k.usableName(name)
	k.taken[fold(server.Name)], k.names[name] = name, server.Name
	if server.Trust == equipment.TrustNone {
		k.names[name] = ""
	}
	k.Servers = append(k.Servers, server)
}

// usableName returns a name that all the CLIs take, and that none confuses with
// an earlier one: some read - as _, and all part a server from its tool with __.
func (k *kit) usableName(name string) string {
	isFree := func(name string) bool {
		_, taken := k.taken[fold(name)]
		return !taken && !slices.Contains(reserved, fold(name))
	}
	isPlain := func(r rune) bool { return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
	words := strings.FieldsFunc(name, func(r rune) bool { return !isPlain(r) })
	usable := strings.Join(words, "-")
	if strings.ReplaceAll(name, "_", "-") == usable {
		usable = name
	}
	lossy := strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII })
	if usable != "" && len(usable) <= maxServerName && !lossy && isFree(usable) {
		return usable
	}
	if usable = strings.TrimRight(text.Head(usable, maxServerName-7), "-_"); usable == "" {
		usable = "mcp"
	}
	for sum := sha256.Sum256([]byte(name)); ; sum = sha256.Sum256(sum[:]) {
		if marked := fmt.Sprintf("%s-%x", usable, sum[:3]); isFree(marked) {
			return marked
		}
	}
}
