package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pith/pith/internal/testkit"
)

func show(words []Word) string {
	var texts []string
	for _, word := range words {
		texts = append(texts, word.Text)
		if !word.Known {
			texts[len(texts)-1] = "?"
		}
	}
	return strings.Join(texts, ",")
}

// summary has the direct commands, the indirect ones in brackets, and the redirections.
func summary(s *Script) string {
	var parts []string
	for _, c := range s.Commands {
		parts = append(parts, show(c.Words))
		if c.Indirect {
			parts[len(parts)-1] = "(" + show(c.Words) + ")"
		}
	}
	for sign, words := range map[string][]Word{"<": s.Reads, ">": s.Writes} {
		if len(words) > 0 {
			parts = append(parts, sign+show(words))
		}
	}
	if s.Hidden != "" {
		return "hidden"
	}
	if s.Unsure != "" {
		parts = append(parts, "unsure")
	}
	return strings.Join(parts, " ")
}

func TestParse(t *testing.T) {
	for source, want := range map[string]string{
		"a 1 && b || c; d | e |& f &\ng":      "a,1 b c d e f g",
		`t'ou'"ch" a\ b "x\y" ""`:             `touch,a b,x\y,`,
		"a $(b `c`) <(d) \"$x\" *.go {1,2}":   "a,?,?,?,?,? b,? c d",
		`a "$V" $V x"${V}"`:                   "a,1 2,1,2,x1 2",
		`V=3; a "$V"`:                         "a,? unsure",
		"a >o 2>&1 >>p &>q >/dev/null >&r":    "a >o,p,q,r",
		"a <i":                                "a <i",
		"a <<E\n$(b)\nE\nc <<'E'\n$(d)\nE":    "a b c",
		"timeout -s INT 5 nice -n 1 a b":      "(timeout,-s,INT,5,nice,-n,1,a,b) (nice,-n,1,a,b) a,b",
		"a | xargs b":                         "a (xargs,b) b,?",
		"sudo -u me a":                        "sudo,-u,me,a (me,a) (a)",
		`find . -exec a {} +`:                 "find,.,-exec,a,{},+ (a,{})",
		`bash -ec 'a; b >o'`:                  "bash,-ec,a; b >o (a) (b) >o unsure",
		`for f in x; do a "$f"; done; n=1`:    "a,?",
		"a $((1+2))":                          "a,?",
		"a $((n))":                            "a,? unsure",
		"PATH=.; a":                           "a unsure",
		"f() { a; }":                          "a unsure",
		`printf -v 'x[$(a)]' 1`:               "printf,-v,x[$(a)],1 unsure",
		"$x":                                  "hidden",
		`$'\x61'`:                             "hidden",
		`eval "$x"`:                           "hidden",
		"a | sh":                              "hidden",
		`env "$x"`:                            "hidden",
		"a 'b":                                "hidden",
		"a\r\nb":                              "hidden",
		"a #\\\nb":                            "hidden",
		`a "${x:-'$(b)'}"`:                    "hidden",
		`a >&'$(b)'`:                          "hidden",
		"a <<E\nE\\\n\nb\nE":                  "hidden",
		"a " + strings.Repeat("b", MaxScript): "hidden",
	} {
		t.Run(fmt.Sprintf("%.40s", source), func(t *testing.T) {
			if got := summary(Parse(source, map[string]string{"V": "1 2"})); got != want {
				t.Errorf("%.60q: got %q, want %q", source, got, want)
			}
		})
	}
}

func TestReadsOnly(t *testing.T) {
	readOnly := []string{
		"ls -la", "cat a", "grep -rn x .", "find . -name a", "git log -5", "git branch -a", "sed -n 1,5p a", `echo "$x"`, "sort -u a",
	}
	others := []string{
		"find . -delete", "find $x", "git -c a=b log", "git log --outp=a", "git branch new", "git push", "sed -n 1wb a", "sed -i s/a/b/ c", "sort -uo a",
		"uniq a b", "rg --pre a b", "X=1 ls", "./ls", "cat $x", "python3 a", "grep -f/a b", "cd",
	}
	for _, source := range slices.Concat(readOnly, others) {
		t.Run(source, func(t *testing.T) {
			testkit.Equal(t, Parse(source, nil).Commands[0].ReadsOnly(), slices.Contains(readOnly, source))
		})
	}
}

// pieces have no slash and name no real program, so that a script of them is harmless.
var pieces = []string{
	"a", "b", "c ", " ", " ", " ", "\n", ";", "&&", "||", "|", "&", "'", "'", `"`, `"`, `\`, "\\\n", "$", "$(", ")", "(", "`", "{", "}", "{ ", ";}", ",", "..", "1",
	"${x", "${x:-", "${x#", "$x", "x=", "x='b[$(c)]';", "$((", "))", "$[", "[", "]", "[[ ", " ]]", " -eq ", "$'", `$"`, "#", "<", ">", ">>", ">&", "<(", ">(", "<<E", "<<'E'",
	"<<-E", "<<<", "\nE\n", "\nE", "\t", "E", "*", "?", "!", "@", "=", ":", "-", "~", "eval ", "command ", "builtin ", "time ", "if ", ";then ", ";fi", "for x in ", ";do ", ";done",
	"case ", " in ", ";;", "esac", "printf ", "-v ", "test ", "read ", "export ", "f()", "trap ", " EXIT", "$V", "${V}", "2", "é",
}

// FuzzParse has bash run each script of which Parse is sure, and wants all that
// it ran and wrote to have been foretold.
func FuzzParse(f *testing.F) {
	bash, err := exec.LookPath("bash")
	testkit.Need(f, "bash", err)
	const foretold = "a b\n"
	random := uint32(1)
	for range 3000 {
		seed := make([]byte, 3+random%9)
		for i := range seed {
			random = random*1664525 + 1013904223
			seed[i] = byte(random >> 24)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, choices []byte) {
		Parse(string(choices), nil) // it must not panic
		var source strings.Builder
		source.WriteString("a ")
		for _, choice := range choices {
			source.WriteString(pieces[int(choice)%len(pieces)])
		}
		script := Parse(source.String(), map[string]string{"V": foretold})
		if script.Unsure != "" || strings.Contains(source.String(), "..") && strings.Count(source.String(), "1")+strings.Count(source.String(), "2") > 3 {
			return
		}
		ran, written := runInBash(t, bash, source.String(), "V="+foretold)
		for _, words := range ran {
			if !slices.ContainsFunc(script.Commands, func(c Command) bool { return fits(c.Words, words) }) {
				t.Errorf("%q ran %q, which is not in: %s", source.String(), words, summary(script))
			}
		}
		for _, name := range written {
			if !slices.ContainsFunc(script.Writes, func(w Word) bool { return fits([]Word{w}, []string{name}) }) {
				t.Errorf("%q wrote %q, which is not in: %s", source.String(), name, summary(script))
			}
		}
	})
}

func fits(foretold []Word, words []string) bool {
	for i, word := range foretold {
		if !word.Known {
			return true
		}
		if i == len(words) || word.Text != words[i] {
			return false
		}
	}
	return len(foretold) == len(words)
}

// runInBash gives bash no programs, and records the commands that it does not find.
func runInBash(t *testing.T, bash, source, variable string) (ran [][]string, written []string) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
	defer cancel()
	log, logged, err := os.Pipe()
	testkit.NoError(t, err)
	defer log.Close()
	cmd := exec.CommandContext(ctx, bash, "--norc", "-c", source)
	cmd.Dir = t.TempDir()
	cmd.ExtraFiles = append(make([]*os.File, 6), logged)
	cmd.Env = []string{"PATH=" + filepath.Join(cmd.Dir, "none"), "HOME=~", variable,
		`BASH_FUNC_command_not_found_handle%%=() { local IFS=$'\037'; local all="$*"; builtin printf '%s\036' "${all//$'\n'/$'\035'}" >&9; }`}
	testkit.NoError(t, errors.Join(cmd.Start(), logged.Close()))
	records, err := io.ReadAll(log) // to the end of what runs in the background
	testkit.NoError(t, err)
	_ = cmd.Wait() // most of these scripts fail
	for record := range strings.SplitSeq(strings.ReplaceAll(string(records), "\035", "\n"), "\036") {
		if record != "" {
			ran = append(ran, strings.Split(record, "\037"))
		}
	}
	entries, err := os.ReadDir(cmd.Dir)
	testkit.NoError(t, err)
	for _, entry := range entries {
		written = append(written, entry.Name())
	}
	return ran, written
}
