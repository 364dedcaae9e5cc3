// Command stdio is the probe as a local server.
package main

import (
	"log"

	"mcpctl/e2e/probe"
)

func main() {
	if err := probe.ServeStdio(); err != nil {
		log.Fatal(err)
	}
}
