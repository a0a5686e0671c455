package link

import (
	"bufio"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func FuzzFramesDoNotDependOnHowTheyArrive(f *testing.F) {
	f.Add("motd END1 out\ndataEND2 exit\n0ENEND")
	f.Fuzz(func(t *testing.T, stream string) {
		l := &Link{end: "END"}
		frames := bufio.NewScanner(iotest.OneByteReader(strings.NewReader(stream)))
		frames.Buffer(nil, maxFrame)
		frames.Split(l.split())
		var got []string
		for frames.Scan() {
			got = append(got, frames.Text())
		}
		if want := strings.Split(stream, l.end); !slices.Equal(got, want[:len(want)-1]) {
			t.Errorf("got %q", got)
		}
	})
}

func FuzzAModeReadsAsItIsShown(f *testing.F) {
	f.Add(uint32(0o754), "drwsr-xr-T")
	f.Fuzz(func(t *testing.T, bits uint32, other string) {
		if mode := fs.FileMode(bits).Perm(); permissions(mode.String()[1:]) != mode {
			t.Errorf("%v reads as %v", mode, permissions(mode.String()[1:]))
		}
		if len(other) >= 10 && permissions(other[1:10]).Type() != 0 {
			t.Errorf("the permissions in %q have a type", other)
		}
	})
}

func FuzzAStatLineIsSoundOrRefused(f *testing.F) {
	for _, line := range []string{"drwxr-xr-x. 4096 1700000000\n", "-rw-r--r-- -1 0", "-rw 1 2"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		info, err := readStat("name", line)
		if err == nil && (info.Size() < 0 || info.IsDir() != strings.HasPrefix(strings.TrimSpace(line), "d")) {
			t.Errorf("%q gives %v and %d bytes", line, info.Mode(), info.Size())
		}
	})
}
