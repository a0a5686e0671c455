package fault

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pith/pith/internal/base/jsonio"
)

// report is what a server says of a failure.
type report struct {
	message string
	// labels are the words meant for programs, in lower case.
	labels string
	// status is a code in the body that is an HTTP status, or stands for one.
	status int
	wait   time.Duration
}

// errorBody has the fields that servers use for an error. Any may hold a value of any type.
type errorBody struct {
	Error jsontext.Value `json:"error"`
	// Errors is Cloudflare's field.
	Errors  jsontext.Value `json:"errors"`
	Message jsontext.Value `json:"message"`
	// Detail is FastAPI's field.
	Detail jsontext.Value `json:"detail"`
	// Base is MiniMax's field.
	Base jsontext.Value `json:"base_resp"`

	Msg       jsontext.Value `json:"msg"`
	ErrorMsg  jsontext.Value `json:"error_msg"`
	StatusMsg jsontext.Value `json:"status_msg"`

	Code       jsontext.Value `json:"code"`
	Status     jsontext.Value `json:"status"`
	StatusCode jsontext.Value `json:"status_code"`
	Type       jsontext.Value `json:"type"`
	// ErrorType is the field of Text Generation Inference.
	ErrorType jsontext.Value `json:"error_type"`

	Details  jsontext.Value `json:"details"`
	Metadata jsontext.Value `json:"metadata"`
	ResetsAt jsontext.Value `json:"resets_at"`
	// Misalignment is OpenAI's account of why it stopped the model.
	Misalignment jsontext.Value `json:"misalignment"`
}

func describe(body []byte) report {
	var text string
	if jsonio.Unmarshal(body, &text) == nil {
		return report{message: text}
	}
	var e errorBody
	if jsonio.Unmarshal(unwrapList(body), &e) != nil {
		return report{message: string(body)}
	}
	r := e.innerReport()
	r.message = cmp.Or(r.message, string(body))
	r.labels += strings.ToLower(string(e.Type) + string(e.ErrorType) + string(e.Code) + string(e.Status) + string(e.Details))
	r.status = cmp.Or(r.status, httpStatus(e.Code), httpStatus(e.Status), httpStatus(e.StatusCode))
	if r.status == 0 && strings.Contains(r.labels, "rate_limit") {
		r.status = http.StatusTooManyRequests
	}
	if at, err := strconv.ParseInt(string(e.ResetsAt), 10, 64); err == nil {
		r.message += fmt.Sprintf("; it resets at %s", time.Unix(at, 0).Format("15:04 on 2 January"))
	}
	r.addUpstream(e.Metadata)
	r.addDelay(e.Details)
	r.addExplanation(e.Misalignment)
	return r
}

// innerReport describes the first field that holds the reason, as a text or as another error.
func (e *errorBody) innerReport() report {
	for _, field := range []jsontext.Value{e.Message, e.Error, e.Errors, e.Detail, e.ErrorMsg, e.Base, e.StatusMsg} {
		if IsSet(field) {
			return describe(field)
		}
	}
	// A msg without a code is one of FastAPI's validation errors, which makes sense only with its other fields.
	if IsSet(e.Msg) && IsSet(e.Code) {
		return describe(e.Msg)
	}
	return report{}
}

// unwrapList returns the object in a list of one, in which Google sends some errors, or else body.
func unwrapList(body []byte) []byte {
	var list []jsontext.Value
	if jsonio.Unmarshal(body, &list) == nil && len(list) == 1 && list[0].Kind() == '{' {
		return list[0]
	}
	return body
}

// httpStatus returns the failing HTTP status that a field holds, or zero.
func httpStatus(field jsontext.Value) int {
	code, err := strconv.Atoi(strings.Trim(string(field), `"`))
	if err != nil || code < 400 || code >= 600 {
		return 0
	}
	return code
}

// addUpstream adds the words of the provider behind OpenRouter.
func (r *report) addUpstream(metadata []byte) {
	var m struct {
		Raw string `json:"raw"`
	}
	if jsonio.Unmarshal(metadata, &m) == nil && m.Raw != "" {
		upstream := describe([]byte(m.Raw))
		r.message += ": " + upstream.message
		r.labels += upstream.labels
	}
}

// addExplanation adds what OpenAI found wrong with the model's conduct.
func (r *report) addExplanation(misalignment []byte) {
	var m struct {
		Explanation string `json:"detailed_explanation"`
	}
	if jsonio.Unmarshal(misalignment, &m) == nil && m.Explanation != "" {
		r.message += " " + m.Explanation
	}
}

// addDelay reads the wait that Google asks for.
func (r *report) addDelay(details []byte) {
	var list []struct {
		Delay string `json:"retryDelay"`
	}
	if jsonio.Unmarshal(details, &list) != nil {
		return
	}
	for _, detail := range list {
		if wait, err := time.ParseDuration(detail.Delay); err == nil {
			r.wait = wait
		}
	}
}
