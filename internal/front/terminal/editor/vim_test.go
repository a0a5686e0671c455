package editor

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pith/pith/internal/front/terminal/input"
	. "github.com/pith/pith/internal/testkit"
)

const (
	escape    = "\x1b"
	ctrlR     = "\x12"
	backspace = "\b"
)

func newVim(text string, cursor int, history ...string) *Editor {
	e := newEditor(history...)
	e.UseVim(true)
	e.Escape()
	e.state = state{text: text, cursor: cursor}
	return e
}

// typeKeys takes keys as a terminal sends them.
func typeKeys(e *Editor, keys string) *Editor {
	named := map[string]string{ctrlR: "ctrl+r", backspace: "backspace", "\n": "ctrl+j", "\r": "enter"}
	for _, r := range keys {
		switch key := string(r); {
		case key == escape:
			e.Escape()
		case named[key] != "":
			e.Handle(input.Event{Key: named[key]})
		default:
			e.Handle(input.Event{Key: key, Text: key})
		}
	}
	return e
}

// A trial is keys that are typed at a place in a text.
type trial struct {
	Text   string
	Cursor int
	Keys   string
}

// vimScript plays each trial, and writes the text with a bar at the cursor.
const vimScript = `
set nocompatible encoding=utf-8 shiftwidth=2 expandtab nojoinspaces backspace=indent,eol,start belloff=all report=999
let results = []
for trial in json_decode(readfile('trials.json')[0])
  silent %delete _
  call setline(1, split(trial.Text, "\n", 1))
  call setreg('"', '')
  call setcharsearch({'char': ''})
  let &undolevels = &undolevels
  let before = split(strpart(trial.Text, 0, trial.Cursor), "\n", 1)
  call cursor([len(before), len(before[-1]) + 1, 0, strdisplaywidth(before[-1]) + 1])
  silent call feedkeys(trial.Keys, 'ntx')
  let lines = getline(1, '$')
  let lines[line('.') - 1] = strpart(getline('.'), 0, col('.') - 1) . '|' . strpart(getline('.'), col('.') - 1)
  call add(results, join(lines, "\n"))
endfor
call writefile([json_encode(results)], 'results.json')
quit!
`

func playInVim(t *testing.T, trials []trial) (results []string) {
	t.Helper()
	program, err := exec.LookPath("vim")
	Need(t, "vim", err)
	dir := t.TempDir()
	NoError(t, os.WriteFile(filepath.Join(dir, "trials.json"), []byte(JSON(trials)), 0o600))
	NoError(t, os.WriteFile(filepath.Join(dir, "play.vim"), []byte(vimScript), 0o600))
	cmd := exec.CommandContext(t.Context(), program, "-u", "NONE", "-i", "NONE", "-n", "--not-a-term", "-S", "play.vim")
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + dir, "TERM=dumb"}
	NoError(t, cmd.Run())
	NoError(t, json.Unmarshal([]byte(ReadFile(t, filepath.Join(dir, "results.json"))), &results))
	return results
}

// vimCommands returns the keys to compare. Esc ends each, and does nothing where a command has failed.
func vimCommands() []string {
	motions := strings.Fields(`h 3h l 3l 0 ^ $ 2$ g_ 4| j 2j k + - _ gg G 2G w 2w W e 3e E b 2b B ge gE fo 2fo Fo to To } %`)
	objects := strings.Fields(`iw aw iW aW i" a" i( a( 2i( i{ a] ip ap`)
	commands := strings.Fields(`x 3x X D 2D dd 2dd yyp YP 2yy3p ddp xp yw2P J gJ ~ 4~ rZ 3rZ >> 2<< gUU gUe gUb gUj g~~ guu 2d2w
		fo; fo;, to; To; $j $jj jj kk x. dw. dw2. dd. >>. rZl. xu dwdwuu dwdwuu^R "ayiww"_x"ap yiwwx"0P "ayl"Ayl"ap
		vd vjd Vd Vjd vlohd v$d veyP VyP vj> V2> vjJ veU Vj~ vlrZ vjD vld. Vd. yiwwvepp yyjVp yyvp yiwVp vVd Vvd
		i# a# I# A# o# O# 3i# 2o# s# 2s# S# C# cc# 2cc# R# R#^H^H vlc# Vc# A#^Hq^[j. i^H^H# i#^J#^[. cw#^[w. o#^[. 2a#^[3. R#^[l. ciw#^[u A#^[x.`)
	commands = append(commands, " ", "3 ", "d ", backspace)
	for _, motion := range motions {
		commands = append(commands, motion, "d"+motion, "c"+motion+"#", "y"+motion+"P", "v"+motion+"d")
	}
	for _, object := range objects {
		commands = append(commands, "d"+object, "c"+object+"#", "y"+object+"P", "v"+object+"d")
	}
	return commands
}

// trialsOf returns a command at every stride'th character of a text, from the first'th on.
func trialsOf(keys, text string, first, stride int) (trials []trial) {
	// A # stands for text to type. Where a command fails, Vim takes this text for one that changes nothing.
	keys = strings.NewReplacer("#", "zz", "^R", ctrlR, "^H", backspace, "^[", escape, "^J", "\n").Replace(keys)
	for i, u := range slices.Collect(units(text, 0, len(text))) {
		s := state{text: text, cursor: u.start}
		if (i+first)%stride == 0 && (!s.atLineEnd() || s.onEmptyLine()) {
			trials = append(trials, trial{Text: text, Cursor: u.start, Keys: keys + escape})
		}
	}
	return trials
}

func TestVimKeysDoWhatTheyDoInVim(t *testing.T) {
	texts := []string{
		"Fix foo.go, not café",
		"one two\n  föur  go\n\nso\nend of it",
		`go(a, (b) "c o") [x]`,
		"if {\n  do(o)\n}",
	}
	var trials []trial
	for i, keys := range vimCommands() {
		for _, text := range texts {
			trials = append(trials, trialsOf(keys, text, i, 3)...)
		}
	}
	// Vim has oddities with these near the end of a text, such as a { that goes forwards in the last line.
	const start = "aa bb, cc\n  dd ee\n\nff gg"
	for keys := range strings.FieldsSeq("{ d{ c{# v{d d3iw c2aw# v2awd 0viwiwd 3J J. x.u") {
		for _, try := range trialsOf(keys, start, 0, 1) {
			try.Text += " hh\nii jj\nkk ll\nmm"
			trials = append(trials, try)
		}
	}
	wrong := map[string]int{}
	for i, want := range playInVim(t, trials) {
		try := trials[i]
		e := newVim(try.Text, try.Cursor)
		start := withCursor(e)
		if got := withCursor(typeKeys(e, try.Keys)); got != want {
			wrong[try.Keys]++
			if wrong[try.Keys] <= 2 {
				t.Errorf("%q in %q gives %q, but in Vim %q", try.Keys, start, got, want)
			}
		}
	}
}

func TestVimKeysThatAreTheEditorsOwn(t *testing.T) {
	for name, test := range map[string]struct{ text, keys, want string }{
		"k goes through the history":        {"draft", "kk", "olde|r"},
		"j comes back to the draft":         {"draft", "lkj", "d|raft"},
		"a slash searches the history":      {"draft", "/old\r", "olde|r"},
		"a slash in no draft is a command":  {"", "/new", "/new|"},
		"a mark's name is not a command":    {"draft", "mxqx", "|draft"},
		"Enter ends a command":              {"draft", "d\rw", "draf|t"},
		"Enter makes no line in normal":     {`a\b`, "$\r", `a\|b`},
		"r takes Enter":                     {"a b", "lr\r", "a\n|b"},
		"a character is a grapheme cluster": {"👩‍👩‍👧e\u0301x", "lx0x", "|x"},
		"all that was typed is one step":    {"", "ione two" + escape + "u", "|"},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, withCursor(typeKeys(newVim(test.text, 0, "older", "newer"), test.keys)), test.want)
		})
	}
}

func TestVimKeepsAPasteWholeAndAClearedDraft(t *testing.T) {
	e := typeKeys(newVim("", 0), "ia ")
	paste := strings.Repeat("line\n", 20)
	pasteInto(e, paste)
	typeKeys(e, escape+"ylpgUU")
	Equal(t, e.Text(), "A "+paste+paste)

	typeKeys(e, "A more")
	e.SetText("")
	typeKeys(e, escape+"u")
	Equal(t, e.Text(), "A "+paste+paste+" more")
}

func TestTheViewHasTheSelection(t *testing.T) {
	view := typeKeys(newVim("ab cd\n\nef gh", 3), "vjj0").View(20, 5)
	var selected []string
	for i, row := range view.Rows {
		selected = append(selected, row[view.Selected[i][0]:view.Selected[i][1]])
	}
	Equal(t, strings.Join(selected, "|"), "cd| |e")
}

func TestRandomVimKeysKeepTheDraftSound(t *testing.T) {
	keys := strings.Split("hjkl0^$|+-_gGwWbBeEfFtT;,{}%()[]\"'dcy<>~uUxXDCsSYiaIAoORrpPJvV.23 /é\u0301👧\n\r\b\x12\x1b\x1b\x1b\x1b\x1b\x1b", "")
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		e := newVim("a (b\u0301 'c')\n\n\t日本 {\n}", 0, "older\nprompt")
		var played []string
		for range 200 {
			key := keys[random.IntN(len(keys))]
			played = append(played, key)
			typeKeys(e, key)
			if random.IntN(50) == 0 {
				pasteInto(e, strings.Repeat("\n", 11))
			}
			e.View(12, 4)
			isOnUnit := e.cursor == len(e.text) || unitAt(e.text, e.cursor).start == e.cursor
			if !utf8.ValidString(e.Text()) || !isOnUnit {
				t.Fatalf("%q leaves %q", played, withCursor(e))
			}
		}
	}
}
