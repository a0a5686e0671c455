package release

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/pith/pith/internal/core/retry"
	"github.com/pith/pith/llm"
)

// Progress tells how many bytes of a file have arrived.
type Progress func(a Asset, done int64)

// Download brings a file into dir, and returns its path once it has the published checksum.
// If it fails, the next call goes on from there. The caller keeps other processes out of dir.
func (c *Client) Download(ctx context.Context, a Asset, dir string, progress Progress) (string, error) {
	want, err := a.checksum()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// The checksum as a name keeps one file from being continued with another.
	path := filepath.Join(dir, want)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	t := &transfer{client: c, asset: a, file: file, progress: progress}
	got, err := t.complete(ctx)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	if got != want {
		mismatch := fmt.Errorf("%s does not have the SHA-256 that %s publishes, so it is deleted; try again", a.Name, c.Host())
		return "", errors.Join(mismatch, os.Remove(path))
	}
	return path, nil
}

// transfer is the download of one file.
type transfer struct {
	client   *Client
	asset    Asset
	file     *os.File
	progress Progress
	done     int64
}

// complete fetches what the file lacks, over as many connections as make headway, and returns its SHA-256.
func (t *transfer) complete(ctx context.Context) (checksum string, err error) {
	t.done, err = t.file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	var tries retry.Tries
	furthest := t.done
	for t.done < t.asset.Size {
		err := t.fetch(ctx)
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		if err == nil {
			break
		}
		if t.done > furthest {
			furthest = t.done
			tries = retry.Tries{}
		}
		delay, again := tries.Next(retry.Policy{MaxRetries: 3, BaseDelay: t.client.pause}, err)
		if !again {
			return "", fmt.Errorf("cannot download %s: %w", t.asset.Name, err)
		}
		if !retry.Sleep(ctx, delay) {
			return "", ctx.Err()
		}
	}
	if _, err := t.file.Seek(0, io.SeekStart); err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, t.file)
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

// fetch makes one request for the rest of the file.
func (t *transfer) fetch(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(t.client.timeout, func() { cancel(errors.New("the connection went silent")) })
	defer silence.Stop()
	header := http.Header{}
	if t.done > 0 {
		header.Set("Range", fmt.Sprintf("bytes=%d-", t.done))
	}
	t.progress(t.asset, t.done)
	resp, err := t.client.get(ctx, t.asset.URL, header)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	// A server may ignore the range, and send the whole file.
	if resp.StatusCode != http.StatusPartialContent {
		t.done = 0
	}
	body := io.LimitReader(resp.Body, t.asset.Size-t.done)
	buffer := make([]byte, 64<<10)
	for {
		n, readErr := body.Read(buffer)
		if _, err := t.file.WriteAt(buffer[:n], t.done); err != nil {
			return err
		}
		silence.Reset(t.client.timeout)
		t.done += int64(n)
		t.progress(t.asset, t.done)
		if t.done == t.asset.Size {
			return nil
		}
		if readErr != nil {
			return &llm.Error{Kind: llm.Transient, Message: fmt.Sprintf("the connection broke off (%v)", readErr)}
		}
	}
}
