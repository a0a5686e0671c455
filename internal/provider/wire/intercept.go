package wire

import (
	"context"
	"net/http"
)

// Do sends a request.
type Do func(*http.Request) (*http.Response, error)

// Interceptor sends a request for a reply by calling next, and may change it and the response.
type Interceptor func(r *http.Request, next Do) (*http.Response, error)

type interceptorKey struct{}

// WithInterceptor returns a context whose requests for replies go through one.
func WithInterceptor(ctx context.Context, i Interceptor) context.Context {
	return context.WithValue(ctx, interceptorKey{}, i)
}

func send(r *http.Request, do Do) (*http.Response, error) {
	if intercept, ok := r.Context().Value(interceptorKey{}).(Interceptor); ok {
		return intercept(r.Clone(r.Context()), do)
	}
	return do(r)
}
