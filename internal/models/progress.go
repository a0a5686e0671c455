package models

import (
	"fmt"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/models/huggingface"
	"github.com/pith/pith/internal/models/localmodel"
)

// progressBar words the progress of a download.
type progressBar struct {
	total int64
	show  func(string)
	phase huggingface.Phase
	// The speed is measured from the start of the phase.
	began, shown time.Time
	first        int64
}

func (b *progressBar) advance(phase huggingface.Phase, done int64) {
	const width, every = 16, 200 * time.Millisecond
	now := time.Now()
	if phase != b.phase {
		b.phase = phase
		b.began = now
		b.first = done
	}
	if now.Sub(b.shown) < every {
		return
	}
	b.shown = now
	filled := int(min(done*width/b.total, width))
	drawn := strings.Repeat("━", filled) + strings.Repeat("─", width-filled)
	text := fmt.Sprintf("%s %s %d%% of %s", phase, drawn, done*100/b.total, localmodel.Size(b.total))
	if took := now.Sub(b.began); took > time.Second && done > b.first {
		speed := float64(done-b.first) / took.Seconds()
		left := time.Duration(float64(b.total-done)/speed+1) * time.Second
		text += fmt.Sprintf(", %s/s, %s left", localmodel.Size(int64(speed)), plain.Duration(left))
	}
	b.show(text)
}
