package tree

/*
#cgo LDFLAGS: -pthread
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

// pg_query_go links libpg_query in, but its headers are out of cgo's reach.
typedef struct { char *message, *funcname, *filename; int lineno, cursorpos; char *context; } PgQueryError;
typedef struct { char *parse_tree, *stderr_buffer; PgQueryError *error; } PgQueryParseResult;
PgQueryParseResult pg_query_parse(const char *input);
void pg_query_free_parse_result(PgQueryParseResult result);
void pg_query_exit(void);
void MemoryContextInit(void);
void SetDatabaseEncoding(int encoding);
extern __thread sig_atomic_t pg_query_initialized;

typedef struct { const char *input; PgQueryParseResult result; } job;

// This does pg_query_init's work by hand, because that takes one of the
// process's 1,024 thread keys on each new thread and never gives it back.
static void *run_job(void *argument) {
	enum { PG_UTF8 = 6 };
	job *j = argument;
	pg_query_initialized = 1;
	MemoryContextInit();
	SetDatabaseEncoding(PG_UTF8);
	j->result = pg_query_parse(j->input);
	pg_query_exit();
	return NULL;
}

// The result is all zero when the thread cannot be started.
static PgQueryParseResult parse_on_own_stack(const char *input, size_t stack) {
	job j = {input, {0}};
	pthread_t thread;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	if (pthread_attr_setstacksize(&attributes, stack) == 0 && pthread_create(&thread, &attributes, run_job, &j) == 0)
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
	return j.result;
}
*/
import "C"

import (
	"fmt"
	"strings"
	"unicode/utf8"
	"unsafe"

	_ "github.com/pganalyze/pg_query_go/v6/parser" // links the C parser
)

const (
	// MaxBytes is the size of the longest statement that is parsed.
	MaxBytes = 16 << 20
	// MaxDepth bounds a tree's nesting, and so every recursion over it.
	// PostgreSQL's default stack gives out sooner.
	MaxDepth = 20_000

	// libpg_query recurses once per operator of a chain such as a+a+…, and an
	// overflow of the C stack kills the process. Statements above this many
	// tokens get a thread whose stack fits their worst case.
	shallowTokens = 2048
	stackPerToken = 256
)

// Error says why a statement has no tree.
type Error struct {
	Message string
	Offset  int32
	// Limit means that the statement may be valid, but is too large for us.
	Limit bool
}

// Parse parses one statement of the given number of tokens. The text must be
// valid UTF-8 and hold no NUL.
func Parse(sql string, tokens int) (*Tree, *Error) {
	if len(sql) > MaxBytes {
		return nil, &Error{Message: fmt.Sprintf("the statement is longer than %d MiB", MaxBytes>>20), Limit: true}
	}
	input := C.CString(sql)
	defer C.free(unsafe.Pointer(input))

	var result C.PgQueryParseResult
	if tokens <= shallowTokens {
		result = C.pg_query_parse(input)
	} else {
		const megabyte = 1 << 20
		result = C.parse_on_own_stack(input, C.size_t((tokens*stackPerToken/megabyte+2)*megabyte))
	}
	defer C.pg_query_free_parse_result(result)

	switch {
	case result.error != nil && strings.HasPrefix(C.GoString(result.error.message), "memory exhausted"): // the grammar's stack is full
		return nil, &Error{Message: "the statement is nested more deeply than PostgreSQL allows", Limit: true}
	case result.error != nil:
		return nil, &Error{Message: C.GoString(result.error.message), Offset: byteOffset(sql, int(result.error.cursorpos))}
	case result.parse_tree == nil:
		return nil, &Error{Message: "there is not enough memory to parse the statement", Limit: true}
	}
	return fromJSON(unsafe.String((*byte)(unsafe.Pointer(result.parse_tree)), C.strlen(result.parse_tree)))
}

// byteOffset converts an error's position, in characters from 1, to bytes from 0.
func byteOffset(sql string, position int) int32 {
	offset := 0
	for ; position > 1 && offset < len(sql); position-- {
		_, size := utf8.DecodeRuneInString(sql[offset:])
		offset += size
	}
	return int32(offset)
}
