package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/hatchery/hatchery/gui"
	"github.com/hatchery/hatchery/internal/capture"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

const (
	// maxOutput bounds each text that comes from the guest.
	maxOutput = 32 << 10
	// maxSeconds bounds each wait that the agent chooses.
	maxSeconds = 3600
)

type result = *mcp.CallToolResult

// changing describes a tool, and reading one that changes nothing.
func changing(name, description string) *mcp.Tool {
	return &mcp.Tool{Name: name, Description: description}
}

func reading(name, description string) *mcp.Tool {
	return &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
}

// add adds a tool, whose errors reach the agent with their remedy.
func add[In any](s *server, tool *mcp.Tool, call func(context.Context, In) (result, error)) {
	mcp.AddTool(s.Server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (result, any, error) {
		r, err := call(ctx, in)
		if err == nil {
			return r, nil, nil
		}
		message := err.Error()
		if remedy := sandbox.Hint(err); remedy != "" {
			message += "\nhint: " + remedy
		}
		r = text(bounded(message))
		r.IsError = true
		return r, nil, nil
	})
}

func addOnGuest[In targeted](s *server, tool *mcp.Tool, call func(context.Context, *sandbox.Guest, In) (result, error)) {
	add(s, tool, func(ctx context.Context, in In) (result, error) {
		return s.withGuest(ctx, in.contextName(), func(guest *sandbox.Guest) (result, error) { return call(ctx, guest, in) })
	})
}

func addOnDesktop[In targeted](s *server, tool *mcp.Tool, call func(context.Context, *gui.Desktop, In) (result, error)) {
	addOnGuest(s, tool, func(ctx context.Context, guest *sandbox.Guest, in In) (result, error) {
		desktop, err := guest.Desktop()
		if err != nil {
			return nil, err
		}
		defer desktop.Close()
		return call(ctx, desktop, in)
	})
}

func text(s string) result {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: s}}}
}

// done is the result of a tool that has nothing to tell.
func done(err error) (result, error) { return text("done"), err }

// report gives value as JSON, without the escapes that only a web page needs.
func report[T any](value T, err error) (result, error) {
	if err != nil {
		return nil, err
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(value)
	return text(encoded.String()), err
}

func bounded(s string) string {
	kept := capture.Buffer{Limit: maxOutput}
	fmt.Fprint(&kept, s)
	return kept.String()
}

// seconds turns an argument into a duration. Zero means the default.
func seconds(given, byDefault float64) (time.Duration, error) {
	if given < 0 || given > maxSeconds {
		return 0, fmt.Errorf("%v seconds is not between 0 and %d", given, maxSeconds)
	}
	return time.Duration(cmp.Or(given, byDefault) * float64(time.Second)), nil
}
