package host

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"

	"mcpctl/internal/fault"
)

// WithRoot returns h with its system-wide files in the folder of an image.
func (h Host) WithRoot(dir string) (Host, error) {
	if h.OS == "windows" {
		return h, fault.Usage.Errorf("--root does not work on Windows").WithHint("run mcpctl inside the image")
	}
	root, err := filepath.Abs(dir)
	if err != nil {
		return h, err
	}
	if info, err := os.Stat(root); err == nil && !info.IsDir() {
		return h, fault.Usage.Errorf("--root %q is not a folder", dir).WithHint("name the top of the image's files")
	}
	if root != "/" {
		h.Root = root
	}
	return h, nil
}

// InImage returns the name that path has once the image runs, and whether it is in the image.
// Without Root, the image is this machine.
func (h Host) InImage(path string) (string, bool) {
	if h.Root == "" {
		return path, true
	}
	if relative, err := filepath.Rel(h.Root, path); err == nil && filepath.IsLocal(relative) {
		return filepath.Join("/", relative), true
	}
	return path, false
}

func (h Host) imageName() string {
	sum := sha256.Sum256([]byte(h.Root))
	return hex.EncodeToString(sum[:8])
}
