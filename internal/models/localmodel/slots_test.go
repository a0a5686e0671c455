package localmodel

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

// stock puts slots of one size into a store, the oldest first.
func (s slotStore) stock(t *testing.T, size int64, names ...string) {
	for i, name := range names {
		slot := savedSlot{conversation: conversation{Name: name}, Size: size}
		NoError(t, s.begin("new.part"))
		NoError(t, os.Truncate(s.path("new.part"), size))
		NoError(t, s.commit(t.Context(), "new.part", slot))
		used := time.Unix(int64(1e9+i), 0)
		NoError(t, os.Chtimes(s.path(slot.name()+slotSuffix), used, used))
	}
}

func TestRoomIsMadeOnAFullDisk(t *testing.T) {
	for name, test := range map[string]struct {
		free int64
		fits bool
		left string
	}{
		"there is room":           {diskReserve + 100, true, "abc"},
		"the oldest make room":    {diskReserve - 50, true, "c"},
		"all would not be enough": {diskReserve - 201, false, "abc"},
	} {
		t.Run(name, func(t *testing.T) {
			store := slotStore{t.TempDir()}
			store.stock(t, 100, "a", "b", "c")
			Equal(t, store.makeRoom(100, test.free), test.fits)
			var left []string
			for _, slot := range store.list() {
				left = append(left, slot.Name)
			}
			Equal(t, strings.Join(left, ""), test.left)
		})
	}
}

func TestSweepRemovesWhatAnInterruptedSaveLeft(t *testing.T) {
	store := slotStore{t.TempDir()}
	store.stock(t, 100, "whole", "cut", "nameless")
	NoError(t, os.Truncate(store.path("cut-.bin"), 50))
	NoError(t, os.Remove(store.path("nameless-.json")))
	NoError(t, store.begin("dead.part"))
	NoError(t, store.begin("alive.part"))
	alive := serverDir(filepath.Join(store.root, "servers", "alive"))
	NoError(t, os.MkdirAll(string(alive), 0o700))
	keeper := alive.lock(keeperLock)
	NoError(t, keeper.Lock())
	defer keeper.Close()

	NoError(t, store.sweep(t.Context()))
	files, err := os.ReadDir(store.dir())
	NoError(t, err)
	Equal(t, fmt.Sprint(files), "[- alive.part - whole-.bin - whole-.json]")
}

func TestConversationsThatTakeTurnsAreNotSavedAtEachTurn(t *testing.T) {
	const size = 10 * bytesWorthAToken
	for name, test := range map[string]struct {
		session     string
		unsaved     int
		promptCache int64
		closed      bool
		want        bool
	}{
		"a small gain":            {session: "saved", unsaved: 9, promptCache: 2 * size},
		"a cache without a limit": {session: "saved", unsaved: 9, promptCache: -1},
		"a large gain":            {session: "saved", unsaved: 10, promptCache: 2 * size, want: true},
		"never saved":             {session: "new", unsaved: 1, promptCache: 2 * size, want: true},
		"the user has left it":    {session: "saved", unsaved: 1, promptCache: 2 * size, closed: true, want: true},
		"the cache would lose it": {session: "saved", unsaved: 1, promptCache: size, want: true},
		"the server has no cache": {session: "saved", unsaved: 1, want: true},
	} {
		t.Run(name, func(t *testing.T) {
			l := ledger{serverDir: serverDir(t.TempDir()), store: slotStore{t.TempDir()}, setup: slotSetup{PromptCache: test.promptCache}}
			l.store.stock(t, size, "saved")
			l.serverDir.markOpen(test.session)
			if test.closed {
				l.serverDir.markClosed(test.session)
			}
			Equal(t, l.worthSaving(&entry{conversation: conversation{Name: test.session}, Unsaved: test.unsaved}), test.want)
		})
	}
}

// The events are those of the newest build, which loads the tiny model too fast to be caught at it every time.
func TestLoadingIsReportedInPercent(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		const event = `data: {"model":"m","event":"status_change","data":{"progress":{"current":%q,"value":%v},"status":"loading"}}` + "\n\n"
		_, _ = fmt.Fprintf(w, event+event+event, "text_model", 0.25, "text_model", 1.0, "spec_model", 0.0)
	}))
	defer server.Close()
	percentages := make(chan int, 3)
	serverInfo{Address: strings.TrimPrefix(server.URL, "http://")}.watchLoading(t.Context(), percentages)
	Equal(t, fmt.Sprint(len(percentages), <-percentages, <-percentages), "2 25 100")
}
