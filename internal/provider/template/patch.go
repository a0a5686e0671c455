package template

import (
	"regexp"
	"sync"
)

// DateVariable sets the date in a template that has been through [PatchDate].
const DateVariable = "current_date"

// clockCall matches a call that prints the day of the month, by which the prompt changes each night.
var clockCall = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\bstrftime_now\(\s*("[^"]*%-?d[^"]*"|'[^']*%-?d[^']*')\s*\)`)
})

// PatchDate returns the source of a template in which a variable can take the place
// of the clock. Without that variable, the template renders as it did.
func PatchDate(source string) string {
	return clockCall().ReplaceAllString(source, "("+DateVariable+" if "+DateVariable+" is defined else $0)")
}
