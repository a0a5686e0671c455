package checkpoint

import (
	"cmp"
	"fmt"
	"strings"
)

// Patch returns the changes in git's format. Those that the format cannot hold are named in comments at the top, which git skips.
// So are those that may be someone else's.
func Patch(files []File) string {
	var comments, patch strings.Builder
	for _, file := range files {
		text := file.patch()
		if text == "" {
			fmt.Fprintf(&comments, "# Not in this patch: %s (%s)\n", file.name, file.note())
		} else if file.Uncertain() {
			fmt.Fprintf(&comments, "# Changed while a command ran: %s\n", file.name)
		}
		patch.WriteString(text)
	}
	return comments.String() + patch.String()
}

// patch returns "" for a change that cannot be written as text.
func (f File) patch() string {
	if f.hidden != "" {
		return ""
	}
	if f.changesKind() { // Git takes that only as a removal and a new file.
		removal, addition, _ := strings.Cut(f.Hunks, "@@ -0,0 ")
		if addition != "" {
			addition = "@@ -0,0 " + addition
		}
		return File{Path: f.Path, before: f.before, Hunks: removal}.patch() + File{Path: f.Path, after: f.after, Hunks: addition}.patch()
	}
	from := gitQuote("a/" + cmp.Or(f.From, f.Path))
	to := gitQuote("b/" + f.Path)
	header := "diff --git " + from + " " + to + "\n"
	var facts string
	switch {
	case !f.before.hasContent():
		facts = "new file mode " + gitMode(f.after) + "\n"
		from = "/dev/null"
	case !f.after.hasContent():
		facts = "deleted file mode " + gitMode(f.before) + "\n"
		to = "/dev/null"
	case gitMode(f.before) != gitMode(f.after):
		facts = "old mode " + gitMode(f.before) + "\nnew mode " + gitMode(f.after) + "\n"
	}
	if f.From != "" {
		facts += "rename from " + gitQuote(f.From) + "\nrename to " + gitQuote(f.Path) + "\n"
	}
	switch {
	case f.Hunks != "":
		return header + facts + "--- " + endName(from) + "\n+++ " + endName(to) + "\n" + f.Hunks
	case facts != "":
		return header + facts
	}
	return ""
}

func gitMode(s state) string {
	switch {
	case s.Kind == kindLink:
		return "120000"
	case s.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// endName marks with a tab where a name with spaces ends.
func endName(name string) string {
	if strings.Contains(name, " ") {
		return name + "\t"
	}
	return name
}

// gitQuote writes a name as git does: in quotes and with octal escapes, if it has more than plain ASCII.
func gitQuote(name string) string {
	var b strings.Builder
	for _, c := range []byte(name) {
		switch {
		case c == '"' || c == '\\':
			b.Write([]byte{'\\', c})
		case c < ' ' || c > '~':
			fmt.Fprintf(&b, `\%03o`, c)
		default:
			b.WriteByte(c)
		}
	}
	if b.Len() == len(name) {
		return name
	}
	return `"` + b.String() + `"`
}
