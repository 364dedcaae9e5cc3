package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"mcpctl/internal/display"
	"mcpctl/internal/fault"
	"mcpctl/internal/recall"
	"mcpctl/internal/recall/server"
)

type keysCommand struct {
	Create createKeyCommand `cmd:"" help:"Create a key and show it, this once."`
	List   listKeysCommand  `cmd:"" help:"List keys, without their secrets."`
	Revoke revokeKeyCommand `cmd:"" help:"Revoke a key, and those that it issued."`
}

type createKeyCommand struct {
	Team    string         `required:"" placeholder:"T" help:"The team."`
	Project *string        `placeholder:"P" help:"Bind the key to one project."`
	Scope   []recall.Scope `enum:"memories:read,memories:write" default:"memories:read" help:"memories:read (the default) or memories:write. Repeat it for both."`
	Expires duration       `placeholder:"DURATION" help:"How long the key lasts, like 12h or 90d. Default: for ever."`
	Name    string         `help:"Who or what the key is for."`
	URL     string         `name:"url" env:"MCPCTL_RECALL_URL" help:"Where clients reach the server (default: http://${address})."`
}

func (c *createKeyCommand) Run(a *app) error {
	base, err := server.ParseURL(cmp.Or(c.URL, "http://"+defaultAddress))
	if err != nil {
		return err
	}
	want := recall.Grant{Name: c.Name, Scopes: c.Scope}
	if c.Project != nil {
		// An unset shell variable must not give a key to the whole team.
		if want.Project = *c.Project; want.Project == "" {
			return fault.Usage.Errorf("--project is empty").WithHint("name a project, or leave it out for a team key")
		}
	}
	if c.Expires > 0 {
		want.Expires = time.Now().Add(time.Duration(c.Expires))
	}
	if err := a.open(orCreate); err != nil {
		return err
	}
	key, secret, err := a.service().IssueKey(a.ctx, recall.Operator(c.Team), want)
	if err != nil {
		return err
	}
	issued := server.Introduce(key, secret, base)
	return a.print(issued, "Created %s. The key is shown only this once:\n\nexport %s=%s\n\nIn mcp.hcl:\n\n%s\nOr for Claude Code alone:\n\n%s\n",
		key.ID, server.KeyVariable, secret, issued.ServerBlock, issued.ConnectCommand)
}

type listKeysCommand struct {
	Team string `placeholder:"T" help:"Only this team's."`
}

func (c *listKeysCommand) Run(a *app) error {
	if err := a.open(mustExist); err != nil {
		return err
	}
	keys, err := a.store.Keys(a.ctx)
	if err != nil {
		return err
	}
	type listed struct {
		recall.Key
		Status string `json:"status"`
	}
	shown := []listed{}
	rows := [][]string{{"ID", "TEAM", "PROJECT", "SCOPES", "STATUS", "EXPIRES", "ISSUED BY", "NAME"}}
	for _, k := range slices.DeleteFunc(keys, func(k recall.Key) bool { return c.Team != "" && k.Team != c.Team }) {
		k.Hash = ""
		shown = append(shown, listed{k, k.Status()})
		rows = append(rows, []string{k.ID, k.Team, k.Project, strings.Trim(fmt.Sprint(k.Scopes), "[]"), k.Status(), timestamp(k.Expires), k.Issuer, k.Name})
	}
	return a.printTable("keys", shown, rows)
}

type revokeKeyCommand struct {
	ID string `arg:"" help:"The key's id."`
}

func (c *revokeKeyCommand) Run(a *app) error {
	if err := a.open(mustExist); err != nil {
		return err
	}
	revoked, err := a.store.RevokeKey(a.ctx, c.ID, recall.Operator("").Record(recall.ActionRevokeKey, ""))
	if err != nil {
		return err
	}
	return a.print(map[string]any{"id": c.ID, "revoked": revoked}, "Revoked %s.\n", strings.Join(revoked, ", "))
}

// printTable prints the list under a name with --json, and otherwise the rows.
func (a *app) printTable(name string, list any, rows [][]string) error {
	if a.json {
		return printJSON(map[string]any{name: list})
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = cmp.Or(display.Line(cell), "-")
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
	_, err := os.Stdout.WriteString(text.String())
	return err
}

func timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339)
}
