package picture

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/draw"
)

// marked returns a black image whose top left quarter is white.
func marked(width, height int) image.Image {
	img := image.NewGray(image.Rect(0, 0, width, height))
	draw.Draw(img, image.Rect(0, 0, width/2, height/2), image.White, image.Point{}, draw.Src)
	return img
}

func encodeJPEG(w io.Writer, img image.Image) error { return jpeg.Encode(w, img, nil) }
func encodeGIF(w io.Writer, img image.Image) error  { return gif.Encode(w, img, nil) }

func file(t *testing.T, encode func(io.Writer, image.Image) error, img image.Image) []byte {
	t.Helper()
	var data bytes.Buffer
	if err := encode(&data, img); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func load(t *testing.T, data []byte, resize bool) (sent []byte, img image.Image, format string) {
	t.Helper()
	block, err := Load(data, resize)
	if err != nil {
		t.Fatal(err)
	}
	sent, _ = base64.StdEncoding.DecodeString(block.Data)
	img, format, err = image.Decode(bytes.NewReader(sent))
	if err != nil || block.MimeType != "image/"+format || resize && len(block.Data) > maxBase64 {
		t.Fatalf("sent %d bytes of %s as %s: %v", len(block.Data), format, block.MimeType, err)
	}
	return sent, img, format
}

func TestLoad(t *testing.T) {
	webp, _ := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	noise := image.NewRGBA(image.Rect(0, 0, 1100, 1100))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	for _, c := range []struct {
		name              string
		data              []byte
		resize, unchanged bool
		format            string
		size              image.Point
	}{
		{"small png", file(t, png.Encode, marked(2000, 10)), true, true, "png", image.Pt(2000, 10)},
		{"small jpeg", file(t, encodeJPEG, marked(20, 10)), true, true, "jpeg", image.Pt(20, 10)},
		{"gif", file(t, encodeGIF, marked(20, 10)), true, false, "png", image.Pt(20, 10)},
		{"bmp", file(t, bmp.Encode, marked(2100, 10)), false, false, "png", image.Pt(2100, 10)},
		{"webp", webp, true, false, "png", image.Pt(1, 1)},
		{"wide", file(t, png.Encode, marked(9000, 90)), true, false, "png", image.Pt(2000, 20)},
		{"thin", file(t, png.Encode, marked(1, 9000)), true, false, "png", image.Pt(1, 2000)},
		{"size kept", file(t, png.Encode, marked(9000, 90)), false, true, "png", image.Pt(9000, 90)},
		{"heavy", file(t, png.Encode, noise), true, false, "jpeg", image.Pt(1100, 1100)},
	} {
		t.Run(c.name, func(t *testing.T) {
			sent, img, format := load(t, c.data, c.resize)
			if !Sniff(c.data) || bytes.Equal(sent, c.data) != c.unchanged || format != c.format || img.Bounds().Size() != c.size {
				t.Errorf("got %s of %v", format, img.Bounds().Size())
			}
		})
	}
}

func TestScaledPhotoStaysUpright(t *testing.T) {
	photo := file(t, encodeJPEG, marked(4000, 64))
	for orientation, corner := range map[byte]image.Point{
		1: {0, 0}, 2: {1999, 0}, 3: {1999, 31}, 4: {0, 31}, 5: {0, 0}, 6: {31, 0}, 7: {31, 1999}, 8: {0, 1999},
	} {
		exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"
		_, img, _ := load(t, slices.Concat(photo[:2], []byte(exif), []byte{orientation, 0, 0, 0, 0, 0, 0}, photo[2:]), true)
		gray, _ := color.GrayModel.Convert(img.At(corner.X, corner.Y)).(color.Gray)
		if gray.Y < 200 || (img.Bounds().Dy() == 2000) != (orientation >= 5) {
			t.Errorf("orientation %d: got %v with %v at %v", orientation, img.Bounds(), gray, corner)
		}
	}
}

func TestDamagedOptionalChunkIsDropped(t *testing.T) {
	whole := file(t, png.Encode, marked(10, 10))
	const afterHeader = 33
	damaged := slices.Insert(slices.Clone(whole), afterHeader, []byte("\x00\x00\x00\x01tEXta\x00\x00\x00\x00")...)
	if sent, _, _ := load(t, damaged, true); !bytes.Equal(sent, whole) {
		t.Errorf("sent %q", sent)
	}
}

func TestBadImagesAreRefused(t *testing.T) {
	whole := file(t, png.Encode, marked(100, 100))
	for data, want := range map[string]string{
		"GIF89a\xff\xff\xff\xff\x00\x00\x00": "65535x65535",
		string(whole[:len(whole)-30]):        "cannot decode",
		"text":                               "cannot decode",
	} {
		if _, err := Load([]byte(data), true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.10q: got %v", data, err)
		}
	}
}

func TestTextIsNotSniffedAsAnImage(t *testing.T) {
	for _, text := range []string{"", "BM", "BMW makes cars and motorcycles", "RIFF....WAVE"} {
		if Sniff([]byte(text)) {
			t.Errorf("%q passes for an image", text)
		}
	}
}
