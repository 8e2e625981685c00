// Package capture holds a guest's output in bounded memory.
package capture

import "fmt"

// A Buffer keeps the start and the end of what is written to it, which is
// where a command says what it is doing and why it failed.
type Buffer struct {
	// Limit is how many bytes are kept.
	Limit      int
	head, tail []byte
	dropped    int
}

// Write never fails.
func (b *Buffer) Write(p []byte) (int, error) {
	n := min(len(p), b.Limit/2-len(b.head))
	b.head, b.tail = append(b.head, p[:n]...), append(b.tail, p[n:]...)
	if excess := len(b.head) + len(b.tail) - b.Limit; excess > 0 {
		b.tail, b.dropped = b.tail[excess:], b.dropped+excess
	}
	return len(p), nil
}

// String returns what was kept, and says in its middle how much was not.
func (b *Buffer) String() string {
	if b.dropped > 0 {
		return fmt.Sprintf("%s\n[%d bytes left out]\n%s", b.head, b.dropped, b.tail)
	}
	return string(b.head) + string(b.tail)
}
