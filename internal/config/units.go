package config

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

// Duration is a time such as 90s, 30m, 1h30m or 2d.
type Duration time.Duration

// UnmarshalText parses a duration. A bare number is refused, since its unit would be a guess.
func (d *Duration) UnmarshalText(raw []byte) error {
	s, hoursPerUnit := strings.ToLower(strings.ReplaceAll(string(raw), " ", "")), int64(1)
	if days, ok := strings.CutSuffix(s, "d"); ok {
		s, hoursPerUnit = days+"h", 24
	}
	parsed, err := time.ParseDuration(s)
	if err != nil || parsed <= 0 || int64(parsed) > math.MaxInt64/hoursPerUnit {
		return errors.New("write a time with its unit, like 90s, 30m, 2h or 1d")
	}
	*d = Duration(int64(parsed) * hoursPerUnit)
	return nil
}

// Size is a number of bytes such as 512KB, 50MB or 2GB. A KB is 1,024 bytes.
type Size int64

// UnmarshalText parses a size.
func (s *Size) UnmarshalText(raw []byte) error {
	upper := strings.ToUpper(strings.ReplaceAll(string(raw), " ", ""))
	number := strings.TrimRight(upper, "KMGIB")
	unit := map[string]float64{
		"B": 1, "K": 1 << 10, "KB": 1 << 10, "KIB": 1 << 10,
		"M": 1 << 20, "MB": 1 << 20, "MIB": 1 << 20, "G": 1 << 30, "GB": 1 << 30, "GIB": 1 << 30,
	}[upper[len(number):]]
	value, err := strconv.ParseFloat(number, 64)
	if bytes := value * unit; err == nil && bytes >= 1 && bytes < 1<<50 {
		*s = Size(bytes)
		return nil
	}
	return errors.New("write a size with its unit, like 512KB, 50MB or 2GB")
}
