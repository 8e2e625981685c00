package hcs

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatchery/hatchery/runtime/internal/engine"
	"github.com/hatchery/hatchery/runtime/internal/engine/hcs/internal/schematest"
)

func sampleDocument(t *testing.T) []byte {
	t.Helper()
	text, err := document(engine.Plan{
		ID: "0b1e55ed-0000-4000-8000-000000000001", MemoryMB: 2047, CPUs: 3,
		Kernel: `C:\Program Files\WSL\tools\kernel`, Initrd: `C:\Users\Zoë, "Z"\initrd.img`,
		Disks: []engine.Disk{{Path: `C:\template.vhdx`, ReadOnly: true}, {Path: `D:\scratch.vhdx`, Disposable: true}},
	}, "S-1-5-21-1-2-3-1001")
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestDocument(t *testing.T) {
	expected, err := os.ReadFile("testdata/document.json")
	if err != nil {
		t.Fatal(err)
	}
	var want, got any
	if json.Unmarshal(expected, &want) != nil || json.Unmarshal(sampleDocument(t), &got) != nil {
		t.Fatal("a document is not JSON")
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTooManyDisks(t *testing.T) {
	if _, err := New().Document(engine.Plan{Disks: make([]engine.Disk, maxDisks+1)}); err == nil {
		t.Error("a plan with 65 disks was accepted")
	}
}

func TestDocumentFitsHcsshimsTypes(t *testing.T) { fits(t, schematest.FromHcsshim(t)) }

func TestDocumentFitsThePublishedSchema(t *testing.T) {
	file := os.Getenv("HATCHERY_TEST_HCS_SCHEMA")
	if file == "" {
		t.Skip("HATCHERY_TEST_HCS_SCHEMA does not name Microsoft's JSON schema")
	}
	fits(t, schematest.FromFile(t, file))
}

func fits(t *testing.T, schema schematest.Schema) {
	good := sampleDocument(t)
	if err := schema.Check(good); err != nil {
		t.Error(err)
	}
	for _, slip := range []struct{ right, wrong, field string }{
		{`"InitRdPath"`, `"InitrdPath"`, "LinuxKernelDirect.InitrdPath"},
		{`"ReadOnly":true`, `"Writable":false`, "Attachments.0.Writable"},
		{`"Count":3`, `"Count":"3"`, "Processor.Count"},
	} {
		err := schema.Check(bytes.Replace(good, []byte(slip.right), []byte(slip.wrong), 1))
		if err == nil || !strings.Contains(err.Error(), slip.field) {
			t.Errorf("a document with %s gave %v", slip.wrong, err)
		}
	}
}
