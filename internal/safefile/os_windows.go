package safefile

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// A new file inherits its folder's access list; replace carries over an old file's.
func copyOwner(string, fs.FileInfo) error { return nil }

// replace retries for a while, because Windows refuses while any program has target open.
func replace(temp, target string) error {
	if err := copyAccessList(temp, target); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for delay := time.Millisecond; ; delay *= 2 {
		err := os.Rename(temp, target)
		busy := errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED)
		if !busy || delay > time.Second {
			return err
		}
		time.Sleep(delay)
	}
}

func copyAccessList(to, from string) error {
	descriptor, err := windows.GetNamedSecurityInfo(from, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	list, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	var parts windows.SECURITY_INFORMATION = windows.DACL_SECURITY_INFORMATION
	if control, _, err := descriptor.Control(); err == nil && control&windows.SE_DACL_PROTECTED != 0 {
		parts |= windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	return windows.SetNamedSecurityInfo(to, windows.SE_FILE_OBJECT, parts, nil, nil, list, nil)
}

func syncDir(string) error { return nil }

func access(path string) error {
	_, err := os.Stat(path)
	return err
}
