package export

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/export/html"
	"github.com/pith/pith/internal/feature/export/markdown"
	"github.com/pith/pith/internal/tool/output"
)

// sharedContent returns the active branch as the file to share.
func sharedContent(host *feature.Host, asHTML, redact bool) ([]byte, error) {
	branch, err := activeBranch(host.Log())
	if err == nil && redact {
		branch, _, err = redacted(host, branch)
	}
	if err != nil {
		return nil, err
	}
	messages := markdown.Conversation(branch)
	if len(messages) == 0 {
		return nil, errors.New("there is nothing to share yet; send a prompt first")
	}
	if !asHTML {
		return markdown.Document(branch.Name(), messages), nil
	}
	var page bytes.Buffer
	err = html.Write(&page, branch)
	return page.Bytes(), err
}

// describe says what a yes would send, where, and who could read it.
func (s *share) describe() string {
	holds := "This branch's prompts, replies, thinking, tool calls, shell commands and their results"
	if s.asHTML {
		holds += ", the system prompt, and the first wording of what you edited or deleted"
	}
	size := output.Size(int64(len(s.content)))
	if s.edited {
		size += " with your edits"
	}
	redactions := "NOTHING. Secrets in the session are sent as they are"
	if s.redact {
		redactions = describeRedactions(string(s.content))
	}
	lines := []string{
		fmt.Sprintf("To:       A secret gist of %s on %s", path.Base(s.account.Path), s.account.Host),
		"Readers:  Anyone who has its link, and GitHub. It is not listed or searchable",
		"Holds:    " + holds,
		"Size:     " + size,
		"Redacted: " + redactions,
		"",
		"Patterns can miss a secret, and names, hosts and code stay. You can read or edit the file first:",
		s.file,
	}
	return plain.Visible(strings.Join(lines, "\n"))
}

// describeRedactions counts the marks in redacted content, and quotes what stands before the first few secrets.
func describeRedactions(content string) string {
	const mostQuoted, contextLength = 5, 40
	seen := map[string]bool{}
	var quotes []string
	for _, at := range regexp.MustCompile(`\[redacted \d+\]`).FindAllStringIndex(content, -1) {
		mark := content[at[0]:at[1]]
		if !seen[mark] && len(quotes) < mostQuoted {
			before := content[max(at[0]-contextLength, 0):at[0]]
			before = before[strings.LastIndexAny(before, "\n>")+1:]
			quotes = append(quotes, "\n            "+plain.Line(strings.ToValidUTF8(before, "")+mark))
		}
		seen[mark] = true
	}
	return fmt.Sprintf("%s, %s, %s, and the path of your home folder%s",
		plain.Count(len(seen), "secret"),
		plain.Count(strings.Count(content, "[email]"), "email"),
		plain.Count(strings.Count(content, "[image removed]"), "image"),
		strings.Join(quotes, ""))
}
