package picture

import (
	"bytes"
	"encoding/base64"
	"errors"
	"image"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"
)

// Whatever is accepted can be decoded by a server, and fits.
func FuzzLoad(f *testing.F) {
	var asPNG, asJPEG bytes.Buffer
	small := image.NewGray(image.Rect(0, 0, 2, 1))
	if err := errors.Join(png.Encode(&asPNG, small), jpeg.Encode(&asJPEG, small, nil)); err != nil {
		f.Fatal(err)
	}
	f.Add(asPNG.Bytes())
	f.Add(append(asJPEG.Bytes(), "Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00"...))
	f.Fuzz(func(t *testing.T, data []byte) {
		if size := upright(small, orientation(data)).Bounds().Size(); size.X*size.Y != 2 {
			t.Errorf("turning gives %v", size)
		}
		if size, _ := Size(bytes.NewReader(data)); size.X*size.Y > 1e6 {
			return // too slow to fuzz
		}
		if block, err := Load(data, true); err == nil {
			img, _, err := image.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(block.Data)))
			if err != nil || longSide(img) > maxSide {
				t.Errorf("the picture cannot be sent: %v", err)
			}
		}
	})
}
