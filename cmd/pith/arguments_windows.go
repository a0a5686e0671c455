package main

// hidePrompts has nothing to do, since the shells of Windows have no pgrep that searches its command lines.
func hidePrompts() {}
