package permission

import (
	"reflect"
	"testing"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/sandbox"
)

func TestDenialsStartWhereTheRulesDo(t *testing.T) {
	root := project(t).Dir()
	host := sandbox.NewHost(sandbox.HostOptions{Dir: root + "/src"})
	rules := policyOf(t, host, access.Open, "deny Read(.env); deny Edit(/vendor/**); deny Bash(rm *); ask Read(notes)").Rules
	var got []sandbox.Denial
	for _, denial := range rules.Denials(host, root) {
		denial.Name = ""
		got = append(got, denial)
	}
	want := []sandbox.Denial{
		{Files: sandbox.Pattern{Dir: root + "/src", Glob: "**/.env"}},
		{Files: sandbox.Pattern{Dir: root, Glob: "**/.env"}},
		{Files: sandbox.Pattern{Dir: root + "/vendor", Glob: "**"}, Readable: true},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
