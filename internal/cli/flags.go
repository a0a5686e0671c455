package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/pkgsource"
	"github.com/pith/pith/internal/core/store"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/models"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/sandbox/ports"
	"github.com/pith/pith/llm"
)

// flags are Pi's. Those that pith can only name in a notice or an error are hidden.
type flags struct {
	Messages []string `arg:"" optional:"" sep:"none" name:"message" help:"Prompts, sent one after the other. @FILE adds a text file or an image to the first, and so does standard input."`

	Print   bool   `short:"p" help:"Print the last answer and exit."`
	Mode    string `enum:"text,json,rpc" default:"text" placeholder:"MODE" help:"text, json (events) or rpc."`
	Version bool   `short:"v" help:"Print the version."`

	Model      string   `group:"Model" placeholder:"PATTERN" help:"[PROVIDER/]ID[:THINKING], or a part of an id. FILE.gguf and hf:OWNER/REPO[:QUANT] are run on this machine."`
	Provider   string   `group:"Model" placeholder:"NAME" help:"Look for --model in this provider only."`
	APIKey     string   `group:"Model" placeholder:"KEY" help:"The key for this run."`
	Thinking   string   `group:"Model" placeholder:"LEVEL" values:"off,minimal,low,medium,high,xhigh,max" help:"off, minimal, low, medium, high, xhigh or max."`
	Models     []string `group:"Model" placeholder:"PATTERN" help:"The models to start with and cycle through."`
	ListModels bool     `group:"Model" help:"List the models; a word after it filters them."`

	Continue   bool   `group:"Session" short:"c" xor:"open,id" help:"Continue this directory's latest session."`
	Resume     bool   `group:"Session" short:"r" xor:"open,id" help:"Choose a session to continue."`
	Session    string `group:"Session" xor:"open,id" placeholder:"PATH|ID" help:"Continue this session."`
	SessionID  string `group:"Session" xor:"id" placeholder:"ID" help:"Continue the session with this id, or start it."`
	Fork       string `group:"Session" xor:"open,store" placeholder:"PATH|ID" help:"Continue in a copy of this session."`
	SessionDir string `group:"Session" placeholder:"DIR" help:"Keep sessions in this folder."`
	NoSession  bool   `group:"Session" xor:"store" help:"Store nothing."`
	Name       string `group:"Session" short:"n" help:"Name the session."`
	Export     string `group:"Session" placeholder:"PATH|ID" help:"Save this session as HTML or JSONL, in the file named after it, and exit."`
	Redact     bool   `group:"Session" help:"With --export, leave out secrets, email addresses, images and the other branches."`

	Tools          []string `group:"Tools" short:"t" placeholder:"NAME" help:"The tools to offer; +NAME and -NAME change the defaults (read, bash, edit, write). There are also ${optional_tools}."`
	ExcludeTools   []string `group:"Tools" placeholder:"NAME" help:"Leave these tools out (-xt)."`
	NoBuiltinTools bool     `group:"Tools" help:"Start without the default tools (-nbt)."`
	NoTools        bool     `group:"Tools" help:"Start without any tools (-nt)."`
	NoMCP          bool     `group:"Tools" name:"no-mcp" help:"Use no MCP server."`
	NoExtensions   bool     `group:"Tools" help:"Look for no extensions, and use neither MCP nor Executor (-ne)."`
	Extension      []string `group:"Tools" short:"e" sep:"none" placeholder:"SOURCE" help:"Load this extension of Pi's: a file, a folder, npm:NAME or git:REPOSITORY."`
	Plan           bool     `group:"Tools" help:"Start in plan mode, where nothing is changed."`
	PermissionMode string   `group:"Tools" placeholder:"MODE" values:"ask,acceptEdits,plan,dontAsk,bypassPermissions" help:"What happens to a call that no rule decides: ask, acceptEdits, plan, dontAsk or bypassPermissions (run)."`
	Sandbox        *string  `group:"Tools" placeholder:"WHERE" help:"Run tools and ! commands in: local, docker:IMAGE, podman:IMAGE, ssh://host/path, k8s://namespace/pod/path, or off."`
	Publish        []string `group:"Tools" placeholder:"PORT" help:"Let your browser reach this port of the sandbox, at localhost. 8080:3000 puts its 3000 at your 8080."`

	Until            *string `group:"Goal" placeholder:"COMMAND" help:"When the model would stop, run this check and hand back its failure."`
	AllowTestChanges bool    `group:"Goal" help:"Count a pass of the check that needs the model's changes to the tests."`
	Attempts         *int    `group:"Goal" placeholder:"N" help:"Start a stuck run afresh, for up to N attempts in all."`
	MaxTurns         *int    `group:"Goal" placeholder:"N" help:"Stop after N replies to a prompt."`

	SystemPrompt       string   `group:"Configuration" placeholder:"TEXT|FILE" help:"Replace the system prompt."`
	AppendSystemPrompt []string `group:"Configuration" sep:"none" placeholder:"TEXT|FILE" help:"Add to the system prompt."`
	Skill              []string `group:"Configuration" sep:"none" placeholder:"PATH" help:"Load this skill, or folder of skills."`
	PromptTemplate     []string `group:"Configuration" sep:"none" placeholder:"PATH" help:"Load this template, or folder of templates."`
	NoSkills           bool     `group:"Configuration" help:"Look for no skills (-ns)."`
	NoPromptTemplates  bool     `group:"Configuration" help:"Look for no templates (-np)."`
	NoContextFiles     bool     `group:"Configuration" help:"Read no AGENTS.md or CLAUDE.md (-nc)."`
	Approve            bool     `group:"Configuration" short:"a" xor:"trust" help:"Trust this project's files for this run."`
	NoApprove          bool     `group:"Configuration" xor:"trust" help:"Ignore this project's files for this run (-na)."`
	AgentDir           string   `group:"Configuration" placeholder:"DIR" help:"Use this folder in place of ~/.pith and Pi's."`
	Overlay            string   `group:"Configuration" type:"path" placeholder:"DIR" help:"Add the settings.json and instructions.md of this folder, and use only its mcp.json."`
	Offline            bool     `group:"Configuration" help:"Download and install nothing."`

	UseTheme string   `group:"Terminal" placeholder:"NAME" help:"The theme for this run: system, dark, light, LIGHT/DARK or one of yours."`
	Theme    []string `group:"Terminal" sep:"none" placeholder:"PATH" help:"Offer this theme file, or folder of them."`
	NoThemes bool     `group:"Terminal" help:"Look for no theme files."`
	Verbose  bool     `group:"Terminal" help:"Greet despite the quietStartup setting."`

	TUIMode string `hidden:"" name:"tui-mode"`

	// extensionFlags are those that pith does not know, and leaves to extensions.
	extensionFlags []feature.Flag
}

// choosesSession reports whether a flag says which session to open.
func (f *flags) choosesSession() bool {
	return f.Continue || f.Resume || f.Session+f.SessionID+f.Fork != ""
}

// choosesOutput reports whether a flag asks for something other than a conversation in the terminal.
func (f *flags) choosesOutput() bool {
	if f.Mode != "text" || f.Export != "" {
		return true
	}
	return f.Print || f.ListModels || f.Version
}

// forServers returns the flags that decide which MCP servers are started, and where.
func (f *flags) forServers() *flags {
	return &flags{
		Approve:      f.Approve,
		NoApprove:    f.NoApprove,
		NoMCP:        f.NoMCP,
		NoExtensions: f.NoExtensions,
		Overlay:      f.Overlay,
		Sandbox:      f.Sandbox,
	}
}

// check returns an error for flags that have bad values, or do not go together. It also gives PermissionMode its
// usual spelling.
func (f *flags) check() error {
	if _, err := ports.ParseAll(f.Publish); err != nil {
		return fmt.Errorf("--publish: %w", err)
	}
	switch {
	case slices.ContainsFunc(f.Extension, isMissingPath):
		return errors.New("--extension: there is no " + f.Extension[slices.IndexFunc(f.Extension, isMissingPath)])
	case f.Sandbox != nil && *f.Sandbox == "":
		return errors.New("--sandbox is empty; name one, such as local, or say off")
	case f.Until != nil && strings.TrimSpace(*f.Until) == "":
		return errors.New(`--until is empty; give the command that must pass, such as "make test"`)
	case f.Attempts != nil && *f.Attempts < 1:
		return errors.New("--attempts takes a number from 1 up")
	case f.MaxTurns != nil && *f.MaxTurns < 1:
		return errors.New("--max-turns takes a number from 1 up; leave it out for no limit")
	case f.Redact && f.Export == "":
		return errors.New("--redact needs --export")
	case f.Provider != "" && f.Model == "":
		return errors.New("--provider needs --model")
	case f.APIKey != "" && f.Model == "" && len(f.Models) == 0:
		return errors.New("--api-key needs --model, so that the key goes to the right server")
	case f.Mode == "rpc" && len(f.Messages) > 0:
		return errors.New("--mode rpc takes no messages or @files; send them with the prompt command")
	case f.SessionID != "" && !isSessionID(f.SessionID):
		return errors.New("--session-id takes up to 128 letters, digits, dots, underscores and hyphens, with a letter or digit at each end")
	}
	for _, source := range f.Extension {
		if _, err := pkgsource.Parse(source); err != nil {
			return fmt.Errorf("--extension: %w", err)
		}
	}
	if f.PermissionMode != "" {
		mode, err := access.ParseMode(f.PermissionMode)
		f.PermissionMode = string(mode)
		if err != nil {
			return err
		}
	}
	if f.Thinking != "" {
		if _, err := llm.ParseThinkingLevel(f.Thinking); err != nil {
			return err
		}
	}
	return nil
}

func isMissingPath(source string) bool {
	return !strings.Contains(source, ":") && !strings.HasPrefix(source, "~") && !disk.Exists(source)
}

func isSessionID(id string) bool {
	const punctuation = "._-"
	for _, r := range id {
		isAlphanumeric := r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
		if !isAlphanumeric && !strings.ContainsRune(punctuation, r) {
			return false
		}
	}
	return len(id) <= 128 && strings.Trim(id, punctuation) == id
}

// options returns the part of the app's options that flags decide.
func (f *flags) options() feature.Options {
	opts := feature.Options{
		Offline:      f.Offline,
		NoExtensions: f.NoExtensions,
		Mode:         f.PermissionMode,
		Plan:         f.Plan,
		Flags:        f.extensionFlags,
		MaxTurns:     orZero(f.MaxTurns),
		Goal: feature.GoalFlags{
			Until:            strings.TrimSpace(orZero(f.Until)),
			AllowTestChanges: f.AllowTestChanges,
			Attempts:         orZero(f.Attempts),
		},
		Load: config.ProjectOptions{
			NoContextFiles:     f.NoContextFiles,
			NoSkills:           f.NoSkills,
			NoTemplates:        f.NoPromptTemplates,
			NoMCP:              f.NoMCP,
			NoExtensions:       f.NoExtensions,
			Overlay:            f.Overlay,
			SkillPaths:         f.Skill,
			TemplatePaths:      f.PromptTemplate,
			ExtensionPaths:     f.Extension,
			SystemPrompt:       f.SystemPrompt,
			AppendSystemPrompt: f.AppendSystemPrompt,
		},
		Model: models.Flags{
			Provider: f.Provider,
			Pattern:  f.Model,
			APIKey:   f.APIKey,
			Thinking: llm.ThinkingLevel(f.Thinking),
			Scope:    trimmed(f.Models),
		},
		Storage: store.Flags{
			Open:     f.Session,
			Fork:     f.Fork,
			ID:       f.SessionID,
			Continue: f.Continue,
			Dir:      f.SessionDir,
			InMemory: f.NoSession,
			Name:     f.Name,
		},
		Tools: feature.ToolFlags{
			Select:     ownToolNames(f.Tools),
			Exclude:    ownToolNames(f.ExcludeTools),
			NoDefaults: f.NoBuiltinTools,
			None:       f.NoTools || f.Tools != nil && len(trimmed(f.Tools)) == 0,
		},
	}
	if f.Sandbox != nil {
		opts.Sandbox = *f.Sandbox
	}
	opts.Publish, _ = ports.ParseAll(f.Publish) // The flags have been checked.
	if f.Approve || f.NoApprove {
		opts.Load.Approve = &f.Approve
	}
	return opts
}

// orZero returns the value of a flag, or the zero value if it was not given.
func orZero[T any](flag *T) (value T) {
	if flag != nil {
		return *flag
	}
	return value
}

// ownToolNames tidies a list of tools, and takes Claude Code's names, in any case, for pith's. A leading + or - stays.
func ownToolNames(list []string) []string {
	known := access.NamesOf(feature.Declared(app.Features()))
	names := trimmed(list)
	for i, entry := range names {
		name := strings.TrimLeft(entry, "+-")
		_, own, _ := known.Lookup(name)
		names[i] = strings.TrimSuffix(entry, name) + own
	}
	return names
}

// trimmed tidies a list that was typed as "a, b,".
func trimmed(list []string) []string {
	var items []string
	for _, item := range list {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}
