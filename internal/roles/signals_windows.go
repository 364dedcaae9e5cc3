package roles

import (
	"os"
	"syscall"
)

var relayed = []os.Signal{os.Interrupt, syscall.SIGTERM}

// reachedAlready is always true, as a console tells every process that is attached to it.
func reachedAlready(os.Signal) bool { return true }
