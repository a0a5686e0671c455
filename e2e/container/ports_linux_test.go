package container

import (
	"testing"

	"github.com/pith/pith/internal/testkit/sandboxtest"
	"github.com/pith/pith/sandbox"
)

func TestContainerPublishesPorts(t *testing.T) {
	forEachClient(t, func(t *testing.T, client string) {
		box, _ := open(t, client, sandbox.Policy{})
		sandboxtest.Ports(t, box)
	})
}
