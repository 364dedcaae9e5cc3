// Package terminaltest runs a program on a real pseudo-terminal, on Linux.
package terminaltest
