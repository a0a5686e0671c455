package config

import (
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/config/grant"
)

// Both files are keyed by a project's root. trust.json is Pi's, and has no room for either.
const (
	// approvalsFile has the digests of what the user has let a project run.
	approvalsFile = "approvals.json"
	// rememberedFile has the rules that the user has chosen in dialogs.
	rememberedFile = "permissions.json"
	// maxApproved bounds the digests of one project. Earlier ones stay, for its other branches and folders.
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

// saveApproval adds to what was approved; a no withdraws it all.
func (u *User) saveApproval(a Approval, trusted bool) error {
	path := filepath.Join(u.Dir, approvalsFile)
	digests, err := u.approved(a.root)
	fresh := grant.Digests(grant.Besides(a.all, digests))
	switch {
	case err != nil, trusted && len(fresh) == 0, !trusted && len(digests) == 0:
		return err
	case !trusted:
		return jsonfile.Delete(path, a.root)
	}
	return jsonfile.Update(path, []string{a.root}, func(old jsonfile.Value) any {
		digests := old.Texts()
		return append(digests[max(len(digests)-maxApproved, 0):], fresh...)
	})
}

// Approves reports whether the stored answers cover all of a project as it is.
func (u *User) Approves(a Approval) bool {
	trusted, _, _ := u.Trust(a.Dir)  // a store that cannot be read
	digests, _ := u.approved(a.root) // approves nothing
	return trusted && len(grant.Besides(a.all, digests)) == 0
}

// KeepApproved makes a change of the user's own. If it is local to the project in dir, and that was approved, it stays so.
func (u *User) KeepApproved(dir string, local bool, change func() error) error {
	approved := local && u.Approves(u.Approval(dir))
	if err := change(); err != nil || !approved {
		return err
	}
	return u.SaveTrust(u.Approval(dir), true)
}

// rootOf returns [Project.Root].
func (u *User) rootOf(dir string) string {
	if root := disk.GitRoot(dir); root != dir || disk.Exists(filepath.Join(dir, ".git")) {
		return root
	}
	for candidate := range disk.Ancestors(dir) {
		if candidate != dir && disk.Exists(filepath.Join(candidate, ".claude")) && !disk.Within(candidate, disk.Canonical(u.Home)) {
			if answers, err := u.answers(); err == nil && answers[candidate] {
				return candidate
			}
		}
	}
	return dir
}

// Remember stores rules that allow calls in one project.
func (u *User) Remember(root string, rules ...string) error {
	return jsonfile.Update(filepath.Join(u.Dir, rememberedFile), []string{root, "allow"}, func(old jsonfile.Value) any {
		known := old.Texts()
		return append(known, slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return slices.Contains(known, rule) })...)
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
