package config

import (
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

func FuzzPublicURL(f *testing.F) {
	for written, want := range map[string]PublicURL{
		"https://Deputy.example:443/mcp/": "https://deputy.example", "https://deputy.example:8443": "https://deputy.example:8443", "http://[::1]:80": "http://[::1]",
		"http://deputy.example": "", "https://deputy.example/sub": "", "https://例子.example": "", `https://a"b`: "", "https://deputy.example:": "",
	} {
		var got PublicURL
		tk.Equal(f, written+" is refused", got.UnmarshalText([]byte(written)) != nil, want == "")
		tk.Equal(f, written, got, want)
		f.Add(written)
	}
	f.Fuzz(func(t *testing.T, written string) {
		var first, second PublicURL
		if first.UnmarshalText([]byte(written)) == nil {
			tk.Check(t, second.UnmarshalText([]byte(first.Endpoint())))
			tk.Equal(t, "its own endpoint, read again", second, first)
		}
	})
}
