//go:build unix

package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Server is a scratch PostgreSQL that listens only on a socket of its own.
type Server struct {
	t                testing.TB
	programs, folder string
	user             *syscall.Credential
	databases        atomic.Int32
}

// StartPostgres starts one that lasts as long as the test. Users other than postgres need their passwords.
func StartPostgres(t testing.TB) *Server {
	t.Helper()
	programs := filepath.Dir(Program(t, "initdb"))
	folder, err := os.MkdirTemp("", "pg") // a test's own folder is too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	p := &Server{t: t, programs: programs, folder: folder}
	if os.Geteuid() == 0 { // which PostgreSQL refuses
		const nobody = 65534
		p.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(folder, nobody, nobody); err != nil {
			t.Fatal(err)
		}
	}
	p.must("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C")
	if err := os.WriteFile(filepath.Join(folder, "data", "pg_hba.conf"), []byte("local all postgres trust\nlocal all all scram-sha-256\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	p.Start()
	t.Cleanup(func() { _ = p.command("pg_ctl", "stop", "--mode=immediate").Run() }) // the test may have stopped it
	return p
}

func (p *Server) command(program string, arguments ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(p.programs, program), append(arguments, "-D", "data")...)
	command.Dir, command.SysProcAttr = p.folder, &syscall.SysProcAttr{Credential: p.user}
	return command
}

func (p *Server) must(program string, arguments ...string) {
	if out, err := p.command(program, arguments...).CombinedOutput(); err != nil {
		Unavailable(p.t, program+" failed: "+err.Error()+"\n"+string(out))
	}
}

// Start undoes Stop.
func (p *Server) Start() {
	p.must("pg_ctl", "start", "--wait", "--log=log", "-o", "-c listen_addresses= -c fsync=off -c port=5432 -k "+p.folder)
}

// Stop ends all sessions.
func (p *Server) Stop() { p.must("pg_ctl", "stop", "--mode=fast") }

// NewDatabase makes an empty database, and returns its connection string.
func (p *Server) NewDatabase() (string, error) {
	dsn, name := "host="+p.folder+" port=5432 user=postgres sslmode=disable dbname=", fmt.Sprint("db", p.databases.Add(1))
	connection, err := pgx.Connect(p.t.Context(), dsn+"postgres")
	if err != nil {
		return "", err
	}
	defer func() { _ = connection.Close(p.t.Context()) }()
	_, err = connection.Exec(p.t.Context(), "CREATE DATABASE "+name)
	return dsn + name, err
}

// Postgres starts a server with one empty database, and returns its connection string.
func Postgres(t testing.TB) string {
	t.Helper()
	dsn, err := StartPostgres(t).NewDatabase()
	if err != nil {
		t.Fatal(err)
	}
	return dsn
}
