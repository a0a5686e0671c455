package bash

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/output"
)

// dataHalf is how much of each end of its output a command gives to a script.
const dataHalf = 512 << 10

// dataOutput collects a command's output for a script, which can take much more of it than a model.
type dataOutput struct {
	mu         sync.Mutex
	head, tail []byte
	size       int64
}

func (d *dataOutput) Write(data []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.size += int64(len(data))
	forHead := min(len(data), dataHalf-len(d.head))
	d.head = append(d.head, data[:forHead]...)
	d.tail = append(d.tail, data[forHead:]...)
	if len(d.tail) > 2*dataHalf {
		d.tail = d.tail[:copy(d.tail, d.tail[len(d.tail)-dataHalf:])]
	}
	return len(data), nil
}

// text returns the output, and whether its middle is left out.
func (d *dataOutput) text() (text string, truncated bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	gap := ""
	missing := d.size - 2*dataHalf
	if missing > 0 {
		gap = fmt.Sprintf("\n[... %s left out here ...]\n", output.Size(missing))
	}
	tail := d.tail[max(len(d.tail)-dataHalf, 0):]
	return strings.ToValidUTF8(string(d.head)+gap+string(tail), "\uFFFD"), missing > 0
}

// value returns the result of a command that has exited, in the fields that it has in Pi.
func (d *dataOutput) value(code int, took time.Duration, saved output.Captured) json.RawMessage {
	value := struct {
		Output    string  `json:"output"`
		Truncated bool    `json:"truncated"`
		Path      string  `json:"full_output_path,omitzero"`
		SaveError string  `json:"full_output_error,omitzero"`
		ExitCode  int     `json:"exit_code"`
		Seconds   float64 `json:"wall_time_seconds"`
	}{ExitCode: code, Seconds: math.Round(took.Seconds()*10) / 10}
	value.Output, value.Truncated = d.text()
	if value.Truncated {
		value.Path = saved.Path
		if saved.SaveError != nil {
			value.SaveError = saved.SaveError.Error()
		}
	}
	return jsonio.MustMarshal(value)
}
