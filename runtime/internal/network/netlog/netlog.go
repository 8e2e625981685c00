// Package netlog keeps the record of what a guest was allowed and denied, as
// JSON lines: [Writer] writes it and [Print] shows it.
package netlog

import (
	"encoding/json"
	"io"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const format = 1

// A flooding guest gets this many lines of each verdict, so that what it was
// allowed cannot crowd out what it was denied.
const (
	burst     = 1000
	perSecond = 1
	// An event that repeats within this time is written once.
	repeatWindow = 10 * time.Second
)

// A Verdict is what the policy decided.
type Verdict string

// The verdicts.
const (
	Allowed Verdict = "allowed"
	Denied  Verdict = "denied"
)

// An Event is one decision.
type Event struct {
	Verdict Verdict `json:"verdict"`
	// Protocol is "dns", "tcp", "udp" or "icmp".
	Protocol string `json:"protocol,omitempty"`
	// Host is a name if one is known, and else an address.
	Host string `json:"host,omitempty"`
	Port uint16 `json:"port,omitempty"`
	// Detail is the reason for a denial, or how an allowed attempt went.
	Detail string `json:"detail,omitempty"`
}

// An Entry is a line of the log.
type Entry struct {
	Format int       `json:"format"`
	Time   time.Time `json:"time"`
	Event
	// Omitted counts the earlier events of this verdict that came too fast.
	Omitted int `json:"omitted,omitempty"`
}

// A Writer appends to a log. It is safe for concurrent use.
type Writer struct {
	mu      sync.Mutex
	out     *json.Encoder
	budgets map[Verdict]*budget
	recent  map[Event]bool
	since   time.Time // when recent was last emptied
}

type budget struct {
	*rate.Limiter
	omitted int
}

// NewWriter returns a Writer that gives w one line in each write.
func NewWriter(w io.Writer) *Writer {
	return &Writer{out: json.NewEncoder(w), recent: map[Event]bool{}, budgets: map[Verdict]*budget{
		Allowed: {Limiter: rate.NewLimiter(perSecond, burst)},
		Denied:  {Limiter: rate.NewLimiter(perSecond, burst)},
	}}
}

// Record logs an event, unless it is a repeat or the guest is flooding.
func (w *Writer) Record(event Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.since) > repeatWindow {
		clear(w.recent)
		w.since = time.Now()
	}
	switch b := w.budgets[event.Verdict]; {
	case w.recent[event]:
	case b.Allow():
		w.recent[event] = true
		w.write(event)
	default:
		b.omitted++
	}
}

// Flush writes the counts of omitted events that no line has yet reported.
func (w *Writer) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, verdict := range []Verdict{Allowed, Denied} {
		if w.budgets[verdict].omitted > 0 {
			w.write(Event{Verdict: verdict})
		}
	}
}

func (w *Writer) write(event Event) {
	b := w.budgets[event.Verdict]
	// A full disk is no reason to take the guest's network away.
	_ = w.out.Encode(Entry{format, time.Now().UTC().Truncate(time.Millisecond), event, b.omitted})
	b.omitted = 0
}
