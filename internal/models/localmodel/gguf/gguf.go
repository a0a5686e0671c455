// Package gguf reads the header of a GGUF file: its metadata, and the names of its tensors.
package gguf

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// Header describes a model. Of the metadata it keeps the strings, the integers and the lengths of arrays.
type Header struct {
	// Tensors holds the names of the tensors.
	Tensors []string

	texts   map[string]string
	numbers map[string]uint64
}

// Architecture names the kind of model, such as "llama".
func (h *Header) Architecture() string { return h.texts["general.architecture"] }

// Text returns a string by its whole key, such as "tokenizer.chat_template", or "".
func (h *Header) Text(key string) string { return h.texts[key] }

// Number returns an integer of the architecture, such as "block_count", or zero.
func (h *Header) Number(name string) uint64 { return h.numbers[h.Architecture()+"."+name] }

// Vocabulary returns the number of tokens, or zero if the file has no tokenizer.
func (h *Header) Vocabulary() uint64 { return h.numbers["tokenizer.ggml.tokens"] }

// Read reads the header of a model. If path is the first of several shards, the tensors of all are listed.
func Read(path string) (*Header, error) {
	h, err := readFile(path)
	if err != nil {
		return nil, err
	}
	shards := h.numbers["split.count"]
	shardName := func(n uint64) string { return fmt.Sprintf("-%05d-of-%05d.gguf", n, shards) }
	stem, isFirst := strings.CutSuffix(path, shardName(1))
	for n := uint64(2); isFirst && n <= shards; n++ {
		shard, err := readFile(stem + shardName(n))
		if err != nil {
			return nil, err
		}
		h.Tensors = append(h.Tensors, shard.Tensors...)
	}
	return h, nil
}

func readFile(path string) (*Header, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// Opening a pipe would block.
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	h, err := decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s is not a model in GGUF: %w", path, err)
	}
	return h, nil
}

// maxHeaderBytes bounds the work that a damaged file can cause. Real headers have up to 20 MB.
const maxHeaderBytes = 128 << 20

func decode(r io.Reader) (*Header, error) {
	const magic = 0x46554747 // "GGUF"
	d := decoder{in: bufio.NewReaderSize(io.LimitReader(r, maxHeaderBytes), 64<<10)}
	if d.integer(4) != magic {
		return nil, errors.New("it starts with other bytes")
	}
	if version := d.integer(4); version != 2 && version != 3 {
		return nil, fmt.Errorf("version %d is not known", version)
	}
	tensors := d.integer(8)
	entries := d.integer(8)
	h := &Header{texts: map[string]string{}, numbers: map[string]uint64{}}
	for ; entries > 0 && d.err == nil; entries-- {
		d.entry(h)
	}
	for ; tensors > 0 && d.err == nil; tensors-- {
		h.Tensors = append(h.Tensors, d.text())
		dimensions := d.integer(4)
		// The shape, the type and the offset of the tensor are not needed.
		d.skip(8*dimensions + 4 + 8)
	}
	if d.err != nil {
		return nil, d.err
	}
	return h, nil
}

// These types of metadata need their own treatment. The others are integers.
const (
	typeFloat32 = 6
	typeString  = 8
	typeArray   = 9
	typeFloat64 = 12
)

// decoder reads little-endian values. After the first error, which it keeps, it returns zeros.
type decoder struct {
	in  *bufio.Reader
	err error
}

func (d *decoder) entry(h *Header) {
	key := d.text()
	switch kind := d.integer(4); kind {
	case typeString:
		h.texts[key] = d.text()
	case typeArray:
		h.numbers[key] = d.skipArray()
	case typeFloat32, typeFloat64:
		d.skip(d.sizeOf(kind))
	default:
		h.numbers[key] = d.integer(d.sizeOf(kind))
	}
}

func (d *decoder) skipArray() (length uint64) {
	kind := d.integer(4)
	length = d.integer(8)
	if kind != typeString {
		d.skip(min(length, maxHeaderBytes) * d.sizeOf(kind))
		return length
	}
	for left := length; left > 0 && d.err == nil; left-- {
		d.skip(d.integer(8))
	}
	return length
}

// sizeOf returns the bytes that a number of some type takes.
func (d *decoder) sizeOf(kind uint64) uint64 {
	sizes := [...]uint64{1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8}
	if kind < uint64(len(sizes)) && sizes[kind] > 0 {
		return sizes[kind]
	}
	d.fail(fmt.Errorf("type %d is not known", kind))
	return 0
}

func (d *decoder) integer(size uint64) uint64 {
	var whole [8]byte
	// The call of skip below reports a short read.
	next, _ := d.in.Peek(int(size))
	copy(whole[:], next)
	d.skip(size)
	if d.err != nil {
		return 0
	}
	return binary.LittleEndian.Uint64(whole[:])
}

func (d *decoder) text() string {
	length := min(d.integer(8), maxHeaderBytes)
	// The call of skip below reports a short read.
	data, _ := io.ReadAll(io.LimitReader(d.in, int64(length)))
	d.skip(length - uint64(len(data)))
	return string(data)
}

func (d *decoder) skip(size uint64) {
	if _, err := d.in.Discard(int(min(size, maxHeaderBytes))); err != nil {
		d.fail(fmt.Errorf("its header is cut short: %w", err))
	}
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}
