package doctor

import (
	"fmt"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/config"
	"github.com/deputy/deputy/internal/text"
)

// checkPublicURL goes by the settings and the grants alone: it sends nothing to that address.
func checkPublicURL(c *config.Config, daemonRuns bool, tokens []api.Token) (report []api.Diagnosis) {
	const subject = "public_url"
	endpoint := c.PublicURL.Endpoint()
	switch {
	case c.PublicURL == "":
		report = append(report, healthy(subject, "not set, so there is no OAuth; ChatGPT needs it, or OpenAI's tunnel"))
	case strings.HasSuffix(c.Listen, ":0"):
		report = append(report, warning(subject, "the port changes with each start, so a proxy cannot find it", "set listen to a fixed address"))
	case !daemonRuns:
		report = append(report, warning(subject, "nothing answers at "+endpoint+" while the daemon is stopped", "have it start with the machine: see `deputy service`"))
	case config.IsLoopback(c.PublicURL.Hostname()):
		report = append(report, healthy(subject, "OAuth at "+endpoint+", which only this machine reaches; ChatGPT cannot"))
	default:
		report = append(report, healthy(subject, fmt.Sprintf("OAuth at %s; to test your proxy, open %s/healthz", endpoint, c.PublicURL)))
	}
	for _, t := range tokens {
		if t.Resource != "" && t.Resource != endpoint {
			report = append(report, warning(subject, fmt.Sprintf("%s signed in at %s, and is refused now", text.Quote(t.Name), t.Resource),
				"set public_url back, or end it with `deputy token revoke` and connect it again"))
		}
	}
	return report
}
