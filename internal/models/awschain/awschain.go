// Package awschain finds the user's AWS credentials with AWS's own chain: variables, profiles, SSO, assumed roles,
// credential processes, web identities, containers, and last the instance's role.
package awschain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go/logging"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/provider/bedrock"
	"github.com/pith/pith/llm"
)

const (
	// renewalMargin keeps a request from starting with credentials that are about to expire.
	renewalMargin = 3 * time.Minute
	// requestTimeout is for one request to a service that gives out credentials.
	requestTimeout = 30 * time.Second
	profileVar     = "AWS_PROFILE"
)

// Variable returns the name of a variable that points to AWS credentials, or "" if none is set.
func Variable(env config.Env) string {
	if hasKeys(env) {
		return "AWS_ACCESS_KEY_ID"
	}
	names := []string{profileVar, "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"}
	for _, name := range names {
		if env(name) != "" {
			return name
		}
	}
	return ""
}

func hasKeys(env config.Env) bool {
	return env("AWS_ACCESS_KEY_ID") != "" && env("AWS_SECRET_ACCESS_KEY") != ""
}

// Options say whose credentials to find.
type Options struct {
	// Env has the variables that are stored for the provider, over those of the process.
	Env config.Env
	// Profile is the one that the user has stored. Unlike AWS_PROFILE, it wins over keys in the environment.
	Profile string
	Home    string
	// Client gives the proxy. It may be nil.
	Client *http.Client
}

// Chain gives out the credentials of one identity. Its methods may be called concurrently.
type Chain struct {
	opts Options
	// lock guards latest. Unlike a mutex, a channel lets a caller give up.
	lock   chan struct{}
	latest aws.Credentials
}

// New returns a chain that has not read or contacted anything yet.
func New(opts Options) *Chain { return &Chain{opts: opts, lock: make(chan struct{}, 1)} }

func (c *Chain) profile() string { return cmp.Or(c.opts.Profile, c.opts.Env(profileVar)) }

// files returns the paths of AWS's two files, each as a list of one.
func (c *Chain) files() (configuration, credentials []string) {
	dir := filepath.Join(c.opts.Home, ".aws")
	configuration = []string{cmp.Or(c.opts.Env("AWS_CONFIG_FILE"), filepath.Join(dir, "config"))}
	credentials = []string{cmp.Or(c.opts.Env("AWS_SHARED_CREDENTIALS_FILE"), filepath.Join(dir, "credentials"))}
	return configuration, credentials
}

// ProfileRegion returns the region that the profile names, or "". It only reads files.
func (c *Chain) ProfileRegion() string {
	// A fault in the files is reported when the credentials are needed.
	profile, _ := awsconfig.LoadSharedConfigProfile(context.Background(), cmp.Or(c.profile(), "default"), func(o *awsconfig.LoadSharedConfigOptions) {
		o.ConfigFiles, o.CredentialsFiles = c.files()
		o.Logger = logging.Nop{}
	})
	return profile.Region
}

// Retrieve returns credentials that are valid now, and has them masked from then on. A failure is not kept,
// so that a sign-in in another terminal needs no restart. Region is where STS is asked.
func (c *Chain) Retrieve(ctx context.Context, region string) (bedrock.Credentials, error) {
	select {
	case c.lock <- struct{}{}:
		defer func() { <-c.lock }()
	case <-ctx.Done():
		return bedrock.Credentials{}, ctx.Err()
	}
	if !c.isFresh() {
		found, err := c.find(ctx, region)
		stillValid := c.latest.CanExpire && !c.latest.Expired()
		switch {
		case ctx.Err() != nil:
			return bedrock.Credentials{}, ctx.Err()
		case err == nil:
			c.latest = found
			config.NoteUse("AWS "+c.profile(), "AWS_SECRET_ACCESS_KEY", found.SecretAccessKey)
			config.NoteUse("AWS "+c.profile(), "AWS_SESSION_TOKEN", found.SessionToken)
		case !stillValid:
			return bedrock.Credentials{}, c.explain(err)
		}
	}
	return bedrock.Credentials{
		AccessKeyID:     c.latest.AccessKeyID,
		SecretAccessKey: c.latest.SecretAccessKey,
		SessionToken:    c.latest.SessionToken,
		Region:          region,
	}, nil
}

// isFresh is false for the keys in a file, since other programs renew those without saying when they expire.
func (c *Chain) isFresh() bool {
	if c.latest.CanExpire {
		// Round drops the monotonic clock, which stands still while the machine sleeps.
		return time.Until(c.latest.Expires.Round(0)) > renewalMargin
	}
	return c.latest.HasKeys() && !strings.HasPrefix(c.latest.Source, "SharedConfigCredentials")
}

func (c *Chain) find(ctx context.Context, region string) (aws.Credentials, error) {
	env := c.opts.Env
	if c.opts.Profile == "" && hasKeys(env) {
		return aws.Credentials{
			AccessKeyID:     env("AWS_ACCESS_KEY_ID"),
			SecretAccessKey: env("AWS_SECRET_ACCESS_KEY"),
			SessionToken:    env("AWS_SESSION_TOKEN"),
		}, nil
	}
	configuration, credentials := c.files()
	loaded, err := awsconfig.LoadDefaultConfig(ctx,
		awsconfig.WithRegion(region),
		awsconfig.WithSharedConfigProfile(c.opts.Profile),
		awsconfig.WithSharedConfigFiles(configuration),
		awsconfig.WithSharedCredentialsFiles(credentials),
		awsconfig.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(requestTimeout).WithTransportOptions(c.useProxy)),
		awsconfig.WithLogger(logging.Nop{}),
	)
	if err != nil {
		return aws.Credentials{}, err
	}
	return loaded.Credentials.Retrieve(ctx)
}

// useProxy sends requests through the user's proxy, except those to the services of the machine itself.
func (c *Chain) useProxy(transport *http.Transport) {
	proxy := http.ProxyFromEnvironment
	if c.opts.Client != nil {
		if own, ok := c.opts.Client.Transport.(*http.Transport); ok && own.Proxy != nil {
			proxy = own.Proxy
		}
	}
	transport.Proxy = func(r *http.Request) (*url.URL, error) {
		if ip := net.ParseIP(r.URL.Hostname()); ip.IsLinkLocalUnicast() || ip.IsPrivate() {
			return nil, nil
		}
		return proxy(r)
	}
}

// explain adds the remedy to a failure of the chain. One of the network is worth a retry only if the chain has worked before.
func (c *Chain) explain(err error) error {
	reason := strings.TrimPrefix(err.Error(), "failed to refresh cached credentials, ")
	profileFlag := ""
	if c.profile() != "" {
		profileFlag = " --profile " + c.profile()
	}
	remedy := "check them with: aws sts get-caller-identity" + profileFlag
	_, noProfile := errors.AsType[awsconfig.SharedConfigProfileNotExistError](err)
	_, needsCode := errors.AsType[awsconfig.AssumeRoleTokenProviderNotSetError](err)
	sending, unreachable := errors.AsType[*url.Error](err)
	switch {
	case strings.Contains(reason, "parse failed of process output"): // The SDK quotes the output, which may hold the secret.
		reason = "the profile's credential_process did not print credentials as JSON"
	case noProfile:
		reason = "there is no profile " + c.profile()
		remedy = "name one that aws configure list-profiles shows"
	case needsCode:
		reason = "the profile's role needs an MFA code"
		remedy = "give the profile a credential_process that asks for it, or export the role's keys"
	case strings.Contains(reason, "no EC2 IMDS role found") && !c.latest.HasKeys():
		reason = "no variable or profile has any, and this machine has no role"
		remedy = "run aws configure, or set AWS_PROFILE"
	case unreachable:
		reason = sending.Error()
		remedy = "check the network and the proxy"
	case strings.Contains(reason, "SSO"):
		remedy = "run: aws sso login" + profileFlag
	}
	failure := &llm.Error{Kind: llm.Permanent, Cause: err, Message: fmt.Sprintf("cannot get AWS credentials: %s; %s", reason, remedy)}
	if unreachable && c.latest.HasKeys() {
		failure.Kind = llm.Transient
	}
	return failure
}
