package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/envfile"
	"github.com/pith/pith/internal/environment/market"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/hub"
)

// ContentFlags say what a new environment has.
type ContentFlags struct {
	Agent       string   `placeholder:"NAME" help:"pith, claude-code, opencode, codex, pi, or the command line of any other."`
	Description string   `placeholder:"TEXT" help:"What it is for."`
	Model       string   `placeholder:"MODEL" help:"As the agent names it."`
	Prompt      string   `placeholder:"TEXT" help:"The starter prompt."`
	Workdir     string   `placeholder:"DIR" help:"Where it works; otherwise where it is started."`
	MCP         []string `name:"mcp" sep:"none" placeholder:"SERVER" help:"A curated name, a name in the MCP registry (it has a /), NAME=URL, or NAME=[KEY=VALUE...] COMMAND."`
	Skill       []string `sep:"none" placeholder:"SKILL" help:"A curated name, OWNER/REPO/SKILL, or the path of a folder."`
	Rule        []string `sep:"none" placeholder:"PATH" help:"A file of instructions, from the workdir."`
	Yes         bool     `short:"y" help:"Ask nothing, even without any of the flags above."`
}

// envDraft is an environment that is being created.
type envDraft struct {
	*envManager
	ctx    context.Context
	ui     *lineUI
	online market.Online
	entry  envfile.Entry
	// settings has all of the definition but its servers and skills.
	settings envfile.Definition
	// chosen has the offers that the user has added, by their kind.
	chosen [2][]market.Offer
}

// offerKind says whether an offer is a server or a skill.
type offerKind int

const (
	serverOffer offerKind = iota
	skillOffer
)

func (k offerKind) title() string {
	if k == skillOffer {
		return "Skills"
	}
	return "MCP servers"
}

type envCreateCommand struct {
	EnvFlags
	ContentFlags
	Local   bool `short:"l" help:"Make it the project's, in .pi/envs."`
	Offline bool `help:"Search nothing online."`
}

func (*envCreateCommand) Help() string {
	return "Make an environment. Without flags that say what it has, you are asked."
}

func (f *envCreateCommand) Run(ctx context.Context, c *cli) error {
	e, err := c.openEnvs(f.CommonFlags)
	if err != nil {
		return err
	}
	if err := envfile.CheckName(f.Name); err != nil {
		return err
	}
	draft := &envDraft{
		envManager: e,
		ctx:        ctx,
		ui:         e.lines,
		entry:      e.store.Place(f.Name, f.Local),
		settings:   envfile.Definition{Name: f.Name},
	}
	if disk.Exists(draft.entry.Path) || f.Local && disk.Exists(e.store.Place(f.Name, false).Path) {
		return draft.entry.ErrExists()
	}
	draft.online = market.Online{
		HTTP:      http.DefaultClient,
		Registry:  os.Getenv("PITH_MCP_REGISTRY"),
		Directory: os.Getenv("SKILLS_API_URL"),
		Offline:   f.Offline || config.Env(os.Getenv).Offline(),
		Curated:   market.LoadCurated(filepath.Join(e.user.Dir, "curated"), e.status.Say),
	}
	if reflect.ValueOf(f.ContentFlags).IsZero() {
		err = draft.fromAnswers()
	} else {
		err = draft.fromFlags(f.ContentFlags)
	}
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return fmt.Errorf("%s is not made: %w", f.Name, err)
	}
	if err := draft.entry.Create(draft.definition()); err != nil {
		return err
	}
	return e.say(fmt.Sprintf("%s is in %s. To start it: pith env up %[1]s", f.Name, plain.Path(draft.entry.Path, e.user.Home)))
}

func (c *envDraft) definition() *envfile.Definition {
	d := c.settings
	d.Rules = nil
	for _, rule := range c.settings.Rules {
		if !slices.Contains(d.Rules, rule) {
			d.Rules = append(d.Rules, rule)
		}
	}
	for _, offer := range c.chosen[serverOffer] {
		d.Servers = append(d.Servers, *offer.Server)
	}
	for _, offer := range c.chosen[skillOffer] {
		d.Skills = append(d.Skills, *offer.Skill)
	}
	return &d
}

func (c *envDraft) fromFlags(f ContentFlags) error {
	c.settings.Description = f.Description
	c.settings.Model = f.Model
	c.settings.Prompt = f.Prompt
	c.settings.Rules = f.Rule
	c.setAgent(f.Agent)
	if err := c.addNamed(serverOffer, f.MCP); err != nil {
		return err
	}
	if err := c.addNamed(skillOffer, f.Skill); err != nil {
		return err
	}
	return c.setWorkdir(f.Workdir)
}

// addNamed adds the offers that the values of a flag name.
func (c *envDraft) addNamed(kind offerKind, texts []string) error {
	for _, text := range texts {
		offer, err := c.parseOffer(kind, text)
		if err == nil && offer.Server != nil {
			err = c.checkServer(*offer.Server)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", text, err)
		}
		c.add(kind, offer)
	}
	return nil
}

func (c *envDraft) setAgent(text string) {
	c.settings.Agent.Name = cmp.Or(envfile.ParseAgent(text).Name, strings.TrimSpace(text))
	if command := envfile.ParseAgent(text).Command; command != nil {
		c.ui.Show(command[0] + " has no adapter, and is run as a command. Those with one are " + strings.Join(envfile.Adapted, ", ") + ".")
	}
}

func (c *envDraft) setWorkdir(text string) error {
	if text == "" {
		c.ui.Show("It will work in the folder where you start it.")
		return nil
	}
	dir := disk.Resolve(text, c.store.Dir, c.user.Home)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return errors.New(dir + " is no folder")
	}
	c.settings.Workdir = dir
	// A project's file has a relative path, so that it works in every clone.
	if c.entry.Project != "" && disk.Within(c.store.Root, dir) {
		c.settings.Workdir, _ = filepath.Rel(c.entry.Project, dir)
	}
	return nil
}

func (c *envDraft) curated(kind offerKind) []market.Offer {
	if kind == skillOffer {
		return c.online.Curated.Skills
	}
	return c.online.Curated.Servers
}

// parseOffer reads a server or a skill in the form that the flags take.
func (c *envDraft) parseOffer(kind offerKind, text string) (market.Offer, error) {
	text = strings.TrimSpace(text)
	if at := slices.IndexFunc(c.curated(kind), func(offer market.Offer) bool { return offer.Name == text }); at >= 0 {
		return c.curated(kind)[at], nil
	}
	if kind == skillOffer {
		return c.parseSkill(text)
	}
	name, target, isCustom := strings.Cut(text, "=")
	if !isCustom && strings.Contains(text, "/") && client.CheckURL(text) != nil {
		return c.online.Server(c.ctx, text)
	}
	return parseServer(name, target)
}

// parseServer reads the two sides of NAME=COMMAND or NAME=URL. Pairs before a command are its
// variables, and pairs after a URL are its headers.
func parseServer(name, target string) (market.Offer, error) {
	s := &envfile.Server{Name: strings.TrimSpace(name)}
	for _, word := range words.Split(target) {
		key, value, assigns := strings.Cut(word, "=")
		switch {
		case s.Target() == "" && client.CheckURL(word) == nil:
			s.URL = word
		case assigns && s.URL != "":
			s.Headers = append(s.Headers, envfile.Pair{Key: key, Value: strings.Trim(value, `"'`)})
		case assigns && s.Command == nil:
			s.Env = append(s.Env, envfile.Pair{Key: key, Value: value})
		default:
			s.Command = append(s.Command, word)
		}
	}
	mixesForms := s.URL != "" && (s.Command != nil || s.Env != nil)
	if s.Target() == "" || mixesForms {
		return market.Offer{}, errors.New(`it is not curated; give NAME=COMMAND, NAME=KEY=env:KEY COMMAND, NAME=URL, ` +
			`or NAME=URL "Header=Bearer env:KEY"`)
	}
	return market.Offer{Name: s.Name, Server: s}, hub.CheckName(s.Name, nil)
}

func (c *envDraft) parseSkill(text string) (market.Offer, error) {
	dir := disk.Resolve(strings.TrimSuffix(text, disk.SkillFile), c.store.Dir, c.user.Home)
	skill := &envfile.Skill{Name: filepath.Base(dir), Path: dir}
	isFolder := disk.Exists(filepath.Join(dir, disk.SkillFile))
	parts := strings.Split(text, "/")
	switch {
	case isFolder:
		if c.entry.Project != "" && disk.Within(c.store.Root, dir) {
			skill.Path, _ = filepath.Rel(c.store.Dir, dir) // Both paths are absolute.
		}
	case len(parts) == 3 && !strings.ContainsAny(text[:1], "./~-"):
		skill = &envfile.Skill{Name: parts[2], Package: parts[0] + "/" + parts[1]}
	default:
		return market.Offer{}, errors.New("it is not curated; give OWNER/REPO/SKILL, or a folder that has a SKILL.md")
	}
	if err := envfile.CheckSkillName(skill.Name); err != nil {
		return market.Offer{}, fmt.Errorf("its name %w", err)
	}
	return market.Offer{Name: skill.Name, Skill: skill}, nil
}

// add adds an offer to those chosen, and says what it needs. If it cannot be added, add tells the user why.
func (c *envDraft) add(kind offerKind, offer market.Offer) (added bool) {
	if slices.ContainsFunc(c.chosen[kind], offer.Same) {
		c.ui.Show(offer.Name + " is chosen already.")
		return false
	}
	if s := offer.Server; s != nil {
		if err := c.checkServer(*s); err != nil {
			c.ui.Show(offer.Name + " is not added: " + err.Error() + ".")
			return false
		}
		for _, pair := range slices.Concat(s.Env, s.Headers) {
			_, _, refers := envfile.Reference(pair.Value)
			if !refers && regexp.MustCompile(`(?i)key|token|secret|password|authorization`).MatchString(pair.Key) {
				c.ui.Show("The value of " + pair.Key + " goes into the file. To keep a secret out, write env:VARIABLE in its place.")
			}
		}
	}
	c.chosen[kind] = append(c.chosen[kind], offer)
	for _, v := range offer.Needs {
		verb := "can also take"
		if v.Required {
			verb = "needs"
		}
		text := fmt.Sprintf("%s %s the variable %s: %s", offer.Name, verb, v.Key, v.Description)
		c.ui.Show(strings.TrimSuffix(text, ": "))
	}
	return true
}

// checkServer returns an error if a server could not be written to the environment's file.
func (c *envDraft) checkServer(s envfile.Server) error {
	_, err := (&envfile.Definition{Name: c.settings.Name, Servers: []envfile.Server{s}}).Encode()
	return err
}

func (c *envDraft) ask(title string) (string, error) {
	return c.ui.Ask(c.ctx, pith.Question{Title: title})
}
