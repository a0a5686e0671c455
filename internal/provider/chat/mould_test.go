package chat

import (
	"reflect"
	"testing"

	"github.com/pith/pith/internal/provider/wire"
)

func FuzzAMouldGivesWhatDecodingDoes(f *testing.F) {
	for _, pair := range [][2]string{
		{`"content":"a"`, `"content":"b\n\u00e9"`}, {`"reasoning_content":"a"`, `"reasoning_content":""`},
		{`"content":"a"`, `"content":"a","refusal":"b"`}, {`"content":"a"`, `"content":null`}, {`"content":"a"`, `"content":"\ud800"`},
		{`"x":{"content":"a"},"content" :"a"`, `"x":{"content":"b"},"content" :"a"`},
		{`"x":{"content":"a"},"cont\u0065nt":"a"`, `"x":{"content":"b"},"cont\u0065nt":"a"`},
	} {
		f.Add(pair[0], pair[1])
	}
	wrap := func(fields string) []byte { return []byte(`{"id":"1","choices":[{"delta":{` + fields + `}}]}`) }
	f.Fuzz(func(t *testing.T, first, second string) {
		var m mould
		if wire.Decode(wrap(first), &m.chunk) != nil {
			return
		}
		m.shape(wrap(first))
		var want chunk
		if err := wire.Decode(wrap(second), &want); m.cast(wrap(second)) && (err != nil || !reflect.DeepEqual(m.chunk, want)) {
			t.Fatalf("got %+v, want %+v, %v", m.chunk, want, err)
		}
	})
}
