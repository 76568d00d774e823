package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/terminal"
)

func (a *app) tokenCommand() *cobra.Command {
	var role string
	var projects []string
	create := &cobra.Command{
		Use: "create NAME --role ROLE", Short: "Make a token, and print it this once",
		Long:    "Make a token, and print it this once. A dispatcher or an executor can run any code as you; a reviewer reads projects and runs, and gives plans and verdicts.",
		Example: "  deputy token create chatgpt --role dispatcher --project shop",
		Args:    takes(1, 1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if role == "" {
				return misusef("--role is missing; use one of: %s", strings.Join(api.Roles, ", "))
			}
			return a.createToken(cmd.Context(), api.Token{Name: args[0], Role: api.Role(role), Projects: projects})
		},
	}
	create.Flags().StringVar(&role, "role", "", strings.Join(api.Roles, ", "))
	create.Flags().StringArrayVarP(&projects, "project", "p", nil, "limit it to this `project`; repeatable (default: all)")
	complete(create, "role", fixed(api.Roles))
	complete(create, "project", a.projectNames)
	code := &cobra.Command{
		Use: "code", Short: "Print a code that lets one client sign in with OAuth",
		Long: "Print a code for the page that a client such as ChatGPT opens when it signs in at the public_url. You pick its role and projects there. A new code ends the one before.",
		Args: takes(0, 0), RunE: func(cmd *cobra.Command, _ []string) error { return a.printConsentCode(cmd.Context()) },
	}
	list := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the tokens, and the clients that have signed in",
		Args: takes(0, 0), RunE: func(cmd *cobra.Command, _ []string) error { return a.listTokens(cmd.Context()) },
	}
	revoke := &cobra.Command{
		Use: "revoke NAME", Short: "End a token, or sign a client out, at once", Args: takes(1, 1), ValidArgsFunction: firstArgument(a.tokenNames),
		RunE: func(cmd *cobra.Command, args []string) error {
			err := a.daemon.RevokeToken(cmd.Context(), args[0])
			if err == nil {
				a.out.Say("Revoked %s.", args[0])
			}
			return err
		},
	}
	return group("token", "Manage the tokens of HTTP clients", create, a.withJSON(code), a.withJSON(list), revoke)
}

func (a *app) createToken(ctx context.Context, token api.Token) (err error) {
	for i, ref := range token.Projects {
		if token.Projects[i], err = a.projectRef(ref); err != nil {
			return err
		}
	}
	secret, err := a.daemon.CreateToken(ctx, token)
	if err != nil {
		return err
	}
	a.out.Say("%s", secret)
	switch status, err := a.daemon.Status(ctx); {
	case err != nil:
		return err
	case status.URL == "":
		a.aside.Say("The token is not shown again. But the daemon %s.", status.ListenError)
	default:
		a.aside.Say("The token is not shown again. Send it as \"Authorization: Bearer TOKEN\" to %s", status.URL)
	}
	return nil
}

func (a *app) printConsentCode(ctx context.Context) error {
	code, err := a.daemon.ConsentCode(ctx)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.out.JSON(code)
	}
	a.out.Say("%s", code.Code)
	a.aside.Say("Connect the client to %s, and enter this code on the page that it opens there.", code.URL)
	a.aside.Say("It works once, until %s. Whoever has it can run code as you: never paste it into a chat.", code.ExpiresAt.Local().Format("15:04 MST"))
	return nil
}

func (a *app) listTokens(ctx context.Context) error {
	tokens, err := a.daemon.Tokens(ctx)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.out.JSON(struct {
			Tokens []api.Token `json:"tokens"`
		}{append([]api.Token{}, tokens...)})
	case len(tokens) == 0:
		a.aside.Say("No tokens. Make one with `%s token create NAME --role dispatcher`.", a.aside.Deputy())
		return nil
	}
	rows := [][]terminal.Span{terminal.Header("NAME", "ROLE", "CREATED", "KIND", "PROJECTS")}
	for _, t := range tokens {
		kind := "fixed"
		if t.ClientHost != "" {
			kind = "OAuth, " + t.ClientHost
		}
		rows = append(rows, []terminal.Span{
			{Text: t.Name}, {Text: string(t.Role)}, {Text: t.CreatedAt.Local().Format(time.DateOnly)}, {Text: kind}, {Text: cmp.Or(strings.Join(t.Projects, ", "), "all")},
		})
	}
	a.out.Table(rows)
	return nil
}
