package pdf

import (
	"context"
	"encoding/binary"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/edsrzf/mmap-go"
	"github.com/fxamacker/cbor/v2"
	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	workerVariable = "PEERSEARCH_PDF_WORKER"
	workerArgument = "pdf-worker" // also tells the process apart in ps
	maxMemory      = 1 << 30
	wasmPage       = 64 << 10
	// A sandbox never shrinks, so one that has read a file this large is replaced.
	largeFile = 16 << 20
)

// RunWorkerIfAsked serves the parent and exits, if this process was started as a worker.
func RunWorkerIfAsked() {
	if os.Getenv(workerVariable) == "" || len(os.Args) != 3 || os.Args[1] != workerArgument {
		return
	}
	// Ctrl-C reaches the whole process group, but the parent decides when to stop.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	runtime.GOMAXPROCS(max(2, runtime.GOMAXPROCS(0))) // one to notice the parent's end
	files := make(chan []byte)
	go receive(files)
	replies := cbor.NewEncoder(os.Stdout)
	send := func(r reply) {
		if replies.Encode(r) != nil {
			os.Exit(0)
		}
	}
	err := serve(os.Args[2], files, send)
	send(reply{Done: true, Refusal: err.Error()})
	<-files // the parent reads why, and then ends this process
	os.Exit(1)
}

// receive ends the process as soon as the parent is gone, even in the middle of a file.
func receive(files chan<- []byte) {
	for {
		var size uint64
		if binary.Read(os.Stdin, binary.LittleEndian, &size) != nil {
			os.Exit(0)
		}
		data := make([]byte, size)
		if _, err := io.ReadFull(os.Stdin, data); err != nil {
			os.Exit(0)
		}
		files <- data
	}
}

// serve returns only if PDFium cannot be started.
func serve(cacheDir string, files <-chan []byte, send func(reply)) error {
	sandboxes, err := withCache(cacheDir, compile)
	if err != nil {
		return err
	}
	sandbox, err := sandboxes.GetInstanceWithContext(context.Background())
	if err != nil {
		return err
	}
	debug.FreeOSMemory()
	send(reply{Done: true})
	for {
		data := <-files
		refusal, sound := readFile(sandbox, data, send)
		send(reply{Done: true, Refusal: refusal})
		if !sound || len(data) > largeFile {
			_ = sandbox.Kill()
			if sandbox, err = sandboxes.GetInstanceWithContext(context.Background()); err != nil {
				os.Exit(1)
			}
			debug.FreeOSMemory()
		}
	}
}

// withCache does without the cache if that is damaged or the disk is full.
func withCache[T any](cacheDir string, compile func(wazero.RuntimeConfig) (T, error)) (T, error) {
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxMemory / wasmPage)
	if cacheDir != "" {
		dir := filepath.Join(cacheDir, "pdfium")
		if cache, err := wazero.NewCompilationCacheWithDir(dir); err == nil {
			if compiled, err := compile(config.WithCompilationCache(cache)); err == nil {
				return compiled, nil
			}
			_ = os.RemoveAll(dir)
		}
	}
	return compile(config)
}

func compile(config wazero.RuntimeConfig) (pdfium.Pool, error) {
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(reserve)),
		MaxIdle:  1,
		MaxTotal: 1,
		// Without this, the sandbox could read the whole file system.
		FSConfig:      wazero.NewFSConfig(),
		RuntimeConfig: config,
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
}

// reserved is a sandbox's memory at its largest. Only the pages in use are
// real, and it grows without the copies that a Go slice would need.
type reserved mmap.MMap

func reserve(_, most uint64) experimental.LinearMemory {
	region, err := mmap.MapRegion(nil, int(most), mmap.COPY, mmap.ANON, 0)
	if err != nil {
		os.Exit(1) // the parent reports an error that is worth a retry
	}
	return reserved(region)
}

func (r reserved) Reallocate(size uint64) []byte { return r[:size] }

func (r reserved) Free() { _ = (*mmap.MMap)(&r).Unmap() }
