package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pith/pith/internal/output"
)

// Write returns the tool that creates or replaces a file.
func Write() Tool {
	return Tool{
		Name:        "write",
		Summary:     "Create or overwrite a file",
		Description: "Create a file or replace all of its content. Makes missing folders. To change part of a file, use edit.",
		Parameters: []byte(`{"type":"object","required":["path","content"],"properties":{` +
			`"path":{"type":"string"},"content":{"type":"string"}}}`),
		Repair: renaming(pathParameter(), parameter{"content", "contents", "text", "fileText", "fileContent"}),
		Run:    runWrite,
	}
}

func runWrite(ctx context.Context, call Call) (Result, error) {
	args, err := decode[struct {
		Path    string `json:"path"`
		Content string `json:"content"`
		// Append is not offered, but to overlook it would destroy the file.
		Append any `json:"append"`
	}](call)
	if err != nil {
		return Result{}, err
	}
	if err := checkPath(args.Path); err != nil {
		return Result{}, err
	}
	if strings.EqualFold(fmt.Sprint(args.Append), "true") {
		return Result{}, errors.New("write cannot append; use edit, or >> in bash")
	}
	if strings.HasSuffix(args.Path, "/") {
		return Result{}, fmt.Errorf("%s names a folder; add the file's name", args.Path)
	}
	// People mention a file as @name, and models copy the sign.
	if top, _, _ := strings.Cut(args.Path, "/"); strings.HasPrefix(top, "@") {
		if _, err := call.Sandbox.Stat(ctx, top); errors.Is(err, fs.ErrNotExist) {
			return Result{}, fmt.Errorf("drop the @ from %s, or write ./%[1]s if it is part of the name", args.Path)
		}
	}
	if err := call.Sandbox.WriteFile(ctx, args.Path, []byte(args.Content)); err != nil {
		return Result{}, err
	}
	return Text(fmt.Sprintf("Wrote %s to %s", output.Size(int64(len(args.Content))), args.Path)), nil
}
