package doctor

import (
	"fmt"
	"testing"

	"github.com/deputy/deputy/internal/config"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestWhatIsSaidOfThePublicURL(t *testing.T) {
	say := func(public config.PublicURL, daemonRuns bool) string {
		return fmt.Sprint(checkPublicURL(&config.Config{PublicURL: public, Listen: "127.0.0.1:7433"}, daemonRuns, nil))
	}
	tk.Contains(t, say("https://deputy.example", true), " ok ", "https://deputy.example/healthz")
	tk.Contains(t, say("https://deputy.example", false), " warning ", "deputy service")
	tk.Contains(t, say("http://localhost:7433", true), "ChatGPT cannot")
}
