package server

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

// portOwner returns the user who listens on a TCP port. If several do, on
// different addresses, it is one who is not this user.
func portOwner(port int) int {
	owner := UnknownOwner
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		file, err := os.Open(table)
		if err != nil {
			continue
		}
		uids := listeners(file, port)
		// The file was only read.
		_ = file.Close()
		for _, uid := range uids {
			if owner == UnknownOwner || uid != os.Getuid() {
				owner = uid
			}
		}
	}
	return owner
}

func listeners(table io.Reader, port int) (uids []int) {
	const (
		addressField = 1
		stateField   = 3
		uidField     = 7
		listening    = "0A"
	)
	suffix := fmt.Sprintf(":%04X", port)
	rows := bufio.NewScanner(table)
	// The first row is the heading.
	rows.Scan()
	for rows.Scan() {
		fields := strings.Fields(rows.Text())
		if len(fields) <= uidField || fields[stateField] != listening {
			// The kernel lists the listeners first, and the rest of the table can be long.
			break
		}
		if uid, err := strconv.Atoi(fields[uidField]); err == nil && strings.HasSuffix(fields[addressField], suffix) {
			uids = append(uids, uid)
		}
	}
	return uids
}
