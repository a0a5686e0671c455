package cli

// outputIsStuck is false, since Windows cannot tell that of a pipe without writing to it.
func outputIsStuck() bool { return false }
