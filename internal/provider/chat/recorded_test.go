package chat

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkRecordedStreams reports what it costs to add one event of a real server's stream to a reply.
func BenchmarkRecordedStreams(b *testing.B) {
	for _, name := range []string{"llama-server/text.sse", "llama-server/killed.sse", "llama-server/tool-call.sse", "ollama/chat.sse"} {
		b.Run(name, func(b *testing.B) {
			events := recordedEvents(b, name)
			req := newRequest()
			for b.Loop() {
				reply := newReply(req, ignore)
				for _, event := range events {
					if err := reply.addChunk(event); err != nil {
						b.Fatal(err)
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(events)), "ns/delta")
		})
	}
}

// recordedEvents returns the JSON events of a stream in testdata.
func recordedEvents(b *testing.B, name string) [][]byte {
	stream, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		b.Fatal(err)
	}
	var events [][]byte
	for line := range bytes.Lines(stream) {
		data := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("data:")))
		if bytes.HasPrefix(data, []byte("{")) {
			events = append(events, data)
		}
	}
	return events
}
