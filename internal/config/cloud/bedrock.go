package cloud

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/pith/pith/internal/provider/bedrock"
	"github.com/pith/pith/llm"
)

// bedrockAddress returns the endpoint of a model's region, which is that of its ARN if it has one.
func (p *Provider) bedrockAddress(modelID string, env Env) (string, error) {
	if address := Value(env, "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"); address != "" {
		u, err := url.Parse(address)
		if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
			return "", errors.New("set AWS_ENDPOINT_URL_BEDROCK_RUNTIME to a URL that starts with https://")
		}
		return strings.TrimRight(address, "/"), nil
	}
	region := cmp.Or(bedrock.RegionOfARN(modelID), Value(env, "AWS_REGION"))
	address, err := expand(p.BaseURL, func(string) string { return region })
	if err != nil {
		return "", err
	}
	if strings.EqualFold(env("AWS_USE_FIPS_ENDPOINT"), "true") {
		address = strings.Replace(address, "bedrock-runtime", "bedrock-runtime-fips", 1)
	}
	if strings.HasPrefix(region, "cn-") {
		address += ".cn"
	}
	return address, nil
}

// cutProfile parts the id of one of Bedrock's models into the prefix of its inference profile, if it has one, and the rest.
func cutProfile(id string) (prefix, name string) {
	for _, prefix := range []string{"global.", "us.", "us-gov.", "eu.", "apac.", "au.", "ca.", "in.", "jp."} {
		if name, ok := strings.CutPrefix(id, prefix); ok {
			return prefix, name
		}
	}
	return "", id
}

// profilesOf returns the prefixes that a region takes, the preferred first. It refuses those of another continent.
func profilesOf(region string) []string {
	continent, _, _ := strings.Cut(region, "-")
	switch {
	case strings.HasPrefix(region, "us-gov-"):
		return []string{"us-gov."}
	case continent == "us" || continent == "eu":
		return []string{continent + ".", "global.", ""}
	case continent == "ap":
		return []string{"global.", "apac.", "au.", "in.", "jp.", ""}
	case continent == "ca":
		return []string{"global.", "ca.", "us.", ""}
	}
	return []string{"global.", ""}
}

// inRegion returns each of Bedrock's models once, under the id that a region prefers.
func inRegion(models []llm.Model, region string) []llm.Model {
	if strings.HasPrefix(region, "us-gov-") {
		for i, model := range models {
			if name, ok := strings.CutPrefix(model.ID, "us.anthropic."); ok {
				models[i].ID = "us-gov.anthropic." + name
			}
		}
	}
	var listed []llm.Model
	seen := map[string]bool{}
	for _, wanted := range profilesOf(region) {
		for _, model := range models {
			if prefix, name := cutProfile(model.ID); prefix == wanted && !seen[name] {
				seen[name] = true
				listed = append(listed, model)
			}
		}
	}
	return listed
}

// nearbyProfiles returns the models whose inference profile a region may take.
func nearbyProfiles(models []llm.Model, region string) []llm.Model {
	return slices.DeleteFunc(models, func(m llm.Model) bool {
		prefix, _ := cutProfile(m.ID)
		return !slices.Contains(profilesOf(region), prefix)
	})
}

func hasID(models []llm.Model, id string) bool {
	return slices.ContainsFunc(models, func(m llm.Model) bool { return m.ID == id })
}
