package ports

import (
	"bufio"
	"context"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Table has, for each port on which a server listens, the loopback address that reaches it.
type Table map[int]string

// Ports returns the ports in order.
func (t Table) Ports() []int { return slices.Sorted(maps.Keys(t)) }

// ReadTable asks the Linux of a sandbox, whose files it gets from open.
func ReadTable(ctx context.Context, open func(context.Context, string) (io.ReadCloser, error)) (Table, error) {
	table := Table{}
	// A system without IPv6 lacks this file. The second one wins for a port that both have.
	if file, err := open(ctx, "/proc/net/tcp6"); err == nil {
		table.add(file)
		_ = file.Close() // It was only read.
	}
	file, err := open(ctx, "/proc/net/tcp")
	if err != nil {
		return nil, err
	}
	table.add(file)
	return table, file.Close()
}

// add reads the rows of servers. The kernel lists them before all connections, of which there may be very many.
func (t Table) add(file io.Reader) {
	const listening = "0A"
	rows := bufio.NewScanner(file)
	rows.Scan() // The first row names the columns.
	for rows.Scan() {
		fields := strings.Fields(rows.Text())
		if len(fields) < 4 || fields[3] != listening {
			return
		}
		address, portText, _ := strings.Cut(fields[1], ":")
		port, err := strconv.ParseUint(portText, 16, 16)
		if loopback := loopbackFor(address); err == nil && loopback != "" {
			t[int(port)] = loopback
		}
	}
}

// loopbackFor returns the loopback address that reaches a server at an address of
// the table, or "". The kernel prints each four bytes as a little-endian number.
func loopbackFor(address string) string {
	switch address {
	case "00000000", "0100007F", "0000000000000000FFFF00000100007F":
		return LoopbackV4
	case "00000000000000000000000000000000", "00000000000000000000000001000000":
		return LoopbackV6
	}
	return ""
}
