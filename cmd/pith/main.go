// Command pith is a coding agent for people who run their own models.
package main

import (
	"os"

	"github.com/pith/pith/internal/cli"
	"github.com/pith/pith/sandbox"
)

func main() {
	sandbox.RunHelper()
	hidePrompts()
	os.Exit(cli.Main(os.Args[1:]))
}
