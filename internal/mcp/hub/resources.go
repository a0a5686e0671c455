package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/tool"
)

const (
	listResources = "list_mcp_resources"
	listTemplates = "list_mcp_resource_templates"
	readResource  = "read_mcp_resource"
)

type resourceArguments struct {
	Server string `json:"server"`
	Cursor string `json:"cursor"`
	URI    string `json:"uri"`
}

// resourceEntry is a resource or a template, as it is listed for the model.
type resourceEntry struct {
	Server      string `json:"server"`
	URI         string `json:"uri,omitzero"`
	Template    string `json:"uriTemplate,omitzero"`
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	MIMEType    string `json:"mimeType,omitzero"`
}

// pager returns one page of a server's list.
type pager func(ctx context.Context, s *Server, cursor string) (page []resourceEntry, next string, err error)

func (v *view) resourceTools() []tool.Tool {
	const paging = `{"type":"object","properties":{"server":{"type":"string"},"cursor":{"type":"string"}}}`
	return []tool.Tool{
		{
			Name:        listResources,
			Description: "List the resources (files, documents, data) of MCP servers.",
			Parameters:  []byte(paging),
			Run:         v.lister(resourcePage),
			Harmless:    true,
			ReadOnly:    true,
		},
		{
			Name:        listTemplates,
			Description: "List the URI templates for further resources of MCP servers.",
			Parameters:  []byte(paging),
			Run:         v.lister(templatePage),
			Harmless:    true,
			ReadOnly:    true,
		},
		{
			Name:        readResource,
			Description: "Read a resource of an MCP server.",
			Run:         v.read,
			ReadOnly:    true,
			Parameters:  []byte(`{"type":"object","properties":{"server":{"type":"string"},"uri":{"type":"string"}},"required":["server","uri"]}`),
		},
	}
}

func resourcePage(ctx context.Context, s *Server, cursor string) (page []resourceEntry, next string, err error) {
	answer, err := s.Resources(ctx, cursor)
	if err != nil {
		return nil, "", err
	}
	for _, r := range answer.Resources {
		if r != nil {
			page = append(page, resourceEntry{
				Server:      s.Name,
				URI:         r.URI,
				Name:        r.Name,
				Description: r.Description,
				MIMEType:    r.MIMEType,
			})
		}
	}
	return page, answer.NextCursor, nil
}

func templatePage(ctx context.Context, s *Server, cursor string) (page []resourceEntry, next string, err error) {
	answer, err := s.Templates(ctx, cursor)
	if err != nil {
		return nil, "", err
	}
	for _, t := range answer.ResourceTemplates {
		if t != nil {
			page = append(page, resourceEntry{
				Server:      s.Name,
				Template:    t.URITemplate,
				Name:        t.Name,
				Description: t.Description,
				MIMEType:    t.MIMEType,
			})
		}
	}
	return page, answer.NextCursor, nil
}

// resourceServers returns the named server, or all whose resources the model may see.
func (v *view) resourceServers(name string) ([]*Server, error) {
	servers := slices.DeleteFunc(v.visible(), func(s *Server) bool { return s.Exposure == Hidden || v.excludes(toolPrefix(s.Name)) })
	if server := v.Server(name); slices.Contains(servers, server) {
		return []*Server{server}, nil
	}
	if name != "" {
		return nil, fmt.Errorf("there is no MCP server %q with resources; %s names them", name, listResources)
	}
	return servers, nil
}

// lister returns the Run function of a tool that lists one page from each server.
func (v *view) lister(fetch pager) func(context.Context, tool.Call) (tool.Result, error) {
	return func(ctx context.Context, call tool.Call) (tool.Result, error) {
		var args resourceArguments
		_ = jsonio.Unmarshal(call.Arguments, &args) // The pipeline has validated the arguments.
		servers, err := v.resourceServers(args.Server)
		if err != nil {
			return tool.Result{}, err
		}
		r := newResultBuilder(ctx, call, "")
		errs := awaitAll(ctx, servers)
		for _, s := range servers {
			if !s.Offer().Resources {
				continue
			}
			page, next, err := fetch(ctx, s, args.Cursor)
			errs = append(errs, s.Explain(err))
			for _, entry := range page {
				isApp := strings.HasPrefix(entry.URI+entry.Template, "ui://") || strings.Contains(entry.MIMEType, "profile=mcp-app")
				if !isApp {
					r.addText(string(jsonio.MustMarshal(entry)))
				}
			}
			if next != "" {
				r.addText(fmt.Sprintf("[There are more: pass server %q and cursor %q.]", s.Name, next))
			}
		}
		if err := errors.Join(errs...); err != nil {
			if len(r.texts) == 0 {
				return tool.Result{}, err
			}
			r.addText("[" + err.Error() + "]")
		}
		return r.finish(), nil
	}
}

func (v *view) read(ctx context.Context, call tool.Call) (tool.Result, error) {
	var args resourceArguments
	_ = jsonio.Unmarshal(call.Arguments, &args) // The pipeline has validated the arguments.
	servers, err := v.resourceServers(args.Server)
	if err != nil || len(servers) != 1 {
		return tool.Result{}, fmt.Errorf("name the server of the resource, as %s gives it", listResources)
	}
	answer, err := servers[0].Read(ctx, args.URI)
	if err != nil {
		return tool.Result{}, servers[0].Explain(err)
	}
	r := newResultBuilder(ctx, call, servers[0].Name)
	for _, contents := range answer.Contents {
		r.addResource(contents)
	}
	return r.finish(), nil
}
