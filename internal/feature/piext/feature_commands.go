package piext

import (
	"strings"

	"github.com/pith/pith/internal/feature"
)

// tellOfDisplacedCommands names the commands that the user would not find under the names that their extensions' docs give.
func tellOfDisplacedCommands(agent *feature.Agent) {
	set := setOf(agent)
	if !agent.Host.Interactive || len(set.Registered().Commands) == 0 {
		return
	}
	for _, command := range agent.Commands() {
		name, isDisplaced := strings.CutPrefix(command.Name, feature.DisplacedPrefix)
		if isDisplaced && set.HasCommand(name) {
			agent.Host.NotifyOnce("/" + name + " is pith's own, so the extension's command of that name is /" + command.Name + ".")
		}
	}
}
