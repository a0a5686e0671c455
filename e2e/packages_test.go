//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// withRegistry has the real npm install from the folders ~/registry/NAME/package.
func (w *world) withRegistry() *world {
	needPi(w.t)
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		name, _, wantsFiles := strings.Cut(r.URL.Path[1:], "/-/")
		manifest, err := os.ReadFile(w.path("~/registry/" + name + "/package/package.json"))
		switch {
		case err != nil:
			http.NotFound(out, r)
		case wantsFiles:
			archive, _ := w.command("tar", "-cz", "-C", w.path("~/registry/"+name), "package").Output()
			_, _ = out.Write(archive)
		default:
			version := parseRecords(w.t, string(manifest))[0]
			version["dist"] = record{"tarball": fmt.Sprintf("http://%s/%s/-/%s.tgz", r.Host, name, version["version"])}
			out.Header().Set("Cache-Control", "no-store")
			_, _ = fmt.Fprint(out, JSON(record{"name": name, "dist-tags": record{"latest": version["version"]}, "versions": record{version.get("version"): version}}))
		}
	}))
	w.t.Cleanup(server.Close)
	w.env = append(w.env, "npm_config_registry="+server.URL)
	return w
}

func (w *world) publish(name, version, more string, files ...string) *world {
	root := "~/registry/" + name + "/package/"
	for i := 0; i < len(files); i += 2 {
		w.write(root+files[i], files[i+1])
	}
	return w.with(root+"package.json", fmt.Sprintf(`{"name":%q,"version":%q%s}`, name, version, more))
}

func TestPackagesFromNPM(t *testing.T) {
	t.Parallel()
	const manifest = `,"pi":{"extensions":["./src/a.ts"],"prompts":["./prompts/*.md","!prompts/no.md"],"themes":["./themes"]},"dependencies":{"dep":"1"},` +
		`"peerDependencies":{"typebox":"*","@mariozechner/pi-tui":"*","peer":"1","unwanted":"*"},"peerDependenciesMeta":{"unwanted":{"optional":true}},` +
		`"scripts":{"postinstall":"touch $HOME/scripted"}`
	w := newWorld(t).withRegistry().publish("dep", "1.0.0", "", "index.js", "exports.word = 'dep'").publish("typebox", "1.3.27", "", "index.js", "exports.Type = 'typebox'").
		publish("peer", "1.0.0", "", "index.js", "").publish("@earendil-works/pi-coding-agent", "1.11.0", `,"dependencies":{"typebox":"1.3.27"}`).
		publish("@a/garden", "1.0.0", manifest, "prompts/sow.md", "Sow one", "prompts/no.md", "No",
			"src/a.ts", "import 'peer';\nimport {word} from 'dep';\nimport {Type} from 'typebox';\nexport default (pi: any) => pi.registerCommand('words', {handler: (_: any, ctx: any) => ctx.ui.notify(word + Type)})")
	node, err := exec.LookPath("node")
	NoError(t, err)
	w.env = append(w.env, "PATH="+filepath.Dir(node)+":/usr/bin:/bin") // without Pi
	w.model.Always(Say("ok"))
	Contains(t, w.pith("install", "npm:@a/garden").stderr, "install scripts, which were not run", "Installing npm:@earendil-works/pi-coding-agent@1.11.0")
	Equal(t, w.pith("--offline", "-p", "/words", "/sow", "/no").stderr, "pith: deptypebox\n")
	Contains(t, w.model.Last().Chat(), "user: Sow one", "user: /no")

	w.publish("@a/garden", "2.0.0", manifest, "prompts/sow.md", "Sow two").pith("update")
	w.pith("-p", "/sow")
	Equal(t, w.model.Last().Latest(), "Sow two")
	Equal(t, w.has("~/scripted"), false)
	w.write("~/.pith/settings.json", `{ // mine`+"\n"+`"packages":[{"source":"npm:@a/garden","extensions":[]}]}`)
	w.pith("install", "npm:@a/garden@2.0.0", "--allow-scripts")
	Equal(t, w.has("~/scripted"), true)
	Contains(t, w.read("~/.pith/settings.json"), "// mine", `{"source":"npm:@a/garden@2.0.0","extensions":[],"allowScripts":true}`)
	Equal(t, w.pith("-p", "/words").stdout, "ok\n")
	Contains(t, w.pith("list").stdout, "npm:@a/garden@2.0.0", "~/.pith/packages/")

	w.fails("cannot install npm:absent", "install", "npm:absent")
	w.fails("is no package of npm", "install", "npm:--evil")
	w.pith("remove", "npm:@a/garden")
	Contains(t, w.pith("list").stdout, "no packages")
	w.fails("does not list", "remove", "npm:@a/garden")
	Contains(t, w.pith("-e", "npm:@a/garden", "-p", "/words").stderr, "deptypebox")
}

func TestPackagesFromGitAndPathsNeedNoNode(t *testing.T) {
	t.Parallel()
	w := newWorld(t).with("~/source/prompts/sow.md", "One").with("~/source/package.json", `{}`).with("kit/skills/a/SKILL.md", "---\ndescription: In the kit\n---\n").
		with("~/.pi/agent/settings.json", `{"packages":["npm:old"]}`).with("~/.pi/agent/npm/node_modules/old/prompts/old.md", "Installed by Pi")
	w.env = append(w.env, "PATH=/usr/bin:/bin")
	w.model.Always(Say("ok"))
	source := w.path("~/source")
	w.succeed(w.command("sh", "-ec", "cd ~/source; "+repository+"git add .; git commit -qm one; git tag v1; printf Two >prompts/sow.md; git commit -qam two"))
	sent := func(input string, args ...string) string {
		w.pith(append(args, "-p", input)...)
		return w.model.Last().Latest()
	}
	Equal(t, sent("/old"), "Installed by Pi")
	w.pith("install", "file://"+source)
	Equal(t, sent("/sow"), "Two")

	w.pith("install", "-l", "git:file://"+source+"@v1")
	w.pith("install", "-l", "./kit")
	Contains(t, w.read(".pi/settings.json"), `"../kit"`)
	NoError(t, os.RemoveAll(w.path("~/.pith/packages")))
	Equal(t, sent("/sow"), "Two")
	Equal(t, sent("/sow", "--offline", "-a"), "/sow")
	Contains(t, w.pith("trust").stdout, "extension package", "@v1")
	Equal(t, sent("/sow"), "One")
	Contains(t, w.model.Last().System(), "In the kit")
	w.pith("remove", "-l", "kit")
	Equal(t, w.has(".pi/.pith.lock"), false)
	Equal(t, sent("/sow"), "One")
	w.fails("write npm:absent", "install", "absent")
	w.fails("is no repository", "install", "git:ext::sh -c x")
}

func TestWhatAnExtensionNeedsIsFetched(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withRegistry().publish("typebox", "1.3.27", "", "index.js", "exports.Type = 'typebox'").publish("peer", "1.0.0", "", "index.js", "")
	w.write("~/.pith/extensions/a.ts", "import {Type} from 'typebox';\nexport default (pi: any) => pi.registerCommand('a', {handler: (_: any, ctx: any) => ctx.ui.notify(Type)})")
	withPi := slices.Clone(w.env)
	node, err := exec.LookPath("node")
	NoError(t, err)
	w.env = append(w.env, "PATH="+filepath.Dir(node)+":/usr/bin:/bin")

	w.fails("When pith can reach npm, run: pith update", "--offline", "-p", "/a")
	Equal(t, w.pith("-p", "/a").stderr, "pith: Installing npm:typebox@1.3.27.\npith: typebox\n")
	w.fails("cannot install npm:@earendil-works/pi-coding-agent@1.11.0", "update")

	// The Pi on PATH serves, so the registry need not have it.
	w.env = withPi
	w.write("~/repository/package.json", `{"peerDependencies":{"peer":"1","@earendil-works/pi-tui":"*"}}`)
	w.write("~/repository/index.ts", "import 'peer';\nexport default (pi: any) => pi.registerCommand('b', {handler: (_: any, ctx: any) => ctx.ui.notify('with its peer')})")
	w.succeed(w.command("sh", "-ec", "cd ~/repository; git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm a"))
	w.pith("install", "git:file://"+w.path("~/repository"))
	Contains(t, w.pith("--offline", "-p", "/b").stderr, "with its peer")
}
