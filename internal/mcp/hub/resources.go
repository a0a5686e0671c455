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

type listArguments struct {
	tool.Compact
	Server string `json:"server,omitzero"`
	Cursor string `json:"cursor,omitzero"`
}

type readArguments struct {
	tool.Compact `jsonschema:"keywords=properties,required"`
	Server       string `json:"server"`
	URI          string `json:"uri"`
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

func (v *view) newResourceTools() []tool.Tool {
	read := tool.Func(readResource, "Read a resource of an MCP server.", v.read)
	read.ReadOnly = true
	return []tool.Tool{
		v.listTool(listResources, "List the resources (files, documents, data) of MCP servers.", resourcePage),
		v.listTool(listTemplates, "List the URI templates for further resources of MCP servers.", templatePage),
		read,
	}
}

func (v *view) listTool(name, description string, fetch pager) tool.Tool {
	t := tool.Func(name, description, func(ctx context.Context, call tool.Call, args listArguments) (tool.Result, error) {
		return v.list(ctx, call, args, fetch)
	})
	t.Harmless = true
	t.ReadOnly = true
	return t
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

// list returns one page from each server.
func (v *view) list(ctx context.Context, call tool.Call, args listArguments, fetch pager) (tool.Result, error) {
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

func (v *view) read(ctx context.Context, call tool.Call, args readArguments) (tool.Result, error) {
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
