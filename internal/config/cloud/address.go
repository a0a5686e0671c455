package cloud

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/pith/pith/llm"
)

// Env looks up a variable.
type Env = func(name string) string

// Variables returns the names of the variables that the base URL is made of.
func (p *Provider) Variables() []string {
	var names []string
	for _, part := range strings.Split(p.BaseURL, "{")[1:] {
		name, _, _ := strings.Cut(part, "}")
		names = append(names, name)
	}
	return names
}

// Value returns one of [Provider.Variables], under any of its names, or its default.
func Value(env Env, name string) string {
	value := strings.TrimSpace(env(name))
	switch name {
	case "AWS_REGION":
		return cmp.Or(value, env("AWS_DEFAULT_REGION"), "us-east-1")
	case "GOOGLE_CLOUD_PROJECT":
		return cmp.Or(value, env("GCLOUD_PROJECT"))
	default:
		return value
	}
}

// Address returns a model's base URL. One that the model already has comes from
// models.json, and yields only to Azure's variables, as in Pi.
func (p *Provider) Address(model llm.Model, env Env) (string, error) {
	switch {
	case p.ID == Azure:
		return p.azureAddress(model.BaseURL, env)
	case model.BaseURL != "":
		return model.BaseURL, nil
	case p.ID == Bedrock:
		return p.bedrockAddress(model.ID, env)
	}
	address, err := expand(p.BaseURL, env)
	return address + p.route(model.ID).path, err
}

// Check says what is wrong with the variables of the address, if anything.
func (p *Provider) Check(env Env) error {
	_, err := p.Address(llm.Model{}, env)
	return err
}

func (p *Provider) azureAddress(configured string, env Env) (string, error) {
	address := Value(env, "AZURE_OPENAI_BASE_URL")
	if address == "" && Value(env, "AZURE_OPENAI_RESOURCE_NAME") != "" {
		var err error
		address, err = expand(p.BaseURL, env)
		if err != nil {
			return "", err
		}
	}
	u, err := url.Parse(strings.TrimRight(cmp.Or(address, configured), "/"))
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return "", errors.New("set AZURE_OPENAI_BASE_URL to a URL such as https://NAME.openai.azure.com, or AZURE_OPENAI_RESOURCE_NAME to the NAME")
	}
	if strings.HasSuffix(u.Hostname(), ".azure.com") && (u.Path == "" || u.Path == "/openai" || u.Path == "/openai/v1/responses") {
		u.Path = "/openai/v1"
		u.RawQuery = ""
	}
	if version := Value(env, "AZURE_OPENAI_API_VERSION"); version != "" && version != "v1" {
		u.RawQuery = url.Values{"api-version": {version}}.Encode()
	}
	return u.String(), nil
}

// VertexProject returns Vertex AI's base URL for Application Default
// Credentials, which unlike an API key need a project and a location.
func VertexProject(env Env) (string, error) {
	host := "{GOOGLE_CLOUD_LOCATION}-aiplatform.googleapis.com"
	if Value(env, "GOOGLE_CLOUD_LOCATION") == "global" {
		host = "aiplatform.googleapis.com"
	}
	return expand("https://"+host+"/v1/projects/{GOOGLE_CLOUD_PROJECT}/locations/{GOOGLE_CLOUD_LOCATION}", env)
}

// AzureDeployments reads AZURE_OPENAI_DEPLOYMENT_NAME_MAP: "model=deployment,...".
func AzureDeployments(env Env) map[string]string {
	deployments := map[string]string{}
	for pair := range strings.SplitSeq(env("AZURE_OPENAI_DEPLOYMENT_NAME_MAP"), ",") {
		if model, name, _ := strings.Cut(pair, "="); strings.TrimSpace(name) != "" {
			deployments[strings.TrimSpace(model)] = strings.TrimSpace(name)
		}
	}
	return deployments
}

// expand refuses a value that could lead the key to another host.
func expand(template string, env Env) (string, error) {
	before, rest, found := strings.Cut(template, "{")
	if !found {
		return template, nil
	}
	name, rest, _ := strings.Cut(rest, "}")
	value := Value(env, name)
	if value == "" {
		return "", fmt.Errorf("set %s", name)
	}
	if strings.Trim(strings.ToLower(value), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return "", fmt.Errorf("set %s to a name of only letters, digits, hyphens and underscores", name)
	}
	after, err := expand(rest, env)
	return before + value + after, err
}
