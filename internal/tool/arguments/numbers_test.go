package arguments

import "testing"

func TestLongWholeNumbersAreComparedExactly(t *testing.T) {
	schema := []byte(`{"properties":{"id":{"enum":[1834567890123456789]}}}`)
	for value, allowed := range map[string]bool{`1834567890123456789`: true, `1834567890123456788`: false, `"1834567890123456788"`: false} {
		t.Run(value, func(t *testing.T) {
			got, err := Conform(schema, []byte(`{"id":`+value+`}`))
			if (err == nil) != allowed {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
}
