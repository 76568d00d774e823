package config

import (
	"errors"
	"net"
	"net/url"
	"strings"
)

// PublicURL is the origin at which the owner's proxy offers the daemon, with no slash at its end.
type PublicURL string

// UnmarshalText takes an origin, also with the /mcp that a client is given.
func (p *PublicURL) UnmarshalText(raw []byte) error {
	u, err := url.Parse(strings.TrimSpace(string(raw)))
	if err != nil || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" || strings.Trim(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/mcp"), "/") != "" {
		return errors.New("write a scheme and a host with no path, like https://deputy.example.com")
	}
	if loopback := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback(); u.Scheme != "https" && (u.Scheme != "http" || !loopback) {
		return errors.New("tokens must not cross the network unencrypted; write it like https://deputy.example.com")
	}
	*p = PublicURL(u.Scheme + "://" + strings.ToLower(u.Host))
	return nil
}
