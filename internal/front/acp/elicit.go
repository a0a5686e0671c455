package acp

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/phrase"
)

// answerField is the name of the one field of a form.
const answerField = "answer"

var errSecret = fmt.Errorf("%w for a secret in an editor", pith.ErrUnattended)

func (s *session) hasForms() bool {
	return s.editor.Elicitation != nil && s.editor.Elicitation.Form != nil
}

// askForText puts a question without choices as a form. The protocol forbids that for a secret.
func (s *session) askForText(ctx context.Context, q pith.Question) (string, error) {
	if !s.hasForms() {
		return "", pith.ErrUnattended
	}
	if wantsSecret(q) {
		s.Show(fmt.Sprintf("The question %q gets no answer, since an editor must not be asked for a secret. Run pith in a terminal for that.", q.Title))
		return "", errSecret
	}
	field := sdk.ElicitationPropertySchemaString{Type: "string", Title: new("Answer")}
	if q.Text != "" {
		field.Default = &q.Text
	}
	return s.fillIn(ctx, q, field, nil)
}

// wantsSecret also goes by the title, since extensions and MCP servers cannot mark a question as secret.
func wantsSecret(q pith.Question) bool {
	title := strings.NewReplacer(" ", "", "_", "", "-", "").Replace(strings.ToLower(q.Title))
	return q.Secret || phrase.AnyIn(title, "password", "passphrase", "apikey", "accesskey", "privatekey", "secretkey", "clientsecret",
		"apitoken", "accesstoken", "authtoken", "refreshtoken", "recoverycode")
}

// askForChoice puts a question with choices as a form.
func (s *session) askForChoice(ctx context.Context, q pith.Question) (string, error) {
	field := sdk.ElicitationPropertySchemaString{Type: "string", Title: new("Choice")}
	for i, choice := range q.Choices {
		field.OneOf = append(field.OneOf, sdk.EnumOption{Const: strconv.Itoa(i), Title: choice})
	}
	answer, err := s.fillIn(ctx, q, field, []string{answerField})
	if err != nil {
		return "", err
	}
	return choiceAt(q, answer)
}

// fillIn returns the value of a form's one field, which is empty if the user has left it out.
func (s *session) fillIn(ctx context.Context, q pith.Question, field sdk.ElicitationPropertySchemaString, required []string) (string, error) {
	accepted, err := s.elicit(ctx, sdk.CreateElicitationRequest{Form: &sdk.CreateElicitationForm{
		Mode:    "form",
		Message: strings.TrimSpace(q.Title + "\n\n" + q.BodyWithDiffs()),
		Session: &sdk.ElicitationSessionScope{SessionId: s.id},
		RequestedSchema: sdk.ElicitationSchema{
			Type:       "object",
			Properties: map[string]sdk.ElicitationPropertySchema{answerField: {String: &field}},
			Required:   required,
		},
	}})
	if err != nil {
		return "", err
	}
	value, given := accepted.Content[answerField]
	switch {
	case !given:
		return "", nil
	case value.String == nil:
		return "", pith.ErrDismissed
	}
	return string(*value.String), nil
}

// OpenPage implements [accounts.Editor].
func (s *session) OpenPage(ctx context.Context, message, address string) (done func(), err error) {
	if s.editor.Elicitation == nil || s.editor.Elicitation.Url == nil {
		return nil, pith.ErrUnattended
	}
	id := sdk.ElicitationId(rand.Text())
	_, err = s.elicit(ctx, sdk.CreateElicitationRequest{Url: &sdk.CreateElicitationUrl{
		Mode:          "url",
		ElicitationId: id,
		Message:       message,
		Url:           address,
		Session:       &sdk.ElicitationSessionScope{SessionId: s.id},
	}})
	if err != nil {
		return nil, err
	}
	done = func() {
		_ = s.conn.CompleteElicitation(s.life, sdk.CompleteElicitationNotification{ElicitationId: id}) // The editor may have gone.
	}
	return done, nil
}

// elicit takes any answer but an acceptance for a dismissal.
func (s *session) elicit(ctx context.Context, request sdk.CreateElicitationRequest) (*sdk.CreateElicitationAccept, error) {
	response, err := s.conn.CreateElicitation(ctx, request)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), pith.ErrUnattended)
	}
	if response.Accept == nil {
		return nil, pith.ErrDismissed
	}
	return response.Accept, nil
}
