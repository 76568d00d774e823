package main

import (
	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/demo"
	"github.com/deputy/deputy/runners"
)

func (a *app) demoCommand() *cobra.Command {
	var agent string
	cmd := &cobra.Command{
		Use: "demo", Short: "See a false claim caught, mended and applied, in a temporary folder", Args: takes(0, 0),
		Example: "  deputy demo\n  deputy demo --agent codex",
		RunE:    func(cmd *cobra.Command, _ []string) error { return demo.Run(cmd.Context(), a.out, agent) },
	}
	cmd.Flags().StringVarP(&agent, "agent", "a", "", "use the real codex, claude or opencode, and not a script")
	complete(cmd, "agent", fixed(runners.CLIs()))
	return cmd
}
