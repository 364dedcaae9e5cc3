// Package early has a second core fault in the first of the heap, while the libraries set themselves
// up on the first. Importing it does that. It is apart from package memory, and imports little,
// because a package is initialised only after all that it imports.
package early
