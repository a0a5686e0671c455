package fault

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/phrase"
	"github.com/pith/pith/llm"
)

// Suspect is what an error suggests about the content of its request. It is only a
// hint: the proof is that the server takes the request without that content.
type Suspect int

const (
	// NotContent is for an error that the content cannot have caused.
	NotContent Suspect = iota
	// AnyImage means that the model or its server takes no images.
	AnyImage
	// ImageCount means that the request has too many images.
	ImageCount
	// RequestSize means that the request has too many bytes.
	RequestSize
	// OneImage means that some image is damaged, too large or otherwise unwelcome.
	OneImage
	// OneText means that the server cannot read some text, or that its filter declines it.
	OneText
	// Unexplained is a final refusal that names no content, as many servers give for an image.
	Unexplained
	// Crash is a failure that may pass, but that an image can also cause each time.
	Crash
)

var (
	// beyondContent are refusals of the model's conduct or of the account. No changed request is tried against them.
	beyondContent = []string{misalignment, "pup_limited_disabled"}
	noVision      = []string{
		"image input is not supported", "image inputs are not supported", "image input not supported", "images are not supported",
		"support image", "support vision", "support multimodal", "support multi-modal", "not a multimodal", "not multimodal",
		"not a vision", "vision is not", "multimodal is not", "mmproj", "required for image input", "only supported by certain models",
		"unknown variant `image", "only 'text' content", "text-only", "at most 0 image", "image input modality",
	}
	manyImages = []string{
		"too many image", "too much media", "image(s) may be provided", "number of image", "images per", "one image", "single image",
		"multiple images", "images, exceed", "images exceed", "image count", "image limit", "maximum of", "up to",
	}
	// otherLimits are worded like a limit on the number of images, but are none.
	otherLimits = []string{"at most 0 ", "pixel", "bytes", " mb", "mib", "dimension"}
	// imageFormats tell that it is one kind of image that is not supported.
	imageFormats = []string{"image/", "image format", "image type"}
	aboutImages  = []string{"image", "multimodal", "multi-modal", "media_type", "mime", "bitmap", "pixel"}
	tooLarge     = []string{"payload size", "payload too large", "entity too large", "body too large", "request too large", "request size"}
	unreadable   = []string{
		"string too long", "special token", "failed to tokenize", "null character", "null byte", `\u0000`, "surrogate", "invalid utf-8",
	}
)

// SuspectOf says which content of a request may have caused its error.
func SuspectOf(err error) Suspect {
	e, ok := errors.AsType[*llm.Error](err)
	if !ok || e.Cause != nil {
		return NotContent
	}
	message := strings.ToLower(e.Message)
	namesImage := phrase.AnyIn(message, aboutImages...)
	namesSize := e.Status == http.StatusRequestEntityTooLarge || phrase.AnyIn(message, tooLarge...)
	switch {
	case e.Kind == llm.Quota, phrase.AnyIn(message, beyondContent...), !mayBeForContent(e.Status):
		return NotContent
	case namesSize && !strings.Contains(message, "token"):
		return RequestSize
	case e.Kind == llm.Overflow:
		return NotContent
	case namesImage && phrase.AnyIn(message, manyImages...) && !phrase.AnyIn(message, otherLimits...):
		return ImageCount
	case phrase.AnyIn(message, noVision...) && !phrase.AnyIn(message, imageFormats...):
		return AnyImage
	case e.Status == http.StatusNotFound:
		return NotContent
	case namesImage:
		return OneImage
	case e.Kind == llm.Refusal, e.Kind == llm.Permanent && phrase.AnyIn(message, unreadable...):
		return OneText
	case e.Kind == llm.Permanent:
		return Unexplained
	case e.Status == http.StatusInternalServerError:
		return Crash
	}
	return NotContent
}

// mayBeForContent takes zero for an error inside a stream. OpenRouter answers 404 if
// no endpoint takes images, and proxies pass a refusal on as 502.
func mayBeForContent(status int) bool {
	return slices.Contains([]int{
		0, http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType,
		http.StatusUnprocessableEntity, http.StatusInternalServerError, http.StatusNotImplemented, http.StatusBadGateway,
	}, status)
}
