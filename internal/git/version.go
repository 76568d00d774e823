package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// MinVersion is the oldest git that has every option deputy uses.
const MinVersion = "2.31"

// Version returns the installed version, such as "2.39.5".
func Version(ctx context.Context) (string, error) {
	out, err := Git{NoUserConfig: true}.Output(ctx, "version")
	return strings.TrimPrefix(out, "git version "), err
}

// AtLeast compares versions by their first two numbers. One that has none is the oldest.
func AtLeast(version, least string) bool {
	numbers := func(s string) []int {
		var major, minor int
		_, _ = fmt.Sscanf(s, "%d.%d", &major, &minor)
		return []int{major, minor}
	}
	return slices.Compare(numbers(version), numbers(least)) >= 0
}
