package app

import (
	"sync"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/accounts"
	"github.com/pith/pith/internal/feature/briefing"
	"github.com/pith/pith/internal/feature/btw"
	"github.com/pith/pith/internal/feature/callhelp"
	"github.com/pith/pith/internal/feature/checkpoint"
	"github.com/pith/pith/internal/feature/codemode"
	"github.com/pith/pith/internal/feature/configure"
	"github.com/pith/pith/internal/feature/coretools"
	"github.com/pith/pith/internal/feature/executor"
	"github.com/pith/pith/internal/feature/export"
	"github.com/pith/pith/internal/feature/goal"
	"github.com/pith/pith/internal/feature/guidance"
	"github.com/pith/pith/internal/feature/help"
	"github.com/pith/pith/internal/feature/histedit"
	"github.com/pith/pith/internal/feature/hooks"
	"github.com/pith/pith/internal/feature/mcpservers"
	"github.com/pith/pith/internal/feature/modelchoice"
	"github.com/pith/pith/internal/feature/outputs"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/feature/piext"
	"github.com/pith/pith/internal/feature/piext/children"
	"github.com/pith/pith/internal/feature/plan"
	"github.com/pith/pith/internal/feature/prompthistory"
	"github.com/pith/pith/internal/feature/question"
	"github.com/pith/pith/internal/feature/review"
	"github.com/pith/pith/internal/feature/rewarm"
	"github.com/pith/pith/internal/feature/sandboxing"
	"github.com/pith/pith/internal/feature/schedule"
	"github.com/pith/pith/internal/feature/sessions"
	"github.com/pith/pith/internal/feature/skill"
	"github.com/pith/pith/internal/feature/statusline"
	"github.com/pith/pith/internal/feature/subagent"
	"github.com/pith/pith/internal/feature/syntax"
	"github.com/pith/pith/internal/feature/tasks"
	"github.com/pith/pith/internal/feature/templates"
	"github.com/pith/pith/internal/feature/todo"
	"github.com/pith/pith/internal/feature/turnlimit"
	"github.com/pith/pith/internal/feature/web"
	"github.com/pith/pith/internal/feature/window"
)

// Features returns all features, which the caller must not change. They are built on first use.
var Features = sync.OnceValue(allFeatures)

// allFeatures is the list of features. Their hooks run in this order, and /help lists their commands in it.
// A feature that must stand in a certain place says so in the comment on its Feature function.
func allFeatures() []feature.Feature {
	return []feature.Feature{
		mcpservers.SecretsFeature(),
		modelchoice.Feature(),
		accounts.Feature(),
		histedit.Feature(),
		schedule.Feature(),
		window.Feature(),
		btw.Feature(),
		sessions.Feature(),
		export.Feature(),
		configure.Feature(),
		callhelp.Feature(),
		hooks.Feature(),
		coretools.Feature(),
		web.Feature(),
		subagent.Feature(),
		mcpservers.Feature(),
		plan.Feature(),
		sandboxing.Feature(),
		children.Feature(),
		outputs.Feature(),
		checkpoint.Feature(),
		review.Feature(),
		piext.Feature(),
		todo.Feature(),
		statusline.Feature(),
		rewarm.Feature(),
		executor.Feature(),
		tasks.Feature(),
		question.Feature(),
		guidance.Feature(),
		goal.Feature(),
		turnlimit.Feature(),
		briefing.Feature(),
		templates.Feature(),
		skill.Feature(),
		prompthistory.Feature(),
		help.Feature(),
		syntax.Feature(),
		codemode.Feature(),
		// A new feature goes here, since the permission rules must see each call last.
		permission.Feature(),
	}
}
