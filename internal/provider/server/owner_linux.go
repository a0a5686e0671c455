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
		_ = file.Close() // it was only read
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
		addressField, stateField, uidField = 1, 3, 7
		listening                          = "0A"
	)
	suffix := fmt.Sprintf(":%04X", port)
	rows := bufio.NewScanner(table)
	rows.Scan() // the heading
	for rows.Scan() {
		fields := strings.Fields(rows.Text())
		if len(fields) <= uidField || fields[stateField] != listening {
			break // the kernel lists listeners first, and the rest can be long
		}
		if uid, err := strconv.Atoi(fields[uidField]); err == nil && strings.HasSuffix(fields[addressField], suffix) {
			uids = append(uids, uid)
		}
	}
	return uids
}
