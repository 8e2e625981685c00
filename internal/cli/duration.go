package cli

import (
	"errors"
	"strconv"
	"time"
)

// Duration is a flag that takes "90s" or "5m", and a bare number as seconds.
type Duration struct{ Value *time.Duration }

// Set implements pflag's Value.
func (d Duration) Set(text string) (err error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	if *d.Value, err = time.ParseDuration(text); err != nil || *d.Value < 0 {
		return errors.New("it is not a time such as 90s or 5m")
	}
	return nil
}

func (d Duration) String() string {
	if *d.Value == 0 {
		return "0"
	}
	return d.Value.String()
}

// Type implements pflag's Value.
func (Duration) Type() string { return "TIME" }
