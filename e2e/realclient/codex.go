package realclient

import (
	"encoding/json"
	"io"
	"strings"
)

const codexRequests = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"check","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"mcpServerStatus/list","params":{}}
`

// connectCodex asks the app server, as `codex mcp list` only parses the config.
func connectCodex(h *Home, program string) (servers []string, said string) {
	cmd := h.Command(program, "app-server")
	stdin, err := cmd.StdinPipe()
	h.must(err)
	stdout, err := cmd.StdoutPipe()
	h.must(err)
	h.must(cmd.Start())
	defer func() {
		_ = stdin.Close()
		_ = cmd.Wait()
	}()
	_, err = io.WriteString(stdin, codexRequests)
	h.must(err)

	var transcript strings.Builder
	replies := json.NewDecoder(io.TeeReader(stdout, &transcript))
	for {
		var reply struct {
			ID     int
			Result struct {
				Data []struct {
					Name  string
					Tools map[string]json.RawMessage
				}
			}
		}
		if replies.Decode(&reply) != nil {
			return nil, transcript.String()
		}
		if reply.ID != 2 {
			continue
		}
		for _, server := range reply.Result.Data {
			if len(server.Tools) > 0 {
				servers = append(servers, server.Name)
			}
		}
		return servers, transcript.String()
	}
}
