package recalltest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"mcpctl/internal/testenv"
)

// PostgresPrograms installs PostgreSQL and returns the folder of its programs.
func PostgresPrograms(t testing.TB) string { return testenv.Conda(t, "postgresql=18.6") }

// Postgres is a real server on loopback that lasts as long as a test.
type Postgres struct {
	programs, dir, port string
	account             syscall.SysProcAttr
	server              *exec.Cmd
	databases           int
}

// StartPostgres starts a server with no databases.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	// Not t.TempDir, whose parent another user cannot enter.
	dir, err := os.MkdirTemp("", "recall-postgres-")
	Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	p := &Postgres{programs: PostgresPrograms(t), dir: dir, account: unprivileged(dir)}
	// A locale that does not sort by bytes, as most real databases have.
	if out, err := p.command("initdb", "--no-sync", "--auth=trust", "--username=recall", "--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	p.port = strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	Must(t, free.Close())
	t.Cleanup(p.Crash)
	p.Start(t)
	return p
}

// unprivileged is how to run PostgreSQL, which refuses to be root.
func unprivileged(dir string) syscall.SysProcAttr {
	const nobody = 65534
	account := syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	switch {
	case os.Geteuid() != 0:
	case os.Chown(dir, nobody, nobody) == nil:
		account.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	default:
		// Root of a user namespace that has no other user.
		account.Cloneflags = syscall.CLONE_NEWUSER
		account.UidMappings = []syscall.SysProcIDMap{{ContainerID: nobody, Size: 1}}
		account.GidMappings = []syscall.SysProcIDMap{{ContainerID: nobody, Size: 1}}
	}
	return account
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(p.programs, program), args...)
	cmd.Dir, cmd.SysProcAttr = p.dir, new(p.account)
	cmd.Env = []string{"PGDATA=" + filepath.Join(p.dir, "data")}
	return cmd
}

// Start starts the server again after Crash.
func (p *Postgres) Start(t testing.TB) {
	t.Helper()
	var log Log
	p.server = p.command("postgres", "-p", p.port, "-h", "127.0.0.1", "-k", "", "-c", "max_connections=200")
	p.server.Stderr = &log
	Must(t, p.server.Start())
	log.Await(t, "ready to accept connections")
}

// Crash stops the server with no checkpoint, so that it has to recover.
func (p *Postgres) Crash() {
	if p.server != nil {
		_ = p.server.Process.Signal(syscall.SIGQUIT)
		_ = p.server.Wait()
		p.server = nil
	}
}

// PID is the server's first process, the parent of its others.
func (p *Postgres) PID() int { return p.server.Process.Pid }

// Database creates a database and returns its URL.
func (p *Postgres) Database(t testing.TB) string {
	t.Helper()
	p.databases++
	name := fmt.Sprintf("test%d", p.databases)
	base := "postgres://recall@127.0.0.1:" + p.port + "/"
	conn, err := pgx.Connect(context.Background(), base+"postgres")
	Must(t, err)
	defer conn.Close(context.Background())
	_, err = conn.Exec(context.Background(), "CREATE DATABASE "+name)
	Must(t, err)
	return base + name
}
