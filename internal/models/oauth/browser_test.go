package oauth

import (
	"net/url"
	"testing"
)

// Where a code alone will not do, only an address with this attempt's state is taken.
func FuzzPasted(f *testing.F) {
	f.Add("http://127.0.0.1/callback?code=c&state=mine")
	f.Add("http://127.0.0.1/callback?code=c&state=other")
	f.Fuzz(func(t *testing.T, text string) {
		outcome, problem := attempt{state: "mine", redirect: url.URL{Path: "/callback"}, wholeAddress: true}.readPasted(text)
		if problem == "" && outcome.Get("state") != "mine" {
			t.Errorf("%q gives %v", text, outcome)
		}
	})
}
