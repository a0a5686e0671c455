package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/tool"
)

// AwaitCommand waits for the servers that may have a command of this name, and returns the error of the first that fails.
func (h *Hub) AwaitCommand(ctx context.Context, name string) error {
	for _, s := range h.Servers() {
		if s.mayOwn(name) {
			if err := s.Await(ctx); err != nil {
				return s.Explain(err)
			}
		}
	}
	return nil
}

// commands returns a command for each prompt that the servers have listed so far.
func (h *Hub) commands(session *pith.Session) (commands []pith.Command) {
	for _, s := range h.Servers() {
		prompts := s.Offer().Prompts
		serverNames := make([]string, len(prompts))
		for i, p := range prompts {
			serverNames[i] = p.Name
		}
		for i, name := range s.qualify(serverNames) {
			p := prompt{
				server:    s,
				name:      name,
				arguments: slices.DeleteFunc(slices.Clone(prompts[i].Arguments), func(a *sdk.PromptArgument) bool { return a == nil }),
			}
			commands = append(commands, pith.Command{
				Name:        name,
				Usage:       p.usage(),
				Description: strings.Join(strings.Fields(cmp.Or(prompts[i].Description, prompts[i].Title)), " "),
				Run: func(ctx context.Context, args string) (pith.CommandResult, error) {
					text, err := p.expand(ctx, session, serverNames[i], args)
					return pith.CommandResult{Prompt: text}, err
				},
			})
		}
	}
	return commands
}

// prompt is a server's prompt, offered to the user as a command.
type prompt struct {
	server    *Server
	name      string
	arguments []*sdk.PromptArgument
}

func (p prompt) usage() string {
	parts := make([]string, len(p.arguments))
	for i, argument := range p.arguments {
		parts[i] = argument.Name
		if !argument.Required {
			parts[i] = "[" + argument.Name + "]"
		}
	}
	return strings.Join(parts, " ")
}

// bind maps what the user typed to the prompt's arguments. NAME=value sets that argument, and the
// other words fill the remaining arguments in order. The last one gets all leftover words, as typed.
func (p prompt) bind(typed string) (map[string]string, error) {
	values := map[string]string{}
	var positional, asTyped []string
	for typed = strings.TrimSpace(typed); typed != ""; {
		word, after := words.Cut(typed)
		name, value, hasEquals := strings.Cut(word, "=")
		if hasEquals && slices.ContainsFunc(p.arguments, func(a *sdk.PromptArgument) bool { return a.Name == name }) {
			values[name] = value
		} else {
			positional = append(positional, word)
			asTyped = append(asTyped, typed[:len(typed)-len(after)])
		}
		typed = after
	}
	unbound := slices.DeleteFunc(slices.Clone(p.arguments), func(a *sdk.PromptArgument) bool {
		_, given := values[a.Name]
		return given
	})
	for i, argument := range unbound {
		switch {
		case len(positional) == 0 && argument.Required:
			return nil, fmt.Errorf("%s is missing: /%s %s", argument.Name, p.name, p.usage())
		case len(positional) == 0:
		case i == len(unbound)-1 && len(positional) > 1:
			values[argument.Name] = strings.TrimSpace(strings.Join(asTyped[len(asTyped)-len(positional):], ""))
			positional = nil
		default:
			values[argument.Name] = positional[0]
			positional = positional[1:]
		}
	}
	if len(positional) > 0 {
		return nil, errors.New(strings.TrimSpace("there are too many arguments for /" + p.name + " " + p.usage()))
	}
	return values, nil
}

// expand fetches the prompt and joins its messages into one text. If any message is
// not the user's, each is labelled with its role.
func (p prompt) expand(ctx context.Context, session *pith.Session, serverName, typed string) (string, error) {
	values, err := p.bind(typed)
	if err != nil {
		return "", err
	}
	answer, err := p.server.Prompt(ctx, serverName, values)
	if err != nil {
		return "", p.server.Explain(err)
	}
	messages := slices.DeleteFunc(answer.Messages, func(m *sdk.PromptMessage) bool { return m == nil })
	labelled := slices.ContainsFunc(messages, func(m *sdk.PromptMessage) bool { return m.Role != "user" })
	r := newResultBuilder(ctx, tool.Call{Sandbox: session.Sandbox()}, p.server.Name)
	r.textOnly = true
	for _, m := range messages {
		if labelled {
			r.addText("[" + string(m.Role) + "]")
		}
		r.add(m.Content)
	}
	text := strings.Join(r.texts, "\n\n")
	if strings.TrimSpace(text) == "" {
		return "", p.server.Explain(errors.New("its prompt is empty"))
	}
	return text, nil
}
