package history

import (
	"slices"

	"mcpctl/internal/state"
)

// Walk calls visit with each record, newest first, until it returns false. undoneBy is the
// rollback of that record, or 0 if there is none that still stands.
func Walk(user state.Place, visit func(r *Record, undoneBy int) bool) error {
	ids, err := IDs(user)
	if err != nil {
		return err
	}
	undoneBy := map[int]int{}
	for _, id := range slices.Backward(ids) {
		r, err := Load(user, id)
		if err != nil {
			return err
		}
		if r.Undoes != 0 && !r.Partial && undoneBy[id] == 0 {
			undoneBy[r.Undoes] = id
		}
		if !visit(r, undoneBy[id]) {
			break
		}
	}
	return nil
}

// IsOf reports whether r is a run of the spec at that path. Every run is one of "".
func (r *Record) IsOf(specPath string) bool { return specPath == "" || r.Spec == specPath }

// Last returns the newest run that is no rollback and has not been undone, so that one
// rollback after another steps back in time. With a spec's path, only that spec's runs count.
func Last(user state.Place, specPath string) (last *Record, err error) {
	err = Walk(user, func(r *Record, undoneBy int) bool {
		if r.Undoes == 0 && undoneBy == 0 && r.IsOf(specPath) {
			last = r
		}
		return last == nil
	})
	if err == nil && last == nil {
		err = NotFound.Errorf("there is no apply to undo").WithHint("`mcpctl history` lists the past ones")
	}
	return last, err
}
