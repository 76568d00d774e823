package oauth

import (
	"net/http"

	"github.com/deputy/deputy/internal/config"
)

// scope is the only one, and is always granted. What a client may do is its role, which the owner picks.
const scope = "offline_access"

var (
	grantTypes    = []string{"authorization_code", "refresh_token"}
	responseTypes = []string{"code"}
	secretMethods = []string{"client_secret_post", "client_secret_basic"}
)

// describeResource is RFC 9728.
func describeResource(w http.ResponseWriter, _ *http.Request, c *config.Config) error {
	writeJSON(w, http.StatusOK, struct {
		Resource      string             `json:"resource"`
		Name          string             `json:"resource_name"`
		Servers       []config.PublicURL `json:"authorization_servers"`
		BearerMethods []string           `json:"bearer_methods_supported"`
	}{c.PublicURL.Endpoint(), "deputy", []config.PublicURL{c.PublicURL}, []string{"header"}})
	return nil
}

// describeServer is RFC 8414.
func describeServer(w http.ResponseWriter, _ *http.Request, c *config.Config) error {
	issuer, authMethods := string(c.PublicURL), append([]string{"none"}, secretMethods...)
	writeJSON(w, http.StatusOK, struct {
		Issuer            string   `json:"issuer"`
		Register          string   `json:"registration_endpoint"`
		Authorize         string   `json:"authorization_endpoint"`
		Token             string   `json:"token_endpoint"`
		Revoke            string   `json:"revocation_endpoint"`
		TokenAuthMethods  []string `json:"token_endpoint_auth_methods_supported"`
		RevokeAuthMethods []string `json:"revocation_endpoint_auth_methods_supported"`
		GrantTypes        []string `json:"grant_types_supported"`
		ResponseTypes     []string `json:"response_types_supported"`
		ResponseModes     []string `json:"response_modes_supported"`
		ChallengeMethods  []string `json:"code_challenge_methods_supported"`
		Scopes            []string `json:"scopes_supported"`
		SendsIssuer       bool     `json:"authorization_response_iss_parameter_supported"`
	}{
		Issuer: issuer, Register: issuer + registerPath, Authorize: issuer + authorizePath, Token: issuer + tokenPath, Revoke: issuer + revokePath,
		TokenAuthMethods: authMethods, RevokeAuthMethods: authMethods, GrantTypes: grantTypes, ResponseTypes: responseTypes,
		ResponseModes: []string{"query"}, ChallengeMethods: []string{"S256"}, Scopes: []string{scope}, SendsIssuer: true,
	})
	return nil
}
