package bedrock

import (
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/internal/provider/server"
	"github.com/pith/pith/llm"
)

// sender signs a request last of all, after whatever an interceptor has changed.
type sender struct {
	server *server.Server
	sign   Signer
}

func (s sender) do(r *http.Request) (*http.Response, error) {
	if s.sign != nil && r.Header.Get("Authorization") == "" {
		r = r.Clone(r.Context())
		if err := s.sign(r); err != nil {
			return nil, err
		}
	}
	resp, err := s.server.Do(r)
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Status != 0 {
		return nil, explain(s.withOwnRemedy(*failure, r))
	}
	if err != nil {
		return nil, err
	}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{AsServerSent(resp.Body), resp.Body}
	return resp, nil
}

// withOwnRemedy replaces the remedies that are meant for other APIs.
func (s sender) withOwnRemedy(failure llm.Error, r *http.Request) llm.Error {
	reason, isRefusal := strings.CutSuffix(failure.Message, " ("+s.server.Remedies().RefusedKey+")")
	isSigned := strings.HasPrefix(r.Header.Get("Authorization"), "AWS4-")
	switch {
	case failure.Status == http.StatusNotFound:
		reason, _, _ = strings.Cut(failure.Message, " (from "+fault.Address(r.URL))
		failure.Message = reason + " (check the model's id, and that the region has it)"
	case !isRefusal || !isSigned:
	case strings.Contains(reason, "Signature expired"), strings.Contains(reason, "Signature not yet current"):
		failure.Message = reason + " (set this machine's clock)"
	case strings.Contains(reason, "expired"):
		failure.Message = reason + " (renew the AWS credentials)"
	default:
		failure.Message = reason + " (check the AWS credentials, and that they may call bedrock:InvokeModelWithResponseStream on this model)"
	}
	return failure
}

// exception returns the failure that an event reports, with the status that it has outside a stream.
func exception(name string, payload []byte) error {
	status := 0
	switch name {
	case "validationException":
		status = http.StatusBadRequest
	case "modelTimeoutException":
		status = http.StatusRequestTimeout
	case "modelStreamErrorException":
		status = http.StatusFailedDependency
	case "throttlingException":
		status = http.StatusTooManyRequests
	case "internalServerException":
		status = http.StatusInternalServerError
	case "serviceUnavailableException":
		status = http.StatusServiceUnavailable
	}
	return explain(*fault.FromBody(status, payload))
}

// explain adds what is particular to Bedrock to a failure.
func explain(failure llm.Error) error {
	switch {
	case failure.Status == http.StatusFailedDependency && failure.Kind == llm.Permanent:
		failure.Kind = llm.Erratic // The model has failed, and may not the next time.
	case failure.Status == http.StatusInternalServerError && failure.Kind == llm.Erratic:
		failure.Kind = llm.Transient
	case strings.Contains(failure.Message, "on-demand throughput"):
		failure.Message += " (put the prefix of an inference profile before the id, such as us., eu. or global.)"
	}
	return &failure
}
