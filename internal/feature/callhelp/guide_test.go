package callhelp_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pith/pith/internal/app"
	. "github.com/pith/pith/internal/testkit"
)

// answer has a function choose each reply.
func (p *project) answer(choose func(*Request) Reply) {
	p.script.Always(func(w http.ResponseWriter, r *Request) { choose(r)(w, r) })
}

func heldReadOf(name string) Reply { return held("read", fmt.Sprintf(`{"path": %q}`, name)) }

func TestTheModelIsAskedWhatAnUnclearRequestIsAfter(t *testing.T) {
	for name, c := range map[string]struct{ request, aim string }{
		"a report of a bug":        {"first() gives the wrong number", "fix a bug"},
		"another language":         {"a.py: first debe devolver 3", "edit a file"},
		"an order taken for a run": {"Add a fallback to first()", "run a program"},
		"a need taken for a run":   {"We need first() to give 3", "run a program"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, plainLlama, "", aim(c.aim), heldRead, rewrote, done)
			p.Enter(c.request)
			Equal(t, p.constraints(), "aim, read, files, answer")
			Equal(t, p.read("a.py"), fixed)
			Contains(t, p.script.Requests()[0].Chat(), c.request, "What does the user want")
			Lacks(t, p.script.Last().Chat(), "What does the user want", "The user wants me to")
			Equal(t, strings.Join(p.Answers, "|"), "Done.")
		})
	}
	for name, c := range map[string]struct {
		request string
		reading Reply
	}{
		"small talk":         {"Thanks", aim("chat")},
		"a command":          {"Run the tests", aim("run a program")},
		"a reply of no form": {"Thanks", Say("Well")},
		"a failure":          {"Thanks", Fail(400, "no")},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, plainLlama, "", c.reading, done)
			p.Enter(c.request)
			Equal(t, p.constraints(), "aim, free")
		})
	}
	t.Run("again after the server has failed", func(t *testing.T) {
		p := newProject(t, plainLlama, "", Fail(502, "down"), aim("fix a bug"), heldRead, rewrote, done)
		p.Enter("first() gives the wrong number")
		Equal(t, p.constraints(), "aim, aim, read, files, answer")
	})
	t.Run("not if it needs no guide", func(t *testing.T) {
		p := newProject(t, parsingLlama, "", done)
		p.Enter("Thanks")
		Equal(t, p.constraints(), "free")
	})
}

// shop has too many files to be read whole.
var shop = map[string]string{
	"CHANGELOG.md":       "# Changes\n",
	"web/pager.py":       "def page_count(total):\n    return total // 10\n",
	"web/views.py":       "from web.pager import page_count\n\nFOOTER = page_count(21)\n",
	"billing/tax.py":     "RATE = 19\n\n\ndef gross(net):\n    return net * RATE\n",
	"deploy.yaml":        "worker:\n  replicas: 2\n",
	"tests/test_sums.py": "from billing.tax import gross\n\nassert gross(1) == 20\n",
	"vendor/lib/page.py": "def page_count(total):\n    return 0\n",
}

// forcedRead returns the file that a request makes the model read.
func forcedRead(r *Request) (name string, ok bool) {
	match := regexp.MustCompile(`"path":\{"enum":\["([^"]+)"\]`).FindStringSubmatch(r.Field("response_format"))
	if match == nil {
		return "", false
	}
	return match[1], true
}

// rewritable returns the files that a request lets the model rewrite.
func rewritable(r *Request) (names []string) {
	for _, match := range regexp.MustCompile(`Here is (?:the updated )?([^\s,:]+)`).FindAllStringSubmatch(r.Field("grammar"), -1) {
		names = append(names, match[1])
	}
	return names
}

// follow plays a model that reads each file that it must. It returns those, and the ones that it may then rewrite.
func follow(p *project, request string) (read, editable string) {
	var reads, names []string
	p.answer(func(r *Request) Reply {
		if name, ok := forcedRead(r); ok {
			reads = append(reads, name)
			return heldReadOf(name)
		}
		if names == nil {
			names = rewritable(r)
		}
		return done
	})
	p.Enter(request)
	return strings.Join(reads, " "), strings.Join(names, " ")
}

func TestTheGuideFindsTheFilesOfARequest(t *testing.T) {
	for name, c := range map[string]struct{ request, read, editable string }{
		"by a definition":          {"Fix page_count()", "web/pager.py", "web/pager.py"},
		"by a word in it":          {"Scale the worker to 5 replicas", "deploy.yaml", "deploy.yaml"},
		"by its name":              {"Add a line to the changelog", "CHANGELOG.md", "CHANGELOG.md"},
		"without its folder":       {"Fix tax.py", "billing/tax.py", "billing/tax.py"},
		"by a traceback":           {"Fix this:\n```\n  File \"DIR/billing/tax.py\", line 5\nNameError\n```", "billing/tax.py", "billing/tax.py"},
		"by the failing test":      {"Make the failing tests pass", "tests/test_sums.py billing/tax.py", "billing/tax.py"},
		"for a renaming":           {"Rename the function gross to with_tax", "billing/tax.py tests/test_sums.py", "billing/tax.py tests/test_sums.py"},
		"to go by":                 {"Convert deploy.yaml into deploy.json", "deploy.yaml", "deploy.json"},
		"to tell of":               {"Write the value of RATE to answer.txt", "billing/tax.py", "answer.txt"},
		"to move code from":        {"Move gross from tax.py into prices.py", "billing/tax.py", "prices.py billing/tax.py"},
		"not for a name in code":   {"Add a new console.log to tax.py", "billing/tax.py", "billing/tax.py"},
		"but one that is to stay":  {"Fix tax.py and pager.py, don't touch views.py", "billing/tax.py web/pager.py web/views.py", "billing/tax.py web/pager.py"},
		"but two that are to stay": {"Rename gross to total, do NOT touch views.py or pager.py", "web/views.py web/pager.py billing/tax.py tests/test_sums.py", "billing/tax.py tests/test_sums.py"},
		"a test that changes":      {"Change test_sums.py to pass a password", "tests/test_sums.py billing/tax.py", "tests/test_sums.py billing/tax.py"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, plainLlama, "")
			for name, text := range shop {
				p.write(name, text)
			}
			read, editable := follow(p, strings.ReplaceAll(c.request, "DIR", p.dir))
			Equal(t, read, c.read)
			Equal(t, editable, c.editable)
		})
	}
	t.Run("from the request before", func(t *testing.T) {
		p := newProject(t, plainLlama, "")
		for name, text := range shop {
			p.write(name, text)
		}
		follow(p, "What does tax.py do?")
		read, _ := follow(p, "Fix it")
		Equal(t, read, "billing/tax.py")
	})
}

func TestAFileThatARenamingHasMissedIsAskedForOnce(t *testing.T) {
	renamed := strings.ReplaceAll(source, "first", "start")
	p := newProject(t, plainLlama, "", heldRead, heldReadOf("b.py"), Say(block("a.py", renamed)), Say(block("b.py", "a.start()\n")), done)
	p.write("b.py", "a.first()\n")
	p.Enter("Rename first to start")
	Contains(t, p.script.Requests()[3].Latest(), "b.py is still to do")
	Equal(t, p.read("a.py")+p.read("b.py"), renamed+"a.start()\n")
}

func TestOfALongFileOnlyAnExcerptIsRewritten(t *testing.T) {
	const method = "    def sum_of(self):\n        total = 1\n\n        return total\n"
	changed := strings.Replace(method, "1", "2", 1)
	around := strings.Repeat("    def other(self):\n        return self.sum_of()\n\n", 20)
	file := func(middle string) string { return "class A:\n" + around + middle + "\n" + around }
	for name, given := range map[string]string{
		"as it should be":           changed,
		"at the margin":             "def sum_of(self):\n    total = 2\n\n    return total\n",
		"with only its start there": strings.TrimLeft(changed, " "),
		"between remarks":           "    # ... other lines ...\n\n" + changed + "\n    # ... more ...\n",
		"before what is made up":    changed + "\n    def invented(self):\n        pass\n",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, plainLlama, "", held("read", `{"path":"a.py","offset":62,"limit":4}`), Say(block("a.py", given)), done)
			p.write("a.py", strings.ReplaceAll(file(method), "\n", "\r\n"))
			p.Enter("Fix sum_of() in a.py")
			Contains(t, p.script.Requests()[0].Field("response_format"), `"offset":{"enum":[62]}`, `"limit":{"enum":[4]}`)
			Equal(t, p.read("a.py"), strings.ReplaceAll(file(changed), "\n", "\r\n"))
		})
	}
}

func TestARequestAboutTwoPlacesGetsNoExcerpt(t *testing.T) {
	p := newProject(t, plainLlama, "")
	p.write("a.py", "def load():\n    pass\n\n"+strings.Repeat("x = 1\n\n", 50)+"def save():\n    pass\n")
	follow(p, "Fix load() and save() in a.py")
	Lacks(t, p.script.Requests()[0].Field("response_format"), "offset")
	Contains(t, p.script.Requests()[1].Latest(), "the complete updated a.py")
}

func TestAFileWithASecretIsEditedAndNotRewritten(t *testing.T) {
	const key = "ghp_" + "x9Kq2LmZ7vTb4RwY8cNd3FhJ6sPa1UeG5oXi"
	for name, rest := range map[string]string{"a whole file": "", "an excerpt": strings.Repeat("\n[other]\nsize = 1\n", 40)} {
		t.Run(name, func(t *testing.T) {
			edit := held("edit", `{"path":"a.ini","edits":[{"oldText":"port = 1","newText":"port = 2"}]}`)
			p := newProject(t, plainLlama, "", heldReadOf("a.ini"), edit, done)
			auth := filepath.Join(p.home, "auth.json")
			NoError(t, os.WriteFile(auth, []byte(`{"test": {"type": "api_key", "key": "`+key+`"}}`), 0o600))
			p.Enter("/reload")
			p.write("a.ini", "[git_hub]\ntoken = "+key+"\nport = 1\n"+rest)
			p.Enter("Set the port of git_hub in a.ini to 2")
			Equal(t, p.constraints(), "read, call, free")
			Lacks(t, p.script.Last().Chat(), key)
			Equal(t, p.read("a.ini"), "[git_hub]\ntoken = "+key+"\nport = 2\n"+rest)
		})
	}
}

func TestAForcedCommandCanDoOnlyWhatWasAsked(t *testing.T) {
	for request, c := range map[string]struct{ right, wrong string }{
		"Move a.py into a new src folder": {"mkdir -p src && mv -n a.py src/", "mv -n a.py src/; rm -rf src"},
		"Rename a.py to b.py":             {"mv -n a.py b.py", "mkdir -p output && mv -n a.py output/b.py"},
		"Copy a.py to b.py in lib":        {"mkdir -p lib && cp -n a.py lib/b.py", "cp -n a.py ../b.py"},
		"Move a.py to `./lib/b.py`.":      {"mkdir -p lib && mv -n a.py lib/b.py", "mv -n a.py lib/../../b.py"},
		"Delete a.py":                     {"rm a.py", "rm a.py b.py"},
		"Copy a.py to b.py":               {"cp -n a.py b.py", "mv -n a.py b.py"},
	} {
		t.Run(request, func(t *testing.T) {
			p := newProject(t, plainLlama, "", heldRead, held("bash", fmt.Sprintf(`{"command": %q}`, c.right)), done)
			p.Enter(request)
			Equal(t, p.constraints(), "read, command, answer")
			_, rest, _ := strings.Cut(p.script.Requests()[1].Field("response_format"), `"pattern":`)
			var pattern string
			NoError(t, json.NewDecoder(strings.NewReader(rest)).Decode(&pattern))
			Equal(t, regexp.MustCompile(pattern).MatchString(c.right), true)
			Equal(t, regexp.MustCompile(pattern).MatchString(c.wrong), false)
		})
	}
	for request, right := range map[string]string{
		"Rename lib/c.py to d.py": "mv -n lib/c.py lib/d.py",
		"Copy c.py to d.py":       "cp -n lib/c.py lib/d.py",
		"Move lib/c.py to c.py":   "mv -n lib/c.py c.py",
		"Copy lib/c.py to d.py":   "cp -n lib/c.py d.py",
	} {
		t.Run(request, func(t *testing.T) {
			p := newProject(t, plainLlama, "", heldReadOf("lib/c.py"), held("bash", fmt.Sprintf(`{"command": %q}`, right)), done)
			p.write("lib/c.py", source)
			p.Enter(request)
			Contains(t, p.script.Requests()[1].Field("response_format"), fmt.Sprintf("%q", "^"+regexp.QuoteMeta(right)+"$"))
		})
	}
	t.Run("none is forced again after a failed check", func(t *testing.T) {
		p := newProject(t, plainLlama, `, "goal": {"tries": 2}`, heldRead, held("bash", `{"command": "rm a.py"}`), done, heldReadOf("lib/a.py"))
		p.script.Always(done)
		p.write("lib/a.py", source)
		p.Enter("/goal false")
		_, err := p.Submit(t.Context(), app.Input{Text: "Delete a.py"})
		NoError(t, err)
		ErrorContains(t, p.Outcome(), "goal is not met")
		Equal(t, strings.Count(p.constraints(), "command"), 1)
	})
	for _, request := range []string{
		"Delete a.py, it is old. But first check that nothing imports it",
		"Delete a.py. Only do that if it is unused",
		"Move a.py to ../other",
		"Copy a.py to /srv/backup",
		"Copy a.py to ~/a.py",
		"Rename a.py to größe.py",
	} {
		t.Run("none is forced for "+request, func(t *testing.T) {
			p := newProject(t, plainLlama, "", heldRead, Say("Shall I?"))
			p.Enter(request)
			Equal(t, p.constraints(), "read, free")
		})
	}
	t.Run("none is forced for a folder", func(t *testing.T) {
		p := newProject(t, plainLlama, "", heldReadOf("."), Say("Which one?"))
		p.Enter("Delete the folder of old builds")
		Equal(t, p.constraints(), "read, free")
	})
}

func TestAForcedCommandThatWouldOverwriteAFileIsNoSuccess(t *testing.T) {
	for request, command := range map[string]string{
		"Rename a.py to lib/a.py": "mkdir -p lib && mv -n a.py lib/a.py",
		"Move a.py into lib":      "mkdir -p lib && mv -n a.py lib",
		"Copy a.py to lib/":       "cp -n a.py lib/",
	} {
		t.Run(request, func(t *testing.T) {
			p := newProject(t, plainLlama, "")
			p.write("lib/a.py", "mine\n")
			p.answer(func(r *Request) Reply {
				if name, ok := forcedRead(r); ok {
					return heldReadOf(name)
				}
				if strings.Contains(r.Field("response_format"), `"pattern"`) {
					return held("bash", fmt.Sprintf(`{"command": %q}`, command))
				}
				return done
			})
			p.Enter(request)
			const why = "Nothing was moved or copied to lib/a.py, since that exists already."
			Equal(t, strings.HasSuffix(p.constraints(), "read, command, answer"), true)
			Contains(t, p.script.Last().Latest(), why)
			Contains(t, p.notices.String(), why)
			Equal(t, p.read("a.py")+p.read("lib/a.py"), source+"mine\n")
		})
	}
}

func TestAChangeToManyFilesGoesOnInRounds(t *testing.T) {
	for name, c := range map[string]struct {
		request        string
		files, changed int
		notice         string
	}{
		"a renaming":        {"Rename old_name to new_name", 14, 14, ""},
		"a huge renaming":   {"Rename old_name to new_name", 32, 30, "The name old_name is still in m30.py, m31.py."},
		"many named files":  {"Update the call in m00.py, m01.py, m02.py, m03.py, m04.py, m05.py and m06.py", 9, 7, ""},
		"a change to calls": {"Change the callers of old_name()", 31, 30, "The model was not led through m30.py, where the change may be needed too."},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, plainLlama, "")
			for i := range c.files {
				p.write(fmt.Sprintf("m%02d.py", i), "import lib\n\nlib.old_name(1)\n")
			}
			p.answer(func(r *Request) Reply {
				if name, ok := forcedRead(r); ok {
					return heldReadOf(name)
				}
				var blocks []string
				for _, name := range rewritable(r) {
					blocks = append(blocks, block(name, "import lib\n\nlib.new_name(1)\n"))
				}
				if len(blocks) == 0 {
					return done
				}
				return Say(strings.Join(blocks, "\n"))
			})
			p.Enter(c.request)
			for i := range c.files {
				Equal(t, strings.Contains(p.read(fmt.Sprintf("m%02d.py", i)), "new_name"), i < c.changed)
			}
			Equal(t, strings.HasSuffix(p.constraints(), "files, answer"), true)
			Equal(t, p.notices.String(), c.notice)
		})
	}
}
