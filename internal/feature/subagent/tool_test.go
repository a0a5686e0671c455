package subagent

import (
	"testing"

	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/tooltest"
)

func TestTheSchemaKeepsItsBytes(t *testing.T) { tooltest.CheckSchemas(t, new(Team).Tool()) }

func TestAFileTakesThePlaceOfABuiltInAgent(t *testing.T) {
	team := &Team{Agents: WithBuiltIn([]claude.Agent{{Name: "explore", Description: "From a file"}})}
	agent, err := team.Find("Explore")
	testkit.NoError(t, err)
	testkit.Equal(t, agent.Description, "From a file")
	_, err = team.Find("poet")
	testkit.ErrorContains(t, err, "the agents are explore, general-purpose, Plan")
}
