package analysis

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Parallel calls work for each number below count, on all cores. A panic in
// work is raised again in the caller.
func Parallel(count int, work func(i int)) {
	if count == 0 {
		return
	}
	var (
		next    atomic.Int64
		helpers sync.WaitGroup
		failure atomic.Pointer[string]
	)
	workers := min(runtime.GOMAXPROCS(0), count)
	// Neighbouring numbers mostly touch neighbouring memory, so a worker takes several at once.
	stride := 1 + count/(workers*256)
	drain := func() {
		defer func() {
			if cause := recover(); cause != nil {
				failure.Store(new(fmt.Sprint(cause, "\n", string(debug.Stack()))))
			}
		}()
		for end := 0; end < count; {
			end = int(next.Add(int64(stride)))
			for i := end - stride; i < min(end, count); i++ {
				work(i)
			}
		}
	}
	for range workers - 1 {
		helpers.Go(drain)
	}
	drain()
	if helpers.Wait(); failure.Load() != nil {
		panic(*failure.Load())
	}
}

// Together is Parallel for a few different jobs. None may wait for another.
func Together(jobs ...func()) { Parallel(len(jobs), func(i int) { jobs[i]() }) }
