// Command nohelper uses a sandbox without calling RunHelper. Its arguments are the
// sandbox's name, a script, and any allowed hosts.
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/pith/pith/sandbox"
)

func main() {
	fmt.Println("main runs")
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		fmt.Println("error:", err)
	}
}

func run(ctx context.Context, name, script string, hosts []string) error {
	box, err := sandbox.Open(ctx, name, sandbox.Options{Policy: sandbox.Policy{AllowedHosts: hosts}})
	if err != nil {
		return err
	}
	defer box.Close()
	if err := box.WriteFile(ctx, "written", []byte("from the program\n")); err != nil {
		return err
	}
	_, err = box.Run(ctx, sandbox.Command{Script: script, Stdout: os.Stdout, Stderr: os.Stdout})
	return err
}
