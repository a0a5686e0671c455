// Package picture prepares images for models.
package picture

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	_ "image/gif" // Registers the format.
	"image/jpeg"
	"image/png"
	"io"

	_ "golang.org/x/image/bmp" // Registers the format.
	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // Registers the format.

	"github.com/pith/pith/llm"
)

const (
	// maxSide and maxBase64 are within what every provider accepts.
	maxSide   = 2000
	maxBase64 = 4608 << 10
	// maxPixels bounds the memory that a small, highly compressed file can claim.
	maxPixels   = 64_000_000
	jpegQuality = 85
)

// Sniff reports whether a file that starts with head is a PNG, JPEG, GIF, WebP
// or BMP image. It needs 18 bytes.
func Sniff(head []byte) bool {
	has := func(offset int, magic string) bool {
		return len(head) >= offset && bytes.HasPrefix(head[offset:], []byte(magic))
	}
	if has(0, "BM") && len(head) >= 18 {
		// Text can start with these letters too, but not with this header size.
		size := binary.LittleEndian.Uint32(head[14:])
		return size >= 12 && size <= 124
	}
	isPNG := has(0, "\x89PNG\r\n\x1a\n")
	isJPEG := has(0, "\xff\xd8\xff")
	isGIF := has(0, "GIF87a") || has(0, "GIF89a")
	isWebP := has(0, "RIFF") && has(8, "WEBP")
	return isPNG || isJPEG || isGIF || isWebP
}

// Size reads an image's width and height from its header.
func Size(r io.Reader) (image.Point, error) {
	config, _, err := image.DecodeConfig(r)
	return image.Pt(config.Width, config.Height), err
}

// Load returns an image block in PNG or JPEG, the formats that every server
// reads. With resize, the image is made to fit 2000 by 2000 pixels and 4.5 MB of
// base64. A file that needs no change is passed on byte for byte.
func Load(data []byte, resize bool) (llm.Block, error) {
	data = withoutDamagedExtras(data)
	size, err := Size(bytes.NewReader(data))
	if err != nil {
		return llm.Block{}, fmt.Errorf("cannot decode the image: %w", err)
	}
	if size.X < 1 || size.Y < 1 || size.X > maxPixels/size.Y {
		return llm.Block{}, fmt.Errorf("the image is %dx%d, but must have between 1 and %d million pixels; scale it first",
			size.X, size.Y, maxPixels/1_000_000)
	}
	// Even an image that passes unchanged is decoded: a damaged one in the
	// history would make the server refuse every later request.
	img, format, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return llm.Block{}, fmt.Errorf("cannot decode the image: %w", err)
	}
	smallEnough := !resize || (longSide(img) <= maxSide && fits(data))
	if smallEnough && (format == "png" || format == "jpeg") {
		return block(data, format), nil
	}
	if !resize {
		return encode(img, "png")
	}
	img = shrink(img, maxSide)
	if format == "jpeg" {
		img = upright(img, orientation(data))
	} else if lossless, err := encode(img, "png"); err != nil || len(lossless.Data) <= maxBase64 {
		return lossless, err
	}
	for {
		lossy, err := encode(img, "jpeg")
		if err != nil || len(lossy.Data) <= maxBase64 {
			return lossy, err
		}
		img = shrink(img, longSide(img)*3/4)
	}
}

// withoutDamagedExtras drops the optional chunks of a PNG whose checksums are
// wrong. Browsers pass over those, and Go's decoder would refuse the image.
func withoutDamagedExtras(data []byte) []byte {
	const signature = "\x89PNG\r\n\x1a\n"
	// frame is the size of a chunk's length, type and checksum together.
	const frame = 12
	rest, isPNG := bytes.CutPrefix(data, []byte(signature))
	if !isPNG {
		return data
	}
	kept := append(make([]byte, 0, len(data)), signature...)
	for len(rest) >= frame && int64(binary.BigEndian.Uint32(rest)) <= int64(len(rest)-frame) {
		end := int(binary.BigEndian.Uint32(rest)) + frame
		optional := rest[4] >= 'a'
		if !optional || crc32.ChecksumIEEE(rest[4:end-4]) == binary.BigEndian.Uint32(rest[end-4:]) {
			kept = append(kept, rest[:end]...)
		}
		rest = rest[end:]
	}
	return append(kept, rest...)
}

func fits(data []byte) bool { return base64.StdEncoding.EncodedLen(len(data)) <= maxBase64 }

func longSide(img image.Image) int { return max(img.Bounds().Dx(), img.Bounds().Dy()) }

// shrink scales img down until its long side is at most side. Going by halves
// lets every pixel count, in far less memory than a wide filter needs.
func shrink(img image.Image, side int) image.Image {
	size := img.Bounds().Size()
	long := longSide(img)
	for current := long; current > side; {
		current = max(current/2, side)
		scale := func(n int) int { return max(int(int64(n)*int64(current)/int64(long)), 1) }
		smaller := image.NewRGBA(image.Rect(0, 0, scale(size.X), scale(size.Y)))
		draw.ApproxBiLinear.Scale(smaller, smaller.Bounds(), img, img.Bounds(), draw.Src, nil)
		img = smaller
	}
	return img
}

func encode(img image.Image, format string) (llm.Block, error) {
	var encoded bytes.Buffer
	var err error
	// Eight bits a channel: the PNG encoder would give some sources sixteen.
	canvas := image.NewRGBA(img.Bounds())
	if format == "png" {
		draw.Draw(canvas, canvas.Bounds(), img, img.Bounds().Min, draw.Src)
		err = png.Encode(&encoded, canvas)
	} else {
		// JPEG has no transparency, and would show it as black.
		draw.Draw(canvas, canvas.Bounds(), image.White, image.Point{}, draw.Src)
		draw.Draw(canvas, canvas.Bounds(), img, img.Bounds().Min, draw.Over)
		err = jpeg.Encode(&encoded, canvas, &jpeg.Options{Quality: jpegQuality})
	}
	if err != nil {
		return llm.Block{}, fmt.Errorf("cannot convert the image: %w", err)
	}
	return block(encoded.Bytes(), format), nil
}

func block(data []byte, format string) llm.Block {
	return llm.Block{Type: llm.BlockImage, Data: base64.StdEncoding.EncodeToString(data), MimeType: "image/" + format}
}
