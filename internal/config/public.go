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
	if u.Scheme != "https" && (u.Scheme != "http" || !IsLoopback(u.Hostname())) {
		return errors.New("tokens must not cross the network unencrypted; write it like https://deputy.example.com")
	}
	if !IsPlainHost(u.Host) {
		return errors.New("write the host with only letters, digits, dots and dashes, and an international name in its xn-- form")
	}
	// Clients compare it as text, with an address from which they have dropped the default port.
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	*p = PublicURL(u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort))
	return nil
}

// Hostname returns the host without its port, or "" if there is no public URL.
func (p PublicURL) Hostname() string {
	u, err := url.Parse(string(p))
	if err != nil {
		return ""
	}
	return u.Hostname()
}

// Endpoint returns the address that an MCP client is given.
func (p PublicURL) Endpoint() string { return string(p) + "/mcp" }

// IsLoopback reports whether a host without a port names this machine.
func IsLoopback(hostname string) bool {
	return strings.EqualFold(hostname, "localhost") || net.ParseIP(hostname).IsLoopback()
}

// IsPlainHost reports whether a URL's host and port are ASCII, with nothing that could mislead a reader or break a header.
func IsPlainHost(host string) bool {
	return strings.Trim(host, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789.-_:[]") == "" && !strings.HasSuffix(host, ":")
}
