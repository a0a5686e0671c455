package checkpoint

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// mayHoldCode reports whether a folder with a secret's name could also be a package of the program, such as src/secrets.
func mayHoldCode(folder string) bool {
	return !strings.HasPrefix(folder, ".")
}

// isCode reports whether a file's name is that of source code or its documentation.
func isCode(name string) bool {
	return slices.Contains([]string{
		".c", ".cc", ".cjs", ".clj", ".cpp", ".cs", ".css", ".dart", ".erl", ".ex", ".go", ".h", ".hpp", ".hs", ".html",
		".java", ".js", ".jsx", ".kt", ".lua", ".m", ".md", ".mjs", ".ml", ".php", ".proto", ".py", ".rb", ".rs",
		".scala", ".svelte", ".swift", ".ts", ".tsx", ".vue", ".zig",
	}, strings.ToLower(path.Ext(name)))
}

func isPrivateKey(content []byte) bool {
	firstLine, _, _ := bytes.Cut(content[:min(len(content), 80)], []byte("\n"))
	return bytes.HasPrefix(firstLine, []byte("-----BEGIN")) && bytes.Contains(firstLine, []byte("PRIVATE KEY"))
}
