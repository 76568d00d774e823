// Package oauthtest plays an OAuth client and the owner's browser, one request at a time.
package oauthtest

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	tk "github.com/deputy/deputy/internal/testkit"
)

// RedirectURI is where a registered client returns to. Nothing is ever sent there.
const RedirectURI = "https://chat.example/return?app=1"

// Reply is a response that has been read.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Send makes one request, with headers written as "Name: value". It follows no redirect.
func Send(t tk.T, via http.RoundTripper, method, target string, body io.Reader, headers ...string) Reply {
	t.Helper()
	request, err := http.NewRequest(method, target, body)
	tk.Check(t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	response, err := via.RoundTrip(request)
	tk.Check(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	tk.Check(t, err)
	return Reply{response.StatusCode, response.Header, string(data)}
}

// Tokens is a reply of the token endpoint.
type Tokens struct {
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
	Scope   string `json:"scope"`
	Seconds int    `json:"expires_in"`
}

// Client is a registered client.
type Client struct {
	// Query is its authorization request.
	Query url.Values

	t                tk.T
	via              http.RoundTripper
	issuer, verifier string
	consentCode      func() string
}

// Register returns a new public client.
func Register(t tk.T, via http.RoundTripper, issuer string, consentCode func() string) *Client {
	t.Helper()
	reply := Send(t, via, http.MethodPost, issuer+"/oauth/register", strings.NewReader(`{"client_name":"Chat App","redirect_uris":["`+RedirectURI+`"]}`))
	var registered struct {
		ID string `json:"client_id"`
	}
	tk.Equal(t, reply.Body, reply.Status, http.StatusCreated)
	tk.Check(t, json.Unmarshal([]byte(reply.Body), &registered))
	verifier := rand.Text() + rand.Text()
	challenge := sha256.Sum256([]byte(verifier))
	return &Client{t: t, via: via, issuer: issuer, verifier: verifier, consentCode: consentCode, Query: url.Values{
		"client_id": {registered.ID}, "redirect_uri": {RedirectURI}, "response_type": {"code"}, "state": {"状态 &1"}, "resource": {issuer + "/mcp"},
		"code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])}, "code_challenge_method": {"S256"},
	}}
}

// Open returns the consent page.
func (c *Client) Open(headers ...string) Reply {
	c.t.Helper()
	return Send(c.t, c.via, http.MethodGet, c.issuer+"/oauth/authorize?"+c.Query.Encode(), nil, headers...)
}

var ticket = regexp.MustCompile(`name="ticket" value="(\w+)"`)

// Submit posts a page's form, with fields written as a query.
func (c *Client) Submit(page Reply, fields string, headers ...string) Reply {
	c.t.Helper()
	tk.Contains(c.t, page.Body, `name="ticket"`)
	return c.post("/oauth/authorize?"+c.Query.Encode(), "ticket="+ticket.FindStringSubmatch(page.Body)[1]+"&"+fields, headers...)
}

// Enter opens the page and submits a consent code.
func (c *Client) Enter(code string) Reply {
	c.t.Helper()
	return c.Submit(c.Open(), "action=enter&code="+url.QueryEscape(code))
}

// Answer returns what a redirect takes to the client, which must include the issuer and the state.
func (c *Client) Answer(redirect Reply) url.Values {
	c.t.Helper()
	tk.Equal(c.t, redirect.Body, redirect.Status, http.StatusSeeOther)
	target, err := url.Parse(redirect.Header.Get("Location"))
	tk.Check(c.t, err)
	tk.Equal(c.t, target.String()+" is the client's", strings.HasPrefix(target.String(), c.Query.Get("redirect_uri")), true)
	answer := target.Query()
	tk.Equal(c.t, "iss and state", []string{answer.Get("iss"), answer.Get("state")}, []string{c.issuer, c.Query.Get("state")})
	return answer
}

// Allow consents for all projects, and returns the answer.
func (c *Client) Allow(name, role string) url.Values {
	c.t.Helper()
	return c.Answer(c.Submit(c.Enter(c.consentCode()), "action=allow&all=on&role="+role+"&name="+url.QueryEscape(name)))
}

// SignIn consents for all projects, and redeems the code.
func (c *Client) SignIn(name, role string) Tokens {
	c.t.Helper()
	return c.Tokens(c.Redeem(c.Allow(name, role).Get("code")))
}

// Redeem presents an authorization code. Changes, written as queries, replace parameters.
func (c *Client) Redeem(code string, changes ...string) Reply {
	c.t.Helper()
	return c.call("token", url.Values{
		"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {c.verifier}, "redirect_uri": c.Query["redirect_uri"], "resource": c.Query["resource"],
	}, changes)
}

// Refresh presents a refresh token.
func (c *Client) Refresh(tokens Tokens, changes ...string) Reply {
	c.t.Helper()
	return c.call("token", url.Values{"grant_type": {"refresh_token"}, "refresh_token": {tokens.Refresh}}, changes)
}

// Revoke gives a token up.
func (c *Client) Revoke(token string) Reply {
	c.t.Helper()
	return c.call("revoke", url.Values{"token": {token}}, nil)
}

// Tokens reads a reply that must have tokens.
func (c *Client) Tokens(reply Reply) (tokens Tokens) {
	c.t.Helper()
	tk.Equal(c.t, reply.Body, reply.Status, http.StatusOK)
	tk.Check(c.t, json.Unmarshal([]byte(reply.Body), &tokens))
	return tokens
}

func (c *Client) call(endpoint string, form url.Values, changes []string) Reply {
	c.t.Helper()
	changed, err := url.ParseQuery(strings.Join(changes, "&"))
	tk.Check(c.t, err)
	form["client_id"] = c.Query["client_id"]
	maps.Copy(form, changed)
	return c.post("/oauth/"+endpoint, form.Encode())
}

func (c *Client) post(path, form string, headers ...string) Reply {
	c.t.Helper()
	return Send(c.t, c.via, http.MethodPost, c.issuer+path, strings.NewReader(form), append(headers, "Content-Type: application/x-www-form-urlencoded")...)
}
