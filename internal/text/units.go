package text

import (
	"strconv"
	"strings"
	"time"
)

// Size writes a number of bytes as the settings would, such as 1.5GB.
func Size(bytes int64) string {
	value, unit := float64(bytes), "B"
	for _, larger := range []string{"KB", "MB", "GB", "TB"} {
		if value >= 1024 {
			value, unit = value/1024, larger
		}
	}
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0") + unit
}

// Duration writes a time as the settings would, such as 30m or 14d.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d == 0 || d%time.Minute != 0:
		return d.String()
	case d%day == 0:
		return strconv.Itoa(int(d/day)) + "d"
	case d%time.Hour == 0:
		return strings.TrimSuffix(d.String(), "0m0s")
	}
	return strings.TrimSuffix(d.String(), "0s")
}
