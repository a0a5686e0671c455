//go:build !linux

package sandbox

import "errors"

// allowContainerPorts has nothing to allow, since this program cannot run in a container.
func allowContainerPorts(c *confined) {
	c.noPorts = errors.New("a container's ports can be published only on a Linux host; use an ssh:// sandbox, or start the server outside")
}
