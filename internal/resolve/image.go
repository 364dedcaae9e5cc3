package resolve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"mcpctl/internal/fault"
	"mcpctl/internal/lockfile"
	"mcpctl/internal/upstream"
	"mcpctl/internal/versions"
)

// Indexes are accepted, so that the digest holds on every platform.
const manifestTypes = "application/vnd.oci.image.index.v1+json, application/vnd.docker.distribution.manifest.list.v2+json, " +
	"application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json"

func resolveImage(ctx context.Context, m upstream.Machine, request lockfile.Request, out *Resolved) (err error) {
	repo := openRepository(m, request.Name)
	if out.Version, err = repo.pickTag(ctx, request.Wanted); err == nil {
		out.Image, err = repo.digest(ctx, cmp.Or(string(request.Image), out.Version))
	}
	return err
}

func auditImage(ctx context.Context, m upstream.Machine, request lockfile.Request, pkg lockfile.Package, audit *Audit) error {
	repo := openRepository(m, request.Name)
	if _, err := repo.digest(ctx, string(pkg.Image)); isGone(err) {
		audit.Broken = append(audit.Broken, Breakage{pkg.Name + "@" + string(pkg.Image), true})
	} else if err != nil {
		return err
	}
	if request.Image != "" {
		return nil
	}
	// A tag such as "latest" or "1" is meant to move. A whole version is not.
	exact := versions.IsExact(pkg.Version)
	switch now, err := repo.digest(ctx, pkg.Version); {
	case err != nil && !isGone(err):
		return err
	case now == pkg.Image:
	case exact && len(audit.Broken) == 0:
		audit.Broken = append(audit.Broken, Breakage{pkg.Name + ":" + pkg.Version, err != nil})
	case err == nil:
		audit.Wanted = pkg.Version + "@" + string(now)
	}
	if !exact {
		return nil
	}
	tags, err := repo.tags(ctx)
	if isGone(err) || err != nil && fault.From(err).Code == upstream.Denied {
		return nil // Not every registry lists its tags.
	}
	if latest := versions.Stable().Highest(tags); versions.Compare(latest, pkg.Version) > 0 {
		audit.Latest = latest
	}
	if allowed, ok := tagRange(request.Wanted); ok {
		audit.Wanted = allowed.Highest(tags)
	}
	return err
}

// tagRange takes for a range only what cannot be a tag.
func tagRange(wanted string) (versions.Range, bool) {
	if !strings.ContainsAny(wanted, "^~<>=|* ") {
		return nil, false
	}
	return versions.ParseRange(wanted)
}

func (r *repository) pickTag(ctx context.Context, wanted string) (string, error) {
	allowed, ok := tagRange(wanted)
	if !ok {
		return wanted, nil
	}
	tags, err := r.tags(ctx)
	if err != nil {
		return "", err
	}
	if tag := allowed.Highest(tags); tag != "" {
		return tag, nil
	}
	return "", upstream.NoMatch.Errorf("no tag of %s matches %q", r.name, wanted).WithHint("a range matches only tags such as 1.2.3 and v1.2.3")
}

// digest hashes the manifest itself, and so need not trust a header.
func (r *repository) digest(ctx context.Context, reference string) (lockfile.Digest, error) {
	reply, err := r.get(ctx, "manifests/"+url.PathEscape(reference), http.Header{"Accept": {manifestTypes}}, r.name+":"+reference)
	if err != nil {
		return "", err
	}
	var manifest struct{ SchemaVersion int }
	if err := json.Unmarshal(reply.Body, &manifest); err != nil || manifest.SchemaVersion != 2 {
		return "", reply.Malformed(errors.New("the manifest is not of version 2"))
	}
	digest := lockfile.Sum(reply.Body)
	if asked := lockfile.Digest(reference); asked.Valid() && asked != digest {
		return "", upstream.HashMismatch.Errorf("the manifest of %s@%s has another digest", r.name, asked)
	}
	return digest, nil
}

func (r *repository) tags(ctx context.Context) ([]string, error) {
	const maxPages = 200
	var tags []string
	query := "n=1000"
	for range maxPages {
		reply, err := r.get(ctx, "tags/list?"+query, http.Header{}, r.name)
		if err != nil {
			return nil, err
		}
		var page struct{ Tags []string }
		if err := json.Unmarshal(reply.Body, &page); err != nil {
			return nil, reply.Malformed(err)
		}
		tags = append(tags, page.Tags...)
		// Only the link's query is followed, so that the token stays with this registry.
		link, _, _ := strings.Cut(reply.Header.Get("Link"), ">")
		if _, query, _ = strings.Cut(link, "?"); query == "" {
			return tags, nil
		}
	}
	return nil, upstream.Failed.Errorf("%s has more than %d pages of tags", r.name, maxPages)
}
