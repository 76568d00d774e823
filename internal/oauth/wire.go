package oauth

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	oautherrors "github.com/go-oauth2/oauth2/v4/errors"
)

// refusal is an error as OAuth sends it. The description may only have ASCII, and so never quotes the request.
type refusal struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

func (r *refusal) Error() string { return r.Code + ": " + r.Description }

func refuse(code, description string) error { return &refusal{code, description} }

// asRefusal returns nil for an error that is not the client's fault.
func asRefusal(err error) *refusal {
	if description, known := oautherrors.Descriptions[err]; known {
		return &refusal{err.Error(), description}
	}
	known, _ := errors.AsType[*refusal](err)
	return known
}

func (s *Server) writeError(w http.ResponseWriter, err error) {
	switch r := asRefusal(err); {
	case r == nil:
		s.log.Warn("cannot answer an OAuth request", "error", err)
		writeJSON(w, http.StatusServiceUnavailable, refuse("temporarily_unavailable", "deputy cannot use its database; the daemon's log says why"))
	case r.Code == "invalid_client":
		w.Header().Set("WWW-Authenticate", `Basic realm="deputy"`)
		writeJSON(w, http.StatusUnauthorized, r)
	default:
		writeJSON(w, http.StatusBadRequest, r)
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

// readForm leaves r.Form with the body alone: a secret in a URL would end up in the proxy's log.
func readForm(r *http.Request) error {
	if r.ParseForm() != nil || len(r.PostForm) == 0 {
		return refuse("invalid_request", "send the parameters in the body, as application/x-www-form-urlencoded of at most 64 KB")
	}
	r.Form = r.PostForm
	return checkRepeats(r.Form)
}

func checkRepeats(parameters url.Values) error {
	for name, values := range parameters {
		if len(values) > 1 && name != "resource" {
			return refuse("invalid_request", "send each parameter only once")
		}
	}
	return nil
}
