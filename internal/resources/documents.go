package resources

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/width"

	"github.com/deputy/deputy/internal/lazy"
	"github.com/deputy/deputy/internal/text"
	"github.com/deputy/deputy/internal/yamldoc"
)

const (
	format     = "agent-harness"
	apiVersion = format + "/v1alpha1"

	kindAgent   = "Agent"
	kindServer  = "McpServer"
	kindServers = "McpServers"
)

// Agent is an Agent document. Its spec has the keys of an agent in the settings, which read it.
type Agent struct {
	Spec    yamldoc.Doc
	Mistake error
}

type document struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string `yaml:"kind"`
	Metadata   struct {
		Name        string `yaml:"name"`
		Description string `yaml:"description"`
	} `yaml:"metadata"`
	Spec yaml.Node `yaml:"spec"`
}

// These tell deputy's documents, and an agent's name, in text that may be too broken to parse.
var (
	ourDocument = lazy.Regexp(`(?im)apiVersion\PL{1,8}` + format + `|^kind\PL{1,8}(Agent|McpServers?)\PL*$`)
	agentName   = lazy.Regexp(`(?s)metadata.*?\bname[:：][ \t\x{a0}\x{3000}]*["']?([^"'#,}\n]+)`)
)

// read adds a file's documents. YAML that is meant for other programs is passed over.
func (c *Catalog) read(file, source string) {
	for part := range yamldoc.Split(file, source) {
		if !ourDocument().MatchString(part.Source) {
			continue
		}
		doc, err := part.Parse()
		if err == nil {
			err = c.addDocument(doc)
		}
		if err == nil {
			continue
		}
		// Whoever asks for the agent is to get this mistake, and not "no such agent".
		if name := agentName().FindStringSubmatch(part.Source); name != nil && strings.Contains(part.Source, kindAgent) {
			c.addAgent(strings.TrimSpace(name[1]), Agent{Spec: part.Start, Mistake: err})
		} else {
			c.Errors = append(c.Errors, err)
		}
	}
}

func (c *Catalog) addDocument(doc yamldoc.Doc) error {
	if version := doc.Text("apiVersion"); doc.Root == nil || (strings.Contains(version, "/") && !strings.Contains(version, "harness")) {
		return nil
	}
	var d document
	warnings, err := doc.Fill(&d, "a document")
	d.Kind = width.Fold.String(d.Kind)
	is := func(kind string) bool { return strings.EqualFold(d.Kind, kind) }
	switch choices := text.Choices(d.Kind, []string{kindAgent, kindServer, kindServers}); {
	case err != nil:
		return err
	case d.APIVersion != apiVersion:
		return doc.Errorf([]string{"apiVersion"}, `apiVersion is %s; write "apiVersion: %s"`, text.Quote(d.APIVersion), apiVersion)
	case is(kindAgent) && d.Metadata.Name == "":
		return doc.Errorf([]string{"metadata"}, `this agent has no name; add "metadata: {name: NAME}"`)
	case is(kindAgent) && hasKey(doc, lists...): // to pass over it would give the agent more than was meant
		list := lists[slices.IndexFunc(lists, func(list string) bool { return hasKey(doc, list) })]
		return doc.Errorf([]string{list}, "%s is not below spec; indent it", list)
	case is(kindAgent):
		c.addAgent(d.Metadata.Name, Agent{Spec: doc.At("spec")})
	case is(kindServer):
		c.addServer(doc.At("spec"), d.Metadata.Name)
	case is(kindServers):
		for _, entry := range doc.At("spec").Items() {
			c.addServer(entry, "")
		}
	case d.Kind == "" || strings.HasSuffix(choices, "?"):
		return doc.Errorf([]string{"kind"}, "kind is %s; %s", text.Quote(d.Kind), choices)
	default:
		warnings = []string{doc.Errorf([]string{"kind"}, "deputy does not use documents of the kind %s", text.Quote(d.Kind)).Error()}
	}
	c.Warnings = append(c.Warnings, warnings...)
	return nil
}

func (c *Catalog) addAgent(name string, agent Agent) {
	if first, taken := c.Agents[name]; taken {
		agent.Mistake = cmp.Or(agent.Mistake, agent.Spec.Errorf(nil, "the agent %s is also defined at %s; rename one of them", text.Quote(name), first.Spec.Place()))
	}
	c.Agents[name] = agent
}
