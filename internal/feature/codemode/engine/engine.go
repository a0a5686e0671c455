// Package engine runs one script in QuickJS, in a copy of pith that does nothing else.
//
// It has a process of its own because some built-in functions of JavaScript cannot be interrupted, and because the
// engine is C that was translated to Go, with C's risks. Whatever a script does to it, pith can end the process and go on.
package engine

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/quickjs"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/feature/codemode/protocol"
)

const (
	maxMemory = 256 << 20
	// reserve is added to the memory once the script has failed, so that the error can be described.
	reserve = 64 << 20
	// maxGoStack ends a recursion that the engine's own limit misses, long before Go's default would.
	maxGoStack = 256 << 20
	// grace is how long a script that is out of time may take to notice.
	grace = time.Second
)

var errInterrupted = errors.New("interrupted")

//go:embed globals.js
var globals string

// RunIfAsked does not return if this process was started as the engine. Call it at the start of main.
func RunIfAsked() {
	if len(os.Args) != 2 || os.Args[1] != protocol.EngineFlag {
		return
	}
	debug.SetMaxStack(maxGoStack)
	e := &engine{input: readInput()}
	e.fail(e.run())
}

// readInput yields the lines of the standard input. The process ends with that input, and so cannot outlive pith.
func readInput() <-chan string {
	// There is room for the replies to all open requests, so that the end of the input is seen while a script is busy.
	lines := make(chan string, 256)
	go func() {
		input := bufio.NewReader(os.Stdin)
		for {
			line, err := input.ReadString('\n')
			if err != nil {
				os.Exit(1)
			}
			lines <- line
		}
	}()
	return lines
}

type engine struct {
	vm    *quickjs.VM
	input <-chan string
	// limit is how long the script may compute, and spent how long it has.
	limit, spent time.Duration
	outOfTime    atomic.Bool
	// writing keeps the watchdog's message out of the middle of another.
	writing sync.Mutex
}

// run returns only if the script has failed in a way that it could not report itself.
func (e *engine) run() error {
	line := <-e.input
	var job protocol.Job
	if err := jsonio.Unmarshal([]byte(line), &job); err != nil {
		return err
	}
	e.limit = time.Duration(job.Seconds) * time.Second
	receive, err := e.start()
	if err != nil {
		return err
	}
	for {
		if err := e.compute(receive, line); err != nil {
			return err
		}
		line = <-e.input
	}
}

// start makes the machine, and returns the function of globals.js that takes pith's messages.
func (e *engine) start() (receive quickjs.Value, err error) {
	e.vm, err = quickjs.NewVM()
	if err != nil {
		return receive, err
	}
	e.vm.SetCanBlock(false)
	e.vm.SetMemoryLimit(maxMemory)
	e.vm.SetModuleLoader(refuseImport, nil)
	err = errors.Join(e.vm.RegisterHostFunc("hostSend", e.hostSend), e.vm.RegisterHostFunc("hostFailing", e.hostFailing))
	if err != nil {
		return receive, err
	}
	receive, err = e.vm.EvalValue(globals, quickjs.EvalGlobal)
	if err != nil {
		return receive, err
	}
	// This reads the time zone from its file, while that is still possible.
	if _, err := e.vm.Eval("new Date().getTimezoneOffset()", quickjs.EvalGlobal); err != nil {
		return receive, err
	}
	confine()
	return receive, nil
}

func refuseImport(_ *quickjs.VM, name string) (string, error) {
	return "", fmt.Errorf("a script cannot import %s; it reaches files and programs through tools", name)
}

// compute hands a message to the script, and lets it run until it waits again.
func (e *engine) compute(receive quickjs.Value, message string) error {
	began := time.Now()
	watchdog := time.AfterFunc(e.limit-e.spent, e.interrupt)
	defer func() {
		watchdog.Stop()
		e.spent += time.Since(began)
	}()
	if _, err := receive.Call(quickjs.UndefinedValue, message); err != nil {
		return err
	}
	for {
		jobs, err := e.vm.ExecutePendingJobs()
		if err != nil {
			return err
		}
		if jobs == 0 {
			break
		}
	}
	// Without a message, the script is told that it has nothing left to do but wait.
	_, err := receive.Call(quickjs.UndefinedValue)
	return err
}

// interrupt ends a script that is out of time. Some built-in functions do not heed the request.
func (e *engine) interrupt() {
	e.outOfTime.Store(true)
	e.vm.Interrupt()
	time.Sleep(grace)
	e.fail(errInterrupted)
}

// hostSend takes a line for pith, and whether that is the last.
func (e *engine) hostSend(args []any) (any, error) {
	line, _ := args[0].(string)
	isLast, _ := args[1].(bool)
	if len(line) >= protocol.MaxMessage {
		return nil, fmt.Errorf("a script cannot pass on more than %d MB at once", protocol.MaxMessage>>20)
	}
	e.write(line, isLast)
	return nil, nil
}

// hostFailing is called when the script has ended with an error, which may be for lack of memory.
func (e *engine) hostFailing([]any) (any, error) {
	if e.outOfTime.Load() {
		e.fail(errInterrupted)
	}
	e.vm.SetMemoryLimit(maxMemory + reserve)
	return nil, nil
}

// fail ends the process with an error.
func (e *engine) fail(err error) {
	message := protocol.Message{Type: protocol.Failed, Text: err.Error()}
	switch {
	case e.outOfTime.Load():
		const advice = "Look for an endless loop, or do heavy work with bash."
		message.Text = fmt.Sprintf("The script was stopped after computing for %v. %s", e.limit, advice)
	case message.Text == "null" || message.Text == "": // The engine has lacked the memory even for an error.
		message.Text = "InternalError: out of memory"
	}
	e.write(string(jsonio.MustMarshal(message)), true)
}

func (e *engine) write(line string, isLast bool) {
	e.writing.Lock()
	_, err := os.Stdout.WriteString(line + "\n")
	if err != nil || isLast {
		os.Exit(0)
	}
	e.writing.Unlock()
}
