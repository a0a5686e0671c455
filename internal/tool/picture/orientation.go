package picture

import (
	"bytes"
	"encoding/binary"
	"image"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
)

// orientation returns a JPEG file's Exif orientation, or 0. Cameras store most
// photos on their side, and encoding one anew loses the tag that says so.
func orientation(file []byte) uint16 {
	const (
		maxHeader      = 128 << 10
		orientationTag = 0x0112
		entrySize      = 12
	)
	_, tiff, _ := bytes.Cut(file[:min(len(file), maxHeader)], []byte("Exif\x00\x00"))
	if len(tiff) < 8 {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := order.Uint32(tiff[4:])
	if directory > uint32(len(tiff)-2) {
		return 0
	}
	entries := tiff[directory+2:]
	for n := order.Uint16(tiff[directory:]); n > 0 && len(entries) >= entrySize; n-- {
		if order.Uint16(entries) == orientationTag {
			return order.Uint16(entries[8:])
		}
		entries = entries[entrySize:]
	}
	return 0
}

// upright turns and mirrors img as the Exif orientation asks.
func upright(img image.Image, orientation uint16) image.Image {
	if orientation < 2 || orientation > 8 {
		return img
	}
	size := img.Bounds().Size()
	w := float64(size.X)
	h := float64(size.Y)
	transforms := [...]f64.Aff3{
		2: {-1, 0, w, 0, 1, 0},
		3: {-1, 0, w, 0, -1, h},
		4: {1, 0, 0, 0, -1, h},
		5: {0, 1, 0, 1, 0, 0},
		6: {0, -1, h, 1, 0, 0},
		7: {0, -1, h, -1, 0, w},
		8: {0, 1, 0, -1, 0, w},
	}
	if orientation >= 5 {
		size.X, size.Y = size.Y, size.X
	}
	turned := image.NewRGBA(image.Rectangle{Max: size})
	draw.NearestNeighbor.Transform(turned, transforms[orientation], img, img.Bounds(), draw.Src, nil)
	return turned
}
