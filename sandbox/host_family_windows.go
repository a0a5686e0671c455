package sandbox

// family would find the processes of one command, which Windows does not keep together once their shell has gone.
type family struct{}

func newFamily() (*family, familyMark) { return &family{}, familyMark{} }

func (*family) started(int) {}

func (*family) awaitKilled(int) {}

func (*family) report(func(Leftovers)) {}
