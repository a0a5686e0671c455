package export

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
)

const shareUsage = "[--html] [--no-redact]"

// shareDestination is Pi's setting. pith has only gists, and must not make one for a user who has ruled them out.
var shareDestination = config.Setting[string]{
	Key:     "sessionShareDestination",
	Default: "auto",
	Choices: []string{"auto", "gist", "radius"},
}

// share is one use of /share.
type share struct {
	*feature.Call
	asHTML, redact bool
	// content is what would be sent, and file a copy of it for the user to read or edit.
	content []byte
	file    string
	edited  bool
	// account is the address of the user's profile.
	account *url.URL
}

func runShare(c *feature.Call) error {
	s := &share{Call: c, redact: true}
	for word := range strings.FieldsSeq(c.Args) {
		switch word {
		case "--html":
			s.asHTML = true
		case "--no-redact":
			s.redact = false
		default:
			return errors.New("usage: /share " + shareUsage)
		}
	}
	if err := s.checkAllowed(); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "pith-share-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }() // Only the user can read what stays.
	if err := s.prepare(dir); err != nil {
		return err
	}
	gh := newGitHub(c.Host, dir)
	c.UI.Busy("Asking GitHub who you are")
	s.account, err = gh.account(c.Context())
	if err != nil {
		return err
	}
	agreed, err := s.confirm()
	if err != nil {
		return err
	}
	if !agreed {
		c.UI.Show("Nothing was shared.")
		return nil
	}
	return s.upload(gh)
}

func (s *share) checkAllowed() error {
	const instead = "/export --redact saves the session as a file"
	switch {
	case s.IsOffline():
		return errors.New("pith is offline, so it shares nothing; start it without --offline and PI_OFFLINE. " + instead)
	case shareDestination.In(s.Settings()) == "radius":
		return errors.New(`sessionShareDestination is "radius", which pith does not have; set it to "gist" to share through GitHub`)
	case !s.InTerminal() && s.Ask == nil:
		return errors.New("nothing is shared without your yes, and nobody can be asked; use /share in the terminal. " + instead)
	}
	return nil
}

// prepare makes the content, and its copy in dir.
func (s *share) prepare(dir string) (err error) {
	s.UI.Busy("Preparing the session")
	s.file = filepath.Join(dir, "session.md")
	if s.asHTML {
		s.file = filepath.Join(dir, "session.html")
	}
	s.content, err = sharedContent(s.Host, s.asHTML, s.redact)
	if err != nil {
		return err
	}
	return os.WriteFile(s.file, s.content, 0o600)
}

// confirm asks until the user has said yes or no to the content as it then is.
func (s *share) confirm() (agreed bool, err error) {
	const read, yes, no = "Read it", "Upload it", "Cancel"
	terminal, inTerminal := s.UI.(feature.Terminal)
	for {
		q := pith.Question{Title: "Share this session?", Body: s.describe()}
		if inTerminal {
			q.Offer(pith.ChoiceOption, read)
		}
		q.Offer(pith.ChoiceAllow, yes)
		q.Offer(pith.ChoiceRefuse, no)
		answer, err := s.ask(q)
		if errors.Is(err, pith.ErrDismissed) || errors.Is(err, pith.ErrUnattended) {
			return false, nil
		}
		if err != nil || answer != yes && answer != read {
			return false, err
		}
		changed, err := s.takeEdits()
		if err != nil {
			return false, err
		}
		if answer == yes && !changed {
			return true, nil
		}
		if answer == read {
			shown := plain.Visible(string(s.content))
			_, err = terminal.Page(s.Context(), feature.Page{Title: filepath.Base(s.file) + ", as it would be sent", Text: func() string { return shown }})
		}
		if err != nil && !errors.Is(err, feature.ErrDismissed) {
			return false, err
		}
	}
}

func (s *share) ask(q pith.Question) (string, error) {
	answer, err := s.UI.Ask(s.Context(), q)
	// An RPC client or the user of -p has no dialogs for commands, but can answer the session.
	if errors.Is(err, feature.ErrNeedsTerminal) {
		return s.Session().Ask(s.Context(), q)
	}
	return answer, err
}

// takeEdits makes the file the content, so that what the user has taken out of it is not sent.
func (s *share) takeEdits() (changed bool, err error) {
	now, err := os.ReadFile(s.file)
	if err != nil {
		return false, fmt.Errorf("nothing is shared: %w", err)
	}
	changed = !bytes.Equal(now, s.content)
	s.content = now
	s.edited = s.edited || changed
	return changed, nil
}

func (s *share) upload(gh gitHub) error {
	s.UI.Busy("Uploading to " + s.account.Host)
	gist, err := gh.createGist(s.Context(), filepath.Base(s.file), s.content)
	if s.Context().Err() != nil && err != nil {
		s.UI.Show("The upload was interrupted, but GitHub may have it already; gh gist list tells.")
	}
	if err != nil {
		return err
	}
	id := path.Base(gist.Path)
	lines := []string{"Shared: " + gist.String()}
	if viewer := s.Env.Var("SHARE_VIEWER_URL"); viewer != "" && s.asHTML {
		lines = append(lines, "In your viewer: "+viewer+"#"+id)
	}
	lines = append(lines, "To take it back: gh gist delete "+plain.Line(id))
	feature.Print(s.UI, strings.Join(lines, "\n"))
	return nil
}
