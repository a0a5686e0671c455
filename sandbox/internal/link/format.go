package link

// format returns the format that makes printf print data. It is ASCII without
// single quotes, and no option.
func format(data []byte) []byte {
	text := make([]byte, 0, len(data)+len(data)/8)
	for i, b := range data {
		isControl := b < ' ' && b != '\n' && b != '\t'
		startsOption := b == '-' && i == 0
		switch {
		case b == '%' || b == '\\':
			text = append(text, b, b)
		case b == '\'' || b > '~' || isControl || startsOption:
			text = append(text, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
		default:
			text = append(text, b)
		}
	}
	return text
}
