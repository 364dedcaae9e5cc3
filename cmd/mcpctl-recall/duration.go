package main

import (
	"fmt"
	"strings"
	"time"
)

// duration is a positive time.Duration that may also be written in days.
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	given, scale := string(text), time.Duration(1)
	if days, ok := strings.CutSuffix(given, "d"); ok && strings.Trim(days, "0123456789.") == "" {
		given, scale = days+"h", 24
	}
	parsed, err := time.ParseDuration(given)
	if err != nil || parsed <= 0 || parsed > 100*365*24*time.Hour/scale {
		return fmt.Errorf("%q is not a duration like 30s, 12h or 90d, above zero and within 100 years", text)
	}
	*d = duration(parsed * scale)
	return nil
}
