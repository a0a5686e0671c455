// Command pith is a coding agent for people who run their own models.
package main

import (
	"os"

	"github.com/pith/pith/internal/cli"
)

func main() {
	hidePrompts()
	os.Exit(cli.Main(os.Args[1:]))
}
