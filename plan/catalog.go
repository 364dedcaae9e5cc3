package plan

import (
	"fmt"

	"mcpctl/internal/display"
)

// CatalogSize sets what an agent reads to find a tool in code mode against what a client would load.
type CatalogSize struct {
	Tools int `json:"tools"`
	// DefinitionBytes counts the tools' names, descriptions and input schemas as compact JSON.
	DefinitionBytes int `json:"definition_bytes"`
	CatalogBytes    int `json:"catalog_bytes"`
}

func (s CatalogSize) String() string {
	text := fmt.Sprintf("Code mode has %s: %d bytes of definitions, %d bytes of catalog.json", display.Count(s.Tools, "tool"), s.DefinitionBytes, s.CatalogBytes)
	if s.DefinitionBytes > 0 {
		text += fmt.Sprintf(" (%.0f%%)", 100*float64(s.CatalogBytes)/float64(s.DefinitionBytes))
	}
	return text + "."
}
