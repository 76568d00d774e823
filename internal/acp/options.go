package acp

import (
	"errors"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/deputy/deputy/internal/text"
)

// configure sets the model first, because the levels of effort depend on it.
func (c *Client) configure(s session, turn Turn) error {
	if turn.Model != "" {
		option := s.option(sdk.SessionConfigOptionCategoryModel)
		if option == nil {
			return errors.New("the agent offers no choice of model; leave the model out, and name it in the agent's own settings or arguments")
		}
		if err := c.choose(&s, option, "model", turn.Model); err != nil {
			return err
		}
	}
	if turn.Effort == "" {
		return nil
	}
	option := s.option(sdk.SessionConfigOptionCategoryThoughtLevel)
	if option == nil {
		c.host.Note(fmt.Sprintf("The agent offers no choice of effort for its model, so the effort %s was not set.", text.Quote(turn.Effort)))
		return nil
	}
	return c.choose(&s, option, "effort", turn.Effort)
}

func (s session) option(category sdk.SessionConfigOptionCategory) *sdk.SessionConfigOptionSelect {
	for _, option := range s.options {
		if o := option.Select; o != nil && o.Category != nil && *o.Category == category {
			return o
		}
	}
	return nil
}

func (c *Client) choose(s *session, option *sdk.SessionConfigOptionSelect, what, wanted string) error {
	var value sdk.SessionConfigValueId
	var known []string
	for _, choice := range choices(option.Options) {
		known = append(known, string(choice.Value))
		if string(choice.Value) == wanted || (value == "" && (strings.EqualFold(string(choice.Value), wanted) || strings.EqualFold(choice.Name, wanted))) {
			value = choice.Value
		}
	}
	if value == "" {
		return fmt.Errorf("the agent has no %s %s; %s", what, text.Quote(wanted), text.Line(text.Choices(wanted, known), maxError))
	}
	set, err := request[sdk.SetSessionConfigOptionResponse](c.ctx, c, sdk.AgentMethodSessionSetConfigOption,
		sdk.SetSessionConfigOptionRequest{ValueId: &sdk.SetSessionConfigOptionValueId{SessionId: s.id, ConfigId: option.Id, Value: value}})
	s.options = set.ConfigOptions
	return err
}

func choices(options sdk.SessionConfigSelectOptions) (all []sdk.SessionConfigSelectOption) {
	if options.Ungrouped != nil {
		return *options.Ungrouped
	}
	if options.Grouped != nil {
		for _, group := range *options.Grouped {
			all = append(all, group.Options...)
		}
	}
	return all
}
