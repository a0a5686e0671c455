package permission

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pith/pith/internal/core/secret"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/testkit"
)

func TestTheKeysInDeniedFilesAreKnown(t *testing.T) {
	box := project(t)
	write := func(name, text string) {
		testkit.NoError(t, os.WriteFile(filepath.Join(box.Dir(), name), []byte(text), 0o600))
	}
	write(".env", "HOST=localhost\nexport API_TOKEN='tk-4f9a1c77e2b8'\n")
	write("src/.env", "DATABASE_URL=postgres://app:Zr7kq2Lm9x@db/app\n")
	write("private/service.json", `{"client_secret": "Vb83nq0Pz7Kd1s"}`)
	write("src/open.txt", "API_TOKEN=open-7c1d2e9f4a3b\n")
	policy := policyOf(t, box, access.Open, "deny Read(.env); deny Read(/private/**)")
	policy.denied.refresh(policy.newJudge(t.Context(), box))
	write(".env", "API_TOKEN=tk-90d3e5b1a6c4\n")
	policy.denied.refresh(policy.newJudge(t.Context(), box))

	masked := secret.Mask("localhost open-7c1d2e9f4a3b tk-4f9a1c77e2b8 tk-90d3e5b1a6c4 Zr7kq2Lm9x Vb83nq0Pz7Kd1s", policy.Secrets())
	testkit.Contains(t, masked, "localhost open-7c1d2e9f4a3b")
	testkit.Lacks(t, masked, "tk-4f9a1c77e2b8", "tk-90d3e5b1a6c4", "Zr7kq2Lm9x", "Vb83nq0Pz7Kd1s")
}
