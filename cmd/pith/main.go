// Command pith is a coding agent for people who run their own models.
package main

import (
	"os"

	"github.com/pith/pith/internal/cli"
	"github.com/pith/pith/internal/feature/codemode/engine"
	"github.com/pith/pith/sandbox"
)

func main() {
	sandbox.RunHelper()
	engine.RunIfAsked()
	hidePrompts()
	os.Exit(cli.Main(os.Args[1:]))
}
