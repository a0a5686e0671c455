package sandbox_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/pith/pith/sandbox"
)

// The host confines nothing. Files and commands share its working directory.
func ExampleNewHost() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // The folder is temporary.

	box := sandbox.NewHost(sandbox.HostOptions{Dir: dir})
	if err := box.WriteFile(ctx, "notes/today.txt", []byte("hello\n")); err != nil {
		fmt.Println(err)
		return
	}
	code, err := box.Run(ctx, sandbox.Command{Script: "cat notes/today.txt; exit 3", Stdout: os.Stdout})
	fmt.Println(code, err)
	// Output:
	// hello
	// 3 <nil>
}

// In the local sandbox, commands can write only to the project, and reach only the allowed hosts.
func ExampleOpen() {
	// This call belongs at the start of main. Allowed hosts need it.
	sandbox.RunHelper()

	ctx := context.Background()
	box, err := sandbox.Open(ctx, "local", sandbox.Options{
		HostOptions: sandbox.HostOptions{Dir: "/path/to/project"},
		Policy: sandbox.Policy{
			Denied:       []string{".env"},
			AllowedHosts: []string{"proxy.golang.org"},
		},
		Notify: func(text string) { log.Print(text) },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer box.Close()

	code, err := box.Run(ctx, sandbox.Command{Script: "go test ./...", Stdout: os.Stdout, Stderr: os.Stderr})
	fmt.Println(code, err)
}
