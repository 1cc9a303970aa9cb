// Package registry talks to PostgreSQL: to a team's registry of artifacts, in
// Model Forge's schema, and to a live database for its catalog.
package registry

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Address is how to reach a database.
type Address struct{ config *pgx.ConnConfig }

const connectTimeout = 10 * time.Second

// ParseAddress follows libpq: a URL or key=value pairs, then the PG variables, the service file and .pgpass.
func ParseAddress(dsn string) (Address, error) {
	config, err := pgx.ParseConfig(dsn)
	if err != nil {
		// The library's message quotes the text, in which it cannot always find the password.
		cause := "it is not a postgresql:// URL or a list of key=value; a password's special characters need %-encoding in a URL"
		if failure, ok := errors.AsType[*pgconn.ParseConfigError](err); ok && strings.Contains(failure.Error(), "failed to configure TLS") {
			cause = "its TLS settings cannot be used: check sslmode, and that the certificate files can be read"
		}
		return Address{}, errors.New("the connection string cannot be read: " + cause)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "forge-lsp"
	}
	return Address{config}, takeClientOptions(config)
}

var tlsVersions = map[string]uint16{"TLSv1": tls.VersionTLS10, "TLSv1.1": tls.VersionTLS11, "TLSv1.2": tls.VersionTLS12, "TLSv1.3": tls.VersionTLS13}

// takeClientOptions handles those of libpq that pgx would send to the server. One that guards the connection is never ignored.
func takeClientOptions(config *pgx.ConnConfig) error {
	secured := []*tls.Config{config.TLSConfig}
	for _, fallback := range config.Fallbacks {
		secured = append(secured, fallback.TLSConfig)
	}
	secured = slices.DeleteFunc(secured, func(c *tls.Config) bool { return c == nil })
	for key, value := range config.RuntimeParams {
		switch {
		case strings.HasPrefix(key, "keepalives"), key == "gssencmode" && value != "require",
			slices.Contains([]string{"tcp_user_timeout", "sslcompression", "fallback_application_name", "load_balance_hosts", "gssdelegation", "gsslib"}, key):
		case key == "hostaddr" && net.ParseIP(value) != nil:
			if strings.HasPrefix(config.Host, "/") {
				return errors.New("with hostaddr, give host too")
			}
			config.LookupFunc = func(context.Context, string) ([]string, error) { return []string{value}, nil }
		case key == "ssl_min_protocol_version" && tlsVersions[value] != 0:
			for _, c := range secured {
				c.MinVersion = tlsVersions[value]
			}
		case strings.HasPrefix(key, "ssl"), slices.Contains([]string{"gssencmode", "hostaddr", "requirepeer", "requiressl"}, key):
			return fmt.Errorf("the connection option %s is not supported with that value", key)
		default:
			continue
		}
		delete(config.RuntimeParams, key)
	}
	return nil
}

var passwordInText = regexp.MustCompile(`(postgres(?:ql)?:/+[^:/@\s]*:)\S*(@)|(password\s*=\s*)(?:'(?:[^'\\]|\\.)*'|[^\s&"]+)`)

// WithoutPasswords is for a message that may quote a connection string which was given in the wrong place.
func WithoutPasswords(message string) string {
	return passwordInText.ReplaceAllString(message, "$1$3***$2")
}

// String names the database, and nothing that is secret.
func (a Address) String() string {
	return a.redact(net.JoinHostPort(a.config.Host, strconv.Itoa(int(a.config.Port))) + "/" + a.config.Database)
}

func (a Address) redact(text string) string {
	if a.config.Password == "" {
		return text
	}
	return strings.ReplaceAll(text, a.config.Password, "***")
}

// Client is one connection. One goroutine at a time may use it.
type Client struct {
	*pgx.Conn
	Address Address
}

// Connect opens a connection.
func (a Address) Connect(ctx context.Context) (*Client, error) {
	connection, err := pgx.ConnectConfig(ctx, a.config)
	if err != nil {
		// It lists each address and TLS mode that it tried, mostly with one cause.
		var causes []string
		for line := range strings.Lines(err.Error()) {
			if _, cause, named := strings.Cut(strings.TrimSpace(line), "): "); named && !slices.Contains(causes, cause) {
				causes = append(causes, cause)
			}
		}
		return nil, fmt.Errorf("cannot connect to %s: %s", a, a.redact(cmp.Or(strings.Join(causes, "; "), err.Error())))
	}
	return &Client{connection, a}, nil
}

// Close ends the connection, and waits for a dead one only briefly.
func (c *Client) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = c.Conn.Close(ctx) // nothing is pending
}

// The SQLSTATEs that matter here.
const (
	undefinedTable   = "42P01"
	deadlock         = "40P01"
	lockNotAvailable = "55P03"
)

func hasState(err error, states ...string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(states, failure.Code)
}

func (c *Client) explain(err error) error {
	switch {
	case hasState(err, undefinedTable):
		return fmt.Errorf("%s has no registry; forge-lsp registry init makes one", c.Address)
	case hasState(err, lockNotAvailable):
		return fmt.Errorf("another writer has kept %s locked for too long; nothing more was changed", c.Address)
	default:
		return err
	}
}

// read runs work on one consistent state of the database.
func (c *Client) read(ctx context.Context, work func(pgx.Tx) error) error {
	return c.explain(pgx.BeginTxFunc(ctx, c.Conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, work))
}

// write runs work in a transaction whose every statement sees all that was committed before it.
// Should this client stall, the server ends the transaction, so that its locks hold no one else up.
func (c *Client) write(ctx context.Context, work func(pgx.Tx) error) (err error) {
	const attempts = 3 // our own locks are taken in one order, but other programs' need not be
	options := pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '60s'; SET LOCAL idle_in_transaction_session_timeout = '30s'`}
	for range attempts {
		if err = pgx.BeginTxFunc(ctx, c.Conn, options, work); !hasState(err, deadlock) {
			break
		}
	}
	return c.explain(err)
}

// each runs a query, and calls visit after scanning each row into targets.
func each(ctx context.Context, tx pgx.Tx, query string, arguments, targets []any, visit func()) error {
	rows, _ := tx.Query(ctx, query, arguments...) // its error comes with the rows
	_, err := pgx.ForEachRow(rows, targets, func() error {
		visit()
		return nil
	})
	return err
}
