package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// Fingerprint is equal for two plans that make the same changes to the same entries. Keys that
// a client keeps for itself, inside an entry or outside, do not count.
func (p *Plan) Fingerprint() string {
	sum := sha256.New()
	for _, edit := range p.Edits {
		if edit.DropBOM {
			fmt.Fprintf(sum, "bom %q\n", edit.File.Path)
		}
		for _, step := range edit.Steps {
			if step.Action == None {
				continue
			}
			var claims []string
			before, after := "", ""
			if step.Claim != nil {
				claims = step.Claim.Claims
			}
			if step.After != nil {
				after = edit.Digest(*step.After, claims)
			}
			if step.Was != nil {
				claims = slices.Concat(step.Was.Claims, claims)
			}
			if step.Before != nil {
				before = edit.Digest(*step.Before, claims)
			}
			fmt.Fprintf(sum, "%s %q %q %s %s\n", step.Action, edit.File.Path, step.Server, before, after)
		}
	}
	for _, step := range p.Artifacts {
		before := ""
		if step.Before != nil {
			before = step.Before.Digest()
		}
		if step.Action != None {
			fmt.Fprintf(sum, "%s %q %s %s\n", step.Action, step.Path, before, step.Digest())
		}
	}
	return hex.EncodeToString(sum.Sum(nil))
}
