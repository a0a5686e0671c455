package bedrock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// Credentials are those of an AWS identity.
type Credentials struct {
	AccessKeyID, SecretAccessKey, SessionToken string
	// Region counts only if neither the address nor the model's ARN names one.
	Region string
}

// Signer adds AWS's signature to a request that is otherwise complete, and whose body can be read again.
type Signer func(*http.Request) error

// SignWith returns a signer that asks for the credentials each time. If they are empty, it leaves the request unsigned.
func SignWith(credentials func(context.Context) (Credentials, error)) Signer {
	return func(r *http.Request) error {
		given, err := credentials(r.Context())
		if err != nil || given.AccessKeyID == "" {
			return err
		}
		region := cmp.Or(regionOfHost(r.URL.Hostname()), RegionOfARN(r.URL.Path), given.Region)
		if region == "" {
			return errors.New("the address of Bedrock names no region to sign for; give one with the AWS credentials")
		}
		hash, err := hashOfBody(r)
		if err != nil {
			return err
		}
		identity := aws.Credentials{AccessKeyID: given.AccessKeyID, SecretAccessKey: given.SecretAccessKey, SessionToken: given.SessionToken}
		return v4.NewSigner().SignHTTP(r.Context(), identity, r, hash, "bedrock", region, time.Now())
	}
}

func hashOfBody(r *http.Request) (string, error) {
	hash := sha256.New()
	if r.GetBody != nil {
		body, err := r.GetBody()
		if err != nil {
			return "", err
		}
		defer body.Close()
		if _, err := io.Copy(hash, body); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// regionOfHost finds the region in the name of one of AWS's endpoints, which may be a VPC's own.
func regionOfHost(host string) string {
	labels := strings.Split(host, ".")
	isAWS := strings.Contains(host, ".amazonaws.com") || strings.HasSuffix(host, ".api.aws")
	for i, label := range labels[1:] {
		if isAWS && strings.HasPrefix(labels[i], "bedrock-runtime") {
			return label
		}
	}
	return ""
}

// RegionOfARN returns the region of the Bedrock ARN in a text, or "" if it has none.
func RegionOfARN(text string) string {
	_, arn, _ := strings.Cut(text, "arn:aws")
	_, rest, _ := strings.Cut(arn, ":bedrock:")
	region, _, _ := strings.Cut(rest, ":")
	return region
}
