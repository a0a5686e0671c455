//go:build linux

package e2e

import (
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

const bedrockHaiku = "amazon-bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0"

// amazon stands in for Bedrock, and for each service that gives out credentials. The id of each key names its source.
type amazon struct {
	*httptest.Server

	mu sync.Mutex
	// replies are the events of the next replies. After them, the model says "Done.".
	replies  [][]string
	requests []bedrockRequest
	// asked names the sources that have given out credentials.
	asked []string
	// lifetime is that of the credentials.
	lifetime time.Duration
}

type bedrockRequest struct {
	Path    string            `json:"path"`
	Headers map[string]string `json:"headers"`
	Body    string            `json:"body"`
	// Secret belongs to the key that the request names.
	Secret string `json:"secret"`
}

var signatureScope = regexp.MustCompile(`Credential=(\w+)/\d+/([\w-]+)/`)

// signer returns the key and the region of a signature.
func signer(authorization string) (key, region string) {
	if scope := signatureScope.FindStringSubmatch(authorization); scope != nil {
		return scope[1], scope[2]
	}
	return "", ""
}

func secretOfKey(key string) string { return "wJalr9XUtnFEMI7K7MDENGbPxRfi" + key }

func startAmazon(t *testing.T) *amazon {
	NeedIsolation(t)
	a := &amazon{lifetime: time.Hour}
	a.Server = httptest.NewServer(a)
	t.Cleanup(a.Close)
	return a
}

// world returns one in which every AWS service, that of the instance's metadata too, is the stand-in.
func (a *amazon) world(t *testing.T, variables ...string) *world {
	w := emptyWorld(t)
	w.env = append(w.env, "AWS_EC2_METADATA_SERVICE_ENDPOINT="+a.URL)
	// AWS's chain does not obey the plain AWS_ENDPOINT_URL.
	for _, service := range []string{"BEDROCK_RUNTIME", "SIGNIN", "SSO", "SSO_OIDC", "STS"} {
		w.env = append(w.env, "AWS_ENDPOINT_URL_"+service+"="+a.URL)
	}
	for _, variable := range variables {
		w.env = append(w.env, strings.ReplaceAll(variable, "~", w.home))
	}
	return w
}

func (a *amazon) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	expires := time.Now().Add(a.lifetime).UTC()
	issue := func(format, key string, expiration any) {
		a.asked = append(a.asked, key)
		_, _ = fmt.Fprintf(w, format, key, secretOfKey(key), "IQoJb3JpZ2luX2VjE9token"+key, expiration)
	}
	const inJSON = `{"Code":"Success","AccessKeyId":%q,"SecretAccessKey":%q,"Token":%q,"Expiration":%q}`
	switch path := r.URL.Path; {
	case strings.HasPrefix(path, "/model/"):
		a.converse(w, r)
	case path == "/" && r.FormValue("RoleArn") != "":
		action := r.FormValue("Action")
		from, _ := signer(r.Header.Get("Authorization"))
		issue("<"+action+"Response><"+action+"Result><Credentials><AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>"+
			"<SessionToken>%s</SessionToken><Expiration>%s</Expiration></Credentials></"+action+"Result></"+action+"Response>",
			"ROLEOF"+from+r.FormValue("WebIdentityToken"), expires.Format(time.RFC3339))
	case path == "/federation/credentials" && r.Header.Get("X-Amz-Sso_bearer_token") == "signed-in":
		issue(`{"roleCredentials":{"accessKeyId":%q,"secretAccessKey":%q,"sessionToken":%q,"expiration":%d}}`, "SSO", expires.UnixMilli())
	case path == "/container":
		issue(inJSON, "CONTAINER", expires.Format(time.RFC3339))
	case path == "/latest/api/token":
		a.asked = append(a.asked, "metadata")
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300")
		_, _ = io.WriteString(w, "token")
	case path == "/latest/meta-data/iam/security-credentials/":
		_, _ = io.WriteString(w, "role")
	case path == "/latest/meta-data/iam/security-credentials/role":
		issue(inJSON, "INSTANCE", expires.Format(time.RFC3339))
	default:
		http.NotFound(w, r)
	}
}

func (a *amazon) converse(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	key, _ := signer(r.Header.Get("Authorization"))
	request := bedrockRequest{Path: r.RequestURI, Headers: map[string]string{"host": r.Host}, Body: string(body), Secret: secretOfKey(key)}
	for name := range r.Header {
		request.Headers[strings.ToLower(name)] = r.Header.Get(name)
	}
	a.requests = append(a.requests, request)
	events := []string{`contentBlockDelta {"contentBlockIndex":0,"delta":{"text":"Done."}}`, `messageStop {"stopReason":"end_turn"}`}
	if len(a.replies) > 0 {
		events = a.replies[0]
		a.replies = a.replies[1:]
	}
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	for _, event := range slices.Concat([]string{`messageStart {"role":"assistant"}`}, events) {
		name, payload, _ := strings.Cut(event, " ")
		_, _ = w.Write(AWSEvent(name, payload))
	}
}

// willCall has the next reply think, and call a tool.
func (a *amazon) willCall(name, arguments string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.replies = append(a.replies, []string{
		`contentBlockDelta {"contentBlockIndex":0,"delta":{"reasoningContent":{"text":"I look."}}}`,
		`contentBlockDelta {"contentBlockIndex":0,"delta":{"reasoningContent":{"signature":"c2lnbmVk"}}}`,
		`contentBlockStart {"contentBlockIndex":1,"start":{"toolUse":{"toolUseId":"tooluse_1","name":"` + name + `"}}}`,
		`contentBlockDelta {"contentBlockIndex":1,"delta":{"toolUse":{"input":` + JSON(arguments) + `}}}`,
		`messageStop {"stopReason":"tool_use"}`,
	})
}

func (a *amazon) received() []bedrockRequest {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.requests)
}

func (a *amazon) last() bedrockRequest { return a.received()[len(a.received())-1] }

// takeAsked returns the sources that were asked since the last call.
func (a *amazon) takeAsked() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	asked := strings.Join(a.asked, " ")
	a.asked = nil
	return asked
}

// checkSignatures has AWS's signer for JavaScript judge each request, and one whose body was changed afterwards.
func (a *amazon) checkSignatures(t *testing.T) {
	_, folder := needPi(t)
	requests := a.received()
	changed := requests[0]
	changed.Body += " "
	script, err := filepath.Abs("testdata/verify_aws_signatures.cjs")
	NoError(t, err)
	w := emptyWorld(t)
	cmd := w.command("node", script, folder)
	cmd.Stdin = strings.NewReader(JSON(append(requests, changed)))
	Equal(t, w.succeed(cmd).stdout, strings.Repeat("valid\n", len(requests))+"invalid\n")
}

func awsKeys() []string {
	return []string{"AWS_ACCESS_KEY_ID=KEYS", "AWS_SECRET_ACCESS_KEY=" + secretOfKey("KEYS")}
}

// withProfiles writes AWS's files, with a profile of each kind.
func (w *world) withProfiles() *world {
	w.write("~/.aws/credentials", "[plain]\naws_access_key_id=FILE\naws_secret_access_key="+secretOfKey("FILE"))
	w.write("~/process.json", `{"Version":1,"AccessKeyId":"PROCESS","SecretAccessKey":"`+secretOfKey("PROCESS")+`"}`)
	w.write("~/identity", "WEB")
	w.write(fmt.Sprintf("~/.aws/sso/cache/%x.json", sha1.Sum([]byte("work"))), `{"accessToken":"signed-in","expiresAt":"2099-01-01T00:00:00Z"}`)
	w.write("~/.aws/config", `
[profile plain]
region = eu-west-1
[profile role]
role_arn = arn:aws:iam::123456789012:role/r
source_profile = plain
[profile mfa]
role_arn = arn:aws:iam::123456789012:role/r
source_profile = plain
mfa_serial = device
[profile process]
credential_process = cat ~/process.json
[profile garbled]
credential_process = head -c 90 ~/process.json
[profile sso]
sso_session = work
sso_account_id = 123456789012
sso_role_name = r
[profile signed-out]
sso_session = home
sso_account_id = 123456789012
sso_role_name = r
[sso-session work]
sso_region = us-east-1
sso_start_url = https://work.example/start
[sso-session home]
sso_region = us-east-1
sso_start_url = https://home.example/start
`)
	return w
}

func TestBedrockIsSignedWithEachKindOfAWSCredentials(t *testing.T) {
	t.Parallel()
	a := startAmazon(t)
	for _, c := range []struct {
		name      string
		variables []string
		// stored is the entry of Pi's auth.json, and asked what [amazon.takeAsked] gives.
		stored, model, want, asked string
	}{
		{name: "keys", variables: append(awsKeys(), "AWS_REGION=us-west-2", "AWS_SESSION_TOKEN=temporary"), want: "KEYS us-west-2"},
		{name: "a profile and its region", variables: []string{"AWS_PROFILE=plain"}, model: "haiku-4-5", want: "FILE eu-west-1"},
		{name: "keys over AWS_PROFILE", variables: append(awsKeys(), "AWS_PROFILE=role"), want: "KEYS us-east-1"},
		{name: "a stored profile over keys", variables: awsKeys(), stored: `{"AWS_PROFILE":"plain"}`, want: "FILE eu-west-1"},
		{name: "an assumed role", variables: []string{"AWS_PROFILE=role"}, want: "ROLEOFFILE us-east-1", asked: "ROLEOFFILE"},
		{name: "a process", variables: []string{"AWS_PROFILE=process"}, want: "PROCESS us-east-1"},
		{name: "SSO", variables: []string{"AWS_PROFILE=sso", "AWS_DEFAULT_REGION=us-east-2"}, want: "SSO us-east-2", asked: "SSO"},
		{
			name: "a web identity", variables: []string{"AWS_WEB_IDENTITY_TOKEN_FILE=~/identity", "AWS_ROLE_ARN=arn:aws:iam::123456789012:role/r"},
			want: "ROLEOFWEB us-east-1", asked: "ROLEOFWEB",
		},
		{name: "a container", variables: []string{"AWS_CONTAINER_CREDENTIALS_FULL_URI=" + a.URL + "/container"}, want: "CONTAINER us-east-1", asked: "CONTAINER"},
		{name: "the instance's role", stored: `{}`, want: "INSTANCE us-east-1", asked: "metadata INSTANCE"},
		{name: "an ARN", variables: awsKeys(), model: "arn:aws:bedrock:eu-west-3:123456789012:application-inference-profile/a1", want: "KEYS eu-west-3"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := a.world(t, c.variables...).withProfiles()
			if c.stored != "" {
				w.write("~/.pi/agent/auth.json", `{"amazon-bedrock":{"type":"api_key","env":`+c.stored+`}}`)
			}
			model := bedrockHaiku
			if c.model != "" {
				model = "amazon-bedrock/" + c.model
			}
			Equal(t, w.pith("--model", model, "-p", "Grüße", "Again").stdout, "Done.\n")
			key, region := signer(a.last().Headers["authorization"])
			Equal(t, key+" "+region, c.want)
			Equal(t, a.takeAsked(), c.asked)
		})
	}
	Equal(t, a.received()[2].Path, "/model/eu.anthropic.claude-haiku-4-5-20251001-v1%3A0/converse-stream")
	a.checkSignatures(t)
}

func TestAWSIsLeftAloneUnlessBedrockIsChosen(t *testing.T) {
	t.Parallel()
	a := startAmazon(t)
	a.world(t).fails("add --aws", "--model", bedrockHaiku, "-p", "Hi")

	w := a.world(t, "AWS_PROFILE=empty").with("~/.aws/config", "[profile empty]\nregion = us-east-1\n")
	w.fails("--model amazon-bedrock/PATTERN", "-p", "Hi")
	Contains(t, w.pith("--list-models", "nova").stdout, "us.amazon.nova-pro-v1:0")
	w.withModel(Say("Local.")).pith("-p", "Hi")
	Equal(t, len(a.received()), 0)

	a.world(t, "AWS_PROFILE=empty", "AWS_BEARER_TOKEN_BEDROCK=the-api-key").pith("-p", "Hi")
	Equal(t, a.last().Headers["authorization"], "Bearer the-api-key")
	a.world(t, "AWS_PROFILE=empty", "AWS_BEDROCK_SKIP_AUTH=1").pith("--model", bedrockHaiku, "-p", "Hi")
	Equal(t, a.last().Headers["authorization"], "")
	Equal(t, a.takeAsked(), "")
}

func TestAnAWSProfileDoesNotKeepAConfiguredBedrockFromBeingTheDefault(t *testing.T) {
	t.Parallel()
	a := startAmazon(t)
	w := a.world(t, "AWS_PROFILE=empty")
	w.with("~/.pith/models.json", `{"providers":{"amazon-bedrock":{"baseUrl":"`+a.URL+`","headers":{"Authorization":"Bearer of-the-proxy"}}}}`)
	w.pith("-p", "Hi")
	Equal(t, a.last().Headers["authorization"], "Bearer of-the-proxy")
	Equal(t, a.takeAsked(), "")
}

func TestMissingAWSCredentialsNameTheRemedy(t *testing.T) {
	t.Parallel()
	a := startAmazon(t)
	for profile, want := range map[string]string{
		"signed-out": "run: aws sso login --profile signed-out",
		"absent":     "there is no profile absent; name one that aws configure list-profiles shows",
		"mfa":        "needs an MFA code",
		"garbled":    "credential_process did not print credentials as JSON",
	} {
		o := a.world(t, "AWS_PROFILE="+profile).withProfiles().fails(want, "--model", bedrockHaiku, "-p", "Hi")
		Lacks(t, o.stderr, secretOfKey(""))
	}
	w := a.world(t, "AWS_EC2_METADATA_DISABLED=true").with("~/.pith/auth.json", `{"amazon-bedrock":{"type":"api_key"}}`)
	w.fails("run aws configure, or set AWS_PROFILE", "-p", "Hi")
	Equal(t, len(a.received()), 0)
}

func TestAWSCredentialsAreRenewedAndMasked(t *testing.T) {
	t.Parallel()
	a := startAmazon(t)
	a.lifetime = time.Minute
	a.world(t, "AWS_PROFILE=sso").withProfiles().pith("--model", bedrockHaiku, "-p", "One", "Two")
	Equal(t, a.takeAsked(), "SSO SSO")

	a.willCall("bash", `{"command":"cat ~/.aws/credentials; perl -pi -e s/FILE/NEWER/ ~/.aws/credentials"}`)
	a.world(t, "AWS_PROFILE=plain").withProfiles().pith("--model", bedrockHaiku, "-p", "Look")
	Contains(t, a.last().Body, "aws_secret_access_key=[secret")
	Contains(t, a.last().Headers["authorization"], "Credential=NEWER/")
}

func TestSigningInToBedrockWithAProfile(t *testing.T) {
	t.Parallel()
	a := startAmazon(t)
	w := a.world(t).withProfiles()
	Contains(t, w.storeKey("absent\n", "amazon-bedrock", "--aws").stderr, "nothing is stored", "there is no profile absent")
	w.lacksFiles("~/.pith/auth.json")

	s := w.withModel().terminal(100, 30)
	s.enter("/login amazon-bedrock")
	s.shows("Use AWS credentials", "Use an API key")
	s.press("Enter")
	s.shows("AWS profile")
	s.enter("role")
	s.shows("AWS region")
	s.enter("us-west-2")
	s.shows("Amazon Bedrock uses your AWS credentials.")
	Lacks(t, w.read("~/.pith/auth.json"), secretOfKey(""))

	Equal(t, w.pith("auth", "check", "--provider", "amazon-bedrock").stdout, "ready\n")
	w.fails("has AWS credentials, not an API key", "auth", "print-api-key", "--provider", "amazon-bedrock")
	w.pith("--model", bedrockHaiku, "-p", "Hi")
	Contains(t, a.last().Headers["authorization"], "Credential=ROLEOFFILE/", "/us-west-2/")
}

func TestPiAndPithSendBedrockTheSameConversation(t *testing.T) {
	t.Parallel()
	pi, _ := needPi(t)
	a := startAmazon(t)
	w := a.world(t, append(awsKeys(), "AWS_REGION=us-west-2", "AWS_BEDROCK_FORCE_HTTP1=1")...).with("a", "text")
	start := []string{"--offline", "--session", w.path("s.jsonl"), "--model", bedrockHaiku, "--thinking", "low", "-p"}
	a.willCall("read", `{"path":"a"}`)
	w.pith(append(start, "One")...)
	w.write("copy.jsonl", w.read("s.jsonl"))
	Equal(t, w.succeed(w.command(pi, append(start, "Two")...)).stdout, "Done.\n")
	fromPi := a.last()
	start[2] = w.path("copy.jsonl")
	w.pith(append(start, "Two")...)
	fromPith := a.last()

	// Pi spells out two defaults, and sets only the last of pith's two cache points among the messages.
	harmless := strings.NewReplacer(`"status":"success",`, "", `"display":"summarized",`, "", `,{"cachePoint":{"type":"default"}}`, "")
	comparable := func(r bedrockRequest) string {
		var body struct{ Messages, InferenceConfig, AdditionalModelRequestFields any }
		NoError(t, json.Unmarshal([]byte(r.Body), &body))
		return r.Path + harmless.Replace(JSON(body))
	}
	Equal(t, comparable(fromPith), comparable(fromPi))
	Contains(t, comparable(fromPi), `"signature":"c2lnbmVk"`, `"toolResult"`, `"budget_tokens":2048`)
	a.checkSignatures(t)
}
