package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
)

// The ways to authenticate at a token endpoint.
const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"
)

// client is mcpctl's identity at one issuer, named as in RFC 7591.
type client struct {
	ID string `json:"client_id"`
	// Secret is set only by registration. A configured secret is never stored.
	Secret     string `json:"client_secret,omitempty"`
	AuthMethod string `json:"token_endpoint_auth_method"`
}

// identify picks the configured client, else the metadata document, else a new registration.
func (a *Authorizer) identify(ctx context.Context, issuer *issuerMetadata, redirect string) (client, error) {
	switch {
	case a.config.ClientID != "":
		return client{ID: a.config.ClientID, AuthMethod: authMethod(issuer, a.config.ClientSecret)}, nil
	case a.config.ClientMetadataURL != "" && issuer.MetadataDocuments:
		return client{ID: a.config.ClientMetadataURL, AuthMethod: authNone}, nil
	case issuer.RegistrationURL != "":
		return a.register(ctx, issuer, redirect)
	default:
		return client{}, SignInFailed.Errorf("the authorization server %q does not register clients", clip(issuer.Issuer)).WithHint(configureClient)
	}
}

const configureClient = "create an OAuth app there, and set client_id and callback_port in the server's oauth block"

func authMethod(issuer *issuerMetadata, secret string) string {
	switch {
	case secret == "":
		return authNone
	case slices.Contains(issuer.AuthMethods, authPost) && !slices.Contains(issuer.AuthMethods, authBasic):
		return authPost
	default:
		return authBasic
	}
}

func (a *Authorizer) register(ctx context.Context, issuer *issuerMetadata, redirect string) (client, error) {
	endpoint, err := a.web.secure("registration endpoint", issuer.RegistrationURL)
	if err != nil {
		return client{}, err
	}
	request := struct {
		Name       string   `json:"client_name"`
		Type       string   `json:"application_type"`
		Redirects  []string `json:"redirect_uris"`
		Grants     []string `json:"grant_types"`
		Responses  []string `json:"response_types"`
		AuthMethod string   `json:"token_endpoint_auth_method"`
	}{"mcpctl", "native", []string{redirect}, []string{"authorization_code"}, []string{"code"}, authNone}
	if issuer.Grants == nil || slices.Contains(issuer.Grants, "refresh_token") {
		request.Grants = append(request.Grants, "refresh_token")
	}
	if issuer.AuthMethods != nil && !slices.Contains(issuer.AuthMethods, authNone) {
		request.AuthMethod = authMethod(issuer, "to be issued")
	}
	body, err := json.Marshal(request)
	if err != nil {
		return client{}, err
	}
	got, err := a.web.send(ctx, http.MethodPost, endpoint, http.Header{"Content-Type": {"application/json"}}, string(body))
	if err != nil {
		return client{}, err
	}
	var answer struct {
		client
		refusal
	}
	if json.Unmarshal(got.body, &answer) != nil || !got.ok() || answer.ID == "" {
		return client{}, SignInFailed.Errorf("the authorization server did not register mcpctl: %s", answer.describe(got.status)).WithHint(configureClient)
	}
	answer.AuthMethod = cmp.Or(answer.AuthMethod, authMethod(issuer, answer.Secret))
	return answer.client, nil
}
