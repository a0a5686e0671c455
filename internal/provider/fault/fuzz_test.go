package fault

import (
	"strings"
	"testing"
)

func FuzzAnErrorHasAShortMessage(f *testing.F) {
	f.Add(uint16(429), []byte(`{"error":{"message":"slow","code":429,"details":[{"retryDelay":"26s"}],"metadata":{"raw":"{\"error\":\"x\"}"}}}`))
	f.Add(uint16(0), []byte(`[{"detail":[{"msg":"bad"}]}]`))
	f.Add(uint16(502), []byte("<html><title>Bad gateway</title>"))
	f.Fuzz(func(t *testing.T, status uint16, body []byte) {
		if err := FromBody(int(status), body); err.Message == "" || len(err.Message) > maxMessage+200 || strings.Contains(err.Message, "\n") {
			t.Errorf("%q gives %+v", body, err)
		}
	})
}
