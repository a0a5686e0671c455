package cells

const (
	linkStart = "\x1b]8;;"
	linkEnd   = "\x1b\\"
)

// Link makes a part of a line into a link (OSC 8). The address must be printable ASCII, as an escaped URL is.
func Link(address, text string) string {
	return linkStart + address + linkEnd + text + linkStart + linkEnd
}
