package config

import (
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/grant"
)

// Both files are keyed by a project's root. The file trust.json is in Pi's format, which has no room for their data.
const (
	// approvalsFile has the digests of what the user has let a project run.
	approvalsFile = "approvals.json"
	// rememberedFile has the rules that the user has chosen in dialogs.
	rememberedFile = "permissions.json"
	// maxApproved bounds the digests of one project. Earlier digests are kept, since other branches and folders may
	// need them.
	maxApproved = 1000
)

func (u *User) approved(root string) ([]string, error) {
	f, err := jsonfile.Read(filepath.Join(u.Dir, approvalsFile))
	if err != nil {
		return nil, err
	}
	digests := f.Root().Get(root).Texts()
	return digests, f.Err()
}

// saveApproval adds a project's grants to those approved before. If trusted is false, it withdraws all of them.
func (u *User) saveApproval(a Approval, trusted bool) error {
	path := filepath.Join(u.Dir, approvalsFile)
	approved, err := u.approved(a.root)
	if err != nil {
		return err
	}
	if !trusted {
		if len(approved) == 0 {
			return nil
		}
		return jsonfile.Delete(path, a.root)
	}
	added := grant.Digests(grant.Besides(a.allGrants, approved))
	if len(added) == 0 {
		return nil
	}
	return jsonfile.Update(path, []string{a.root}, func(old jsonfile.Value) any {
		digests := old.Texts()
		newest := digests[max(len(digests)-maxApproved, 0):]
		return append(newest, added...)
	})
}

// Approves reports whether the stored answers cover all of a project as it is.
func (u *User) Approves(a Approval) bool {
	// A file that cannot be read approves nothing.
	trusted, _, _ := u.Trust(a.Dir)
	digests, _ := u.approved(a.root)
	return trusted && len(grant.Besides(a.allGrants, digests)) == 0
}

// KeepApproved calls change, which edits a file for the user. If local says that the file is of the project in dir,
// and that project was approved before, it is approved again afterwards.
func (u *User) KeepApproved(dir string, local bool, change func() error) error {
	approved := local && u.Approves(u.Approval(dir))
	if err := change(); err != nil || !approved {
		return err
	}
	return u.SaveTrust(u.Approval(dir), true)
}

// rootOf returns [Project.Root].
func (u *User) rootOf(dir string) string {
	root := disk.GitRoot(dir)
	if root != dir || disk.Exists(filepath.Join(dir, ".git")) {
		return root
	}
	for candidate := range disk.Ancestors(dir) {
		if candidate == dir || !disk.Exists(filepath.Join(candidate, ".claude")) {
			continue
		}
		if disk.Within(candidate, disk.Canonical(u.Home)) {
			continue
		}
		if answers, err := u.trustAnswers(); err == nil && answers[candidate] {
			return candidate
		}
	}
	return dir
}

// Remember stores rules that allow calls in one project.
func (u *User) Remember(root string, rules ...string) error {
	return jsonfile.Update(filepath.Join(u.Dir, rememberedFile), []string{root, "allow"}, func(old jsonfile.Value) any {
		known := old.Texts()
		isKnown := func(rule string) bool { return slices.Contains(known, rule) }
		return append(known, slices.DeleteFunc(slices.Clone(rules), isKnown)...)
	})
}

func (u *User) addRemembered(to *claude.Permissions, root string) {
	f, err := jsonfile.Read(filepath.Join(u.Dir, rememberedFile))
	if err == nil {
		to.Read(f.Root().Get(root), u.ownOrigin(root))
		err = f.Err()
	}
	if err != nil {
		to.Notices = append(to.Notices, "your remembered answers are not all in force: "+err.Error())
	}
}
