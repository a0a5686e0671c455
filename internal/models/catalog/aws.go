package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/cloud"
	"github.com/pith/pith/internal/models/awschain"
	"github.com/pith/pith/internal/provider/bedrock"
	"github.com/pith/pith/llm"
)

// skipAuthVar is set for a proxy that adds the credentials itself.
const skipAuthVar = "AWS_BEDROCK_SKIP_AUTH"

func (s *source) speaksConverse() bool {
	return s.ID == cloud.Bedrock || slices.ContainsFunc(s.Models, func(m config.Model) bool { return m.API == llm.APIBedrock })
}

// useAWS gives AWS credentials to a provider that speaks Converse and has no key, if the user has pointed to some.
// It reads and contacts nothing. The provider's key is then an empty one, which tells where the credentials come from.
func (c *Catalog) useAWS(s *source) {
	if !s.speaksConverse() || !s.APIKey.IsZero() {
		return
	}
	stored := c.User.Credential(s.ID)
	how := access{env: stored.Env}
	origin := stored.File
	if origin == "" {
		origin = awschain.Variable(stored.Env)
		how.onRequest = s.ownAddress() == "" // An address in models.json is as good as naming the provider.
	}
	switch {
	case stored.Env(skipAuthVar) == "1":
		origin = cmp.Or(stored.File, skipAuthVar)
	case origin == "":
		return
	default:
		how.aws = awschain.New(awschain.Options{Env: stored.Env, Profile: stored.Variables["AWS_PROFILE"], Home: c.User.Home, Client: c.Client})
		how.env = withProfileRegion(stored.Env, how.aws)
	}
	s.setKey(config.SecretFunc(origin, func(context.Context) (string, error) { return "", nil }), false, how)
}

// withProfileRegion returns env with the profile's region beneath the variables that name one.
func withProfileRegion(env config.Env, chain *awschain.Chain) config.Env {
	region := sync.OnceValue(chain.ProfileRegion)
	return func(name string) string {
		if name == "AWS_DEFAULT_REGION" && env(name) == "" && env("AWS_REGION") == "" {
			return region()
		}
		return env(name)
	}
}

// awsCredentials returns empty credentials if the provider's requests are not to be signed.
func (s *source) awsCredentials(ctx context.Context) (bedrock.Credentials, error) {
	s.mu.Lock()
	how := s.access
	s.mu.Unlock()
	if how.aws == nil {
		return bedrock.Credentials{}, nil
	}
	return how.aws.Retrieve(ctx, cloud.Value(how.env, "AWS_REGION"))
}

// Signer returns what signs a request to the model that has no key. It does nothing unless the model has AWS credentials.
func (e *Entry) Signer() bedrock.Signer { return bedrock.SignWith(e.source.awsCredentials) }

// TakesAWS reports whether the provider can have AWS credentials in place of a key.
func (a Account) TakesAWS() bool { return a.source.speaksConverse() }

// UseAWS stores the choice of AWS's credentials, and puts it to use. Without a profile, they are those that AWS's own
// programs would take. Without a region, it is that of the variables or the profile.
func (a Account) UseAWS(ctx context.Context, profile, region string) error {
	variables := map[string]string{}
	for name, value := range map[string]string{"AWS_PROFILE": profile, "AWS_REGION": region} {
		if value = strings.TrimSpace(value); value != "" {
			variables[name] = value
		}
	}
	c := a.catalog
	given := func(name string) string { return cmp.Or(variables[name], c.Env(name)) }
	chain := awschain.New(awschain.Options{Env: given, Profile: variables["AWS_PROFILE"], Home: c.User.Home, Client: c.Client})
	env := withProfileRegion(given, chain)
	err := cloud.Find(cloud.Bedrock).Check(env)
	if err == nil {
		_, err = chain.Retrieve(ctx, cloud.Value(env, "AWS_REGION"))
	}
	if err == nil {
		err = c.User.SaveVariables(ctx, a.ID, variables)
	}
	if err != nil {
		return fmt.Errorf("nothing is stored: %w", err)
	}
	return a.reloadKey()
}
