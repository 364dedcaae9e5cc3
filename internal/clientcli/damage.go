package clientcli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpctl/internal/clientfile"
	"mcpctl/internal/edit"
	"mcpctl/internal/value"
)

// Damage says what after has lost or changed of before, apart from the entry called name. New
// keys and longer lists are no damage: a session that is open meanwhile adds approvals. The error
// quotes no value.
func Damage(before, after *clientfile.File, name string) error {
	if after.Err != nil {
		return errors.New("left a file that cannot be read")
	}
	if after.Resolved != before.Resolved {
		return errors.New("replaced the link to the file")
	}
	files, shape := &before.Provider.Files, &before.Provider.Entry
	for _, field := range before.Document.Entries() {
		entry, found := after.Document.Entry(field.Key)
		// Claiming every key compares them all, but for the spelling of the transport.
		same := shape.Owned(field.Value.Fields, shape.Claims(field.Value.Fields)).Equal(shape.Owned(entry.Fields, shape.Claims(field.Value.Fields)))
		if field.Key != name && (!found || !same) {
			return fmt.Errorf("lost or changed the server %s, perhaps by writing out a variable's value", field.Key)
		}
	}
	old, oldErr := edit.Decode(files.Syntax, before.Content)
	now, nowErr := edit.Decode(files.Syntax, after.Content)
	if err := errors.Join(oldErr, nowErr); err != nil {
		return err
	}
	if path := changedKey(before, old.Fields, now, nil); path != nil {
		return fmt.Errorf("lost or changed the setting %s", strings.Join(path, "."))
	}
	kept := slices.Concat(edit.Comments(files.Syntax, after.Content), edit.Comments(files.Syntax, []byte(before.Document.Source(name))))
	for _, comment := range edit.Comments(files.Syntax, before.Content) {
		i := slices.Index(kept, comment)
		if i < 0 {
			return errors.New("lost a comment")
		}
		kept = slices.Delete(kept, i, i+1)
	}
	return nil
}

// changedKey returns the first key of old, outside the servers, that now lacks or has otherwise.
func changedKey(file *clientfile.File, old value.Map, now value.Value, above []string) []string {
	cli := file.Provider.CLI()
	for _, field := range old {
		path := append(slices.Clip(above), field.Key)
		switch other := now.At(field.Key); {
		case slices.Equal(path, file.Provider.Files.Key), cli.Bookkeeping.Match(field.Key),
			other.IsEmpty() && (field.Value.IsEmpty() || slices.Contains(cli.Defaults, strings.Join(path, ".")+"="+field.Value.Text)):
		case field.Value.Kind == value.KindMap:
			if changed := changedKey(file, field.Value.Fields, other, path); changed != nil {
				return changed
			}
		case field.Value.Kind == value.KindList && len(other.Items) > len(field.Value.Items) &&
			field.Value.Equal(value.List(other.Items[:len(field.Value.Items)]...)):
		case !field.Value.Equal(other):
			return path
		}
	}
	return nil
}
