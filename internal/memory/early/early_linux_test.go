package early

import (
	"bytes"
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

func TestPopulateFaultsPagesInAndKeepsTheirContent(t *testing.T) {
	const pages = 8
	size := pages * os.Getpagesize()
	region, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(region) })
	if err := unix.Madvise(region[:1], unix.MADV_POPULATE_WRITE); err != nil {
		t.Skipf("this kernel cannot populate: %v", err)
	}
	copy(region, "in use")

	populate(&region[0], uintptr(size))

	resident := make([]byte, pages)
	if _, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&region[0])), uintptr(size), uintptr(unsafe.Pointer(&resident[0]))); errno != 0 {
		t.Fatal(errno)
	}
	if !bytes.Equal(resident, bytes.Repeat([]byte{1}, pages)) || !bytes.HasPrefix(region, []byte("in use")) {
		t.Errorf("resident pages %v, content %q", resident, region[:6])
	}
}
