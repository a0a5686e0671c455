package fault

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestSuspects(t *testing.T) {
	for _, c := range []struct {
		status  int
		message string
		want    Suspect
	}{
		{500, "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj", AnyImage},
		{500, "this model is missing data required for image input", AnyImage},
		{400, "this model does not support image input", AnyImage},
		{400, "facebook/opt-125m is not a multimodal model", AnyImage},
		{404, "No endpoints found that support image input", AnyImage},
		{400, "messages[3]: unknown variant `image_url`, expected `text`", AnyImage},
		{400, "At most 0 image(s) may be provided in one prompt.", AnyImage},
		{400, "At most 1 image(s) may be provided in one prompt.", ImageCount},
		{400, "Too much media: 0 document pages + 107 images > 100", ImageCount},
		{502, "request contains 52 images, exceeding the maximum of 50 allowed per request", ImageCount},
		{400, "messages.1.content.1.image.source.base64: image exceeds 5 MB maximum: 6507076 bytes > 5242880 bytes", OneImage},
		{400, "Failed to load image or audio file", OneImage},
		{400, "this model does not support image/bmp", OneImage},
		{413, "Request exceeds the maximum size", RequestSize},
		{413, "Request too large for model on tokens per minute", NotContent},
		{400, "The prompt is longer than the maximum model length. For image inputs, the number of image tokens depends on their size.", NotContent},
		{400, "Content Exists Risk", OneText},
		{400, "Invalid 'messages[3].content': string too long.", OneText},
		{400, "invalid params (2013)", Unexplained},
		{500, "Internal Server Error", Crash},
		{404, "model 'qwen-image' not found", NotContent},
		{429, "Rate limit reached on input-images per min", NotContent},
		{503, "Loading model", NotContent},
		{401, "Incorrect API key", NotContent},
	} {
		t.Run(c.message, func(t *testing.T) { Equal(t, SuspectOf(FromBody(c.status, []byte(JSON(c.message)))), c.want) })
	}
}
