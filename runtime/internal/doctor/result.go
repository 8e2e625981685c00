// Package doctor says what a host lacks for running guests, and how to get it.
// It only looks: no check changes anything, or runs a fix.
package doctor

// Status is the verdict of one check.
type Status string

// The verdicts. Guests can boot despite a warning, but not despite a failure.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// A Result is the outcome of one check.
type Result struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Detail is what was found: for a failure, the reason.
	Detail string `json:"detail"`
	// Fix is the exact remedy. Every result but an OK one has it.
	Fix string `json:"fix,omitempty"`
}

// Pass returns the result of a check that found nothing wrong.
func Pass(name, detail string) Result { return Result{name, OK, detail, ""} }

// Warn returns the result of a check that found something worth fixing.
func Warn(name, reason, fix string) Result { return Result{name, Warning, reason, fix} }

// Fail returns the result of a check that found why guests cannot boot.
func Fail(name, reason, fix string) Result { return Result{name, Failed, reason, fix} }
