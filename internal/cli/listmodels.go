package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature/piext"
	"github.com/pith/pith/llm"
)

func (c *cli) listModels(ctx context.Context, f *flags) error {
	a, err := c.newApp(ctx, f, func(llm.Event) {})
	if err != nil {
		return err
	}
	defer a.Close()
	if err := piext.LoadProviders(ctx, a.Host); err != nil {
		return err
	}
	if err := a.Models.Refresh(ctx, ""); err != nil {
		return err
	}
	search := strings.Join(f.Messages, " ")
	models, err := a.Models.List(ctx, search)
	if err != nil {
		return err
	}
	if len(models) == 0 {
		return fmt.Errorf("no model matches %q", search)
	}
	var rows strings.Builder
	rows.WriteString("provider\tmodel\tcontext\tmax-out\tthinking\timages\n")
	for _, m := range models {
		cells := []string{m.Provider, m.ID, tokensCell(m.ContextWindow), tokensCell(m.MaxTokens), yesNo(m.Reasoning), yesNo(m.Vision())}
		rows.WriteString(strings.Join(cells, "\t") + "\n")
	}
	table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
	if _, err := table.Write([]byte(plain.Text(rows.String()))); err != nil {
		return err
	}
	return table.Flush()
}

func tokensCell(tokens int) string {
	if tokens == 0 {
		return "-"
	}
	return strconv.Itoa(tokens)
}

func yesNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}
