package pith_test

import (
	"context"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/tool"
)

// counted returns a tool that counts its calls.
func counted(name string, calls *int) tool.Tool {
	return tool.Tool{Name: name, Run: func(context.Context, tool.Call) (tool.Result, error) {
		*calls++
		return tool.Text("done"), nil
	}}
}

func routeNothing(context.Context, *tool.Call) (*tool.Tool, error) { return nil, nil }

func hasLateTool(_ context.Context, name string) bool { return name == "late" }

func TestAskForRefusesEveryCallIfANameIsMisspelt(t *testing.T) {
	for _, c := range []struct {
		name  string
		names []string
		hooks pith.Hooks
	}{
		{name: "the wrong case", names: []string{"Write"}},
		{name: "a missing letter", names: []string{"writ"}},
		{name: "two names in one", names: []string{"write,edit"}},
		{name: "beside a right name", names: []string{"edit", "Write"}},
		{name: "the wrong case, with a router", names: []string{"Write"}, hooks: pith.Hooks{RouteTool: routeNothing}},
		{name: "a name that the router lacks", names: []string{"writ"}, hooks: pith.Hooks{RouteTool: routeNothing, HasTool: hasLateTool}},
	} {
		t.Run(c.name, func(t *testing.T) {
			writes := 0
			s := start(t, StartScript(t, Use("write", "{}")), pith.Options{
				Tools:      []tool.Tool{counted("write", &writes), echo("edit")},
				Approve:    pith.AskFor(c.names...),
				Extensions: []pith.Extension{extension(c.hooks)},
			})
			misspelt := c.names[len(c.names)-1]
			ErrorContains(t, errorOf(s.Prompt(t.Context(), "go")), "AskFor", JSON(misspelt), "its tools are edit, write")
			Equal(t, writes, 0)
		})
	}
}

func TestAskForTakesTheNameOfAToolThatIsNotOnOffer(t *testing.T) {
	for _, c := range []struct {
		name, asksFor string
		hooks         pith.Hooks
	}{
		{name: "one that SetLoadout removed", asksFor: "edit"},
		{name: "one that a router has", asksFor: "late", hooks: pith.Hooks{RouteTool: routeNothing, HasTool: hasLateTool}},
		{name: "one that a router may have", asksFor: "late", hooks: pith.Hooks{RouteTool: routeNothing}},
	} {
		t.Run(c.name, func(t *testing.T) {
			reads := 0
			s := start(t, StartScript(t, Use("read", "{}"), Say("ok")), pith.Options{
				Tools:      []tool.Tool{counted("read", &reads), echo("edit")},
				Approve:    pith.AskFor(c.asksFor),
				Extensions: []pith.Extension{extension(c.hooks)},
			})
			NoError(t, s.SetLoadout(pith.Loadout{Tools: s.Loadout().Tools[:1]}))
			prompt(t, s)
			Equal(t, reads, 1)
		})
	}
}
