package market

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/envfile"
)

const (
	pageSize    = 10
	requestTime = 10 * time.Second
	maxAnswer   = 8 << 20
)

// Online searches the MCP registry and the skills directory.
type Online struct {
	HTTP *http.Client
	// Registry and Directory are base URLs, or "" for the public ones.
	Registry, Directory string
	Offline             bool
	Curated             Curated
}

// Page is some results. Next, unless it is "", is the cursor for more.
type Page struct {
	Offers []Offer
	Next   string
}

func (o Online) get(ctx context.Context, base, path string, answer any) error {
	if o.Offline {
		return errors.New("pith is offline")
	}
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(base, "/")+path, nil)
	if err != nil {
		return err
	}
	resp, err := o.HTTP.Do(req)
	if err != nil {
		return fmt.Errorf("%s cannot be reached; you may be offline (%w)", req.URL.Host, cmp.Or(errors.Unwrap(err), err))
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", req.URL.Host, resp.Status)
	}
	if jsonio.Read(io.LimitReader(resp.Body, maxAnswer), answer) != nil {
		return fmt.Errorf("the answer of %s cannot be read", req.URL.Host)
	}
	return nil
}

func (o Online) registry() string {
	return cmp.Or(o.Registry, "https://registry.modelcontextprotocol.io")
}

// Servers searches the names in the registry. It leaves out what is deleted, or cannot be run.
func (o Online) Servers(ctx context.Context, query, cursor string) (Page, error) {
	var answer struct {
		Servers  []listing `json:"servers"`
		Metadata struct {
			Next string `json:"nextCursor"`
		} `json:"metadata"`
	}
	parameters := url.Values{"search": {query}, "limit": {strconv.Itoa(pageSize)}, "version": {"latest"}}
	if cursor != "" {
		parameters.Set("cursor", cursor)
	}
	err := o.get(ctx, o.registry(), "/v0.1/servers?"+parameters.Encode(), &answer)
	page := Page{Next: answer.Metadata.Next}
	for _, l := range answer.Servers {
		if offer, ok := l.offer(o.Curated); ok {
			page.Offers = append(page.Offers, offer)
		}
	}
	return page, err
}

// Server returns the latest version of the server that has this name in the registry.
func (o Online) Server(ctx context.Context, name string) (Offer, error) {
	var l listing
	if err := o.get(ctx, o.registry(), "/v0.1/servers/"+url.PathEscape(name)+"/versions/latest", &l); err != nil {
		return Offer{}, err
	}
	offer, ok := l.offer(o.Curated)
	if !ok {
		return offer, errors.New("it is deleted, reads a variable that it does not name, or " +
			"has neither a remote nor a package of npm, PyPI, Go or OCI that speaks over stdio")
	}
	return offer, nil
}

// Skills searches the skills directory. The directory has no pages, so one long answer is cut into pages here.
func (o Online) Skills(ctx context.Context, query, cursor string) (page Page, err error) {
	var answer struct {
		Skills []struct {
			ID       string `json:"id"`
			SkillID  string `json:"skillId"`
			Name     string `json:"name"`
			Source   string `json:"source"`
			Installs int    `json:"installs"`
		} `json:"skills"`
	}
	// The first page has no cursor, which gives zero.
	start, _ := strconv.Atoi(cursor)
	parameters := url.Values{"q": {query}, "limit": {strconv.Itoa(start + pageSize + 1)}}
	err = o.get(ctx, cmp.Or(o.Directory, "https://skills.sh"), "/api/search?"+parameters.Encode(), &answer)
	if len(answer.Skills) > start+pageSize {
		answer.Skills = answer.Skills[:start+pageSize]
		page.Next = strconv.Itoa(start + pageSize)
	}
	for _, found := range answer.Skills[min(start, len(answer.Skills)):] {
		skill := envfile.Skill{Name: cmp.Or(found.SkillID, found.Name), Package: cmp.Or(found.Source, found.ID)}
		if envfile.CheckSkillName(skill.Name) == nil && isPlain(skill.Package) {
			page.Offers = append(page.Offers, Offer{
				Name:        skill.Name,
				Description: fmt.Sprintf("%s, %d installs", skill.Package, found.Installs),
				Skill:       &skill,
			})
		}
	}
	return page, err
}

// isPlain reports whether a name from a stranger can stand in a command line as one operand.
func isPlain(name string) bool {
	return name != "" && name[0] != '-' && !strings.ContainsAny(name, " \t\n\\'\"$`;&|")
}
