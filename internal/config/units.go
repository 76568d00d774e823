package config

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Duration is a time such as 90s, 30m, 1h30m, 2d or "14 days".
type Duration time.Duration

const day = 24 * time.Hour

func timeUnit(name string) time.Duration {
	for unit, names := range map[time.Duration]string{
		time.Millisecond: "ms", time.Second: "s sec secs second seconds 秒", time.Minute: "m min mins minute minutes 分 分钟",
		time.Hour: "h hr hrs hour hours 小时", day: "d day days 天", 7 * day: "w week weeks 周",
	} {
		if slices.Contains(strings.Fields(names), name) {
			return unit
		}
	}
	return 0
}

// UnmarshalText parses a duration. A bare number is refused, since its unit would be a guess.
func (d *Duration) UnmarshalText(raw []byte) error {
	const numeric = "0123456789."
	if strings.HasSuffix(string(raw), "M") {
		return errors.New("an M could be minutes or months; write minutes like 30m, and months like 180d")
	}
	var total float64
	rest := strings.ToLower(withoutSpaces(raw))
	for rest != "" {
		afterNumber := strings.TrimLeft(rest, numeric)
		afterUnit := strings.TrimLeftFunc(afterNumber, func(r rune) bool { return !strings.ContainsRune(numeric, r) })
		number, err := strconv.ParseFloat(strings.TrimSuffix(rest, afterNumber), 64)
		unit := timeUnit(strings.TrimSuffix(afterNumber, afterUnit))
		if err != nil || unit == 0 {
			break
		}
		total, rest = total+number*float64(unit), afterUnit
	}
	if rest != "" || total < 1 || total > float64(36500*day) {
		return errors.New("write a time with its unit, above 0, like 90s, 30m, 2h or 14d; to have no limit, write 36500d")
	}
	*d = Duration(total)
	return nil
}

// Size is a number of bytes such as 512KB, 50MB or 2GB. A KB is 1,024 bytes.
type Size int64

// UnmarshalText parses a size.
func (s *Size) UnmarshalText(raw []byte) error {
	upper := strings.ToUpper(withoutSpaces(raw))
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
	return errors.New("write a size with its unit, above 0, like 512KB, 50MB or 2GB")
}

// withoutSpaces also drops the no-break and full-width ones of pasted text.
func withoutSpaces(raw []byte) string { return strings.Join(strings.Fields(string(raw)), "") }
