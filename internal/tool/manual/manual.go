// Package manual takes pith's documentation from a session, which embeds it, to the read tool.
package manual

import (
	"context"
	"io/fs"
)

// Prefix starts the paths that name a page.
const Prefix = "pith://"

type key struct{}

// With returns a context whose tool calls can read pages.
func With(ctx context.Context, pages fs.FS) context.Context {
	return context.WithValue(ctx, key{}, pages)
}

// Pages returns those of [With], or nil.
func Pages(ctx context.Context) fs.FS {
	pages, _ := ctx.Value(key{}).(fs.FS)
	return pages
}
