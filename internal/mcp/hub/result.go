package hub

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/internal/tool/picture"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// maxText is the most text of one result that reaches the model.
const maxText = 20 << 10

// resultBuilder collects the content that a server returns, as texts and images for the model.
type resultBuilder struct {
	ctx    context.Context
	call   tool.Call
	server string
	// textOnly saves images like other files.
	textOnly bool
	texts    []string
	images   llm.Content
}

func newResultBuilder(ctx context.Context, call tool.Call, server string) *resultBuilder {
	return &resultBuilder{ctx: ctx, call: call, server: server}
}

func (r *resultBuilder) addText(text string) { r.texts = append(r.texts, text) }

func (r *resultBuilder) add(block sdk.Content) {
	switch block := block.(type) {
	case *sdk.TextContent:
		r.addText(block.Text)
	case *sdk.ImageContent:
		r.addFile(block.MIMEType, block.Data)
	case *sdk.AudioContent:
		r.addFile(block.MIMEType, block.Data)
	case *sdk.EmbeddedResource:
		r.addResource(block.Resource)
	case *sdk.ResourceLink:
		about := strings.TrimSpace(block.Name + " " + block.Description)
		if r.server == "" {
			r.addText(fmt.Sprintf("[Resource %s: %s]", block.URI, about))
			return
		}
		r.addText(fmt.Sprintf("[Resource %s: %s. Read it with %s, server %q.]", block.URI, about, readResource, r.server))
	}
}

func (r *resultBuilder) addResource(resource *sdk.ResourceContents) {
	switch {
	case resource == nil:
	case resource.Blob == nil:
		r.addText(resource.Text)
	case strings.HasPrefix(resource.MIMEType, "text/") && utf8.Valid(resource.Blob):
		r.addText(string(resource.Blob))
	default:
		r.addFile(resource.MIMEType, resource.Blob)
	}
}

// addFile passes an image on, and saves anything else where the tools can reach it.
func (r *resultBuilder) addFile(mimeType string, data []byte) {
	if !r.textOnly && picture.Sniff(data) {
		if image, err := picture.Load(data, true); err == nil {
			r.images = append(r.images, image)
			return
		}
	}
	_, extension, _ := strings.Cut(mimeType, "/")
	if extension == "" || len(extension) > 5 || identifier(extension) != extension {
		extension = "bin"
	}
	file, path, err := r.call.Sandbox.CreateTemp(r.ctx, "pith-mcp-*."+extension)
	if err == nil {
		_, err = file.Write(data)
		err = errors.Join(err, file.Close())
	}
	outcome := "is saved as " + path
	if err != nil {
		outcome = "could not be saved: " + err.Error()
	}
	r.addText(fmt.Sprintf("[A file (%s, %s) %s]", mimeType, output.Size(int64(len(data))), outcome))
}

func (r *resultBuilder) finish() tool.Result { return Result(r.ctx, r.call, r.texts, r.images) }

// Split returns the texts and the images of content from a server that is not a hub's.
// Any other file is saved, and a text says where.
func Split(ctx context.Context, call tool.Call, content []sdk.Content) (texts []string, images llm.Content) {
	r := newResultBuilder(ctx, call, "")
	for _, block := range content {
		r.add(block)
	}
	return r.texts, r.images
}

// Result puts texts and images together. If the text is too long, its middle is cut out
// and the whole text is saved to a file. A script gets all of it.
func Result(ctx context.Context, call tool.Call, texts []string, images llm.Content) tool.Result {
	text := strings.Join(texts, "\n")
	if !callctx.WantsData(ctx) {
		text = output.Ends(ctx, call.Sandbox, text, min(maxText, output.ByteCap(call.MaxBytes)))
	}
	if text == "" && len(images) > 0 {
		return tool.Result{Content: images}
	}
	if text == "" {
		text = "(no output)"
	}
	return tool.Result{Content: append(llm.Content{llm.Text(text)}, images...)}
}
