package texts

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"peersearch/internal/atomicfile"
)

// runSize is about the most that is read or written at once for a long text.
const runSize = 256 << 10

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// pack is one append-only file of records.
type pack struct {
	number uint32
	path   string // without extension
	file   *os.File
	users  atomic.Int32 // the store and each open Text
	doomed atomic.Bool  // the last user removes the files

	// Guarded by Store.mu; all but live change only under Store.appending as well.
	contents []byte // { offset head }, as in the table of contents; only ever appended to
	size     int64
	live     int64 // bytes of the records that the table points to

	// Guarded by Store.syncing.
	synced  int64
	covered int64 // by the table of contents on disk
}

// record is where one text lies.
type record struct {
	pack   *pack
	offset int64 // of the marker
	head   head
}

func (r record) bodyOffset() int64 { return r.offset + markerSize + int64(len(r.head)) }
func (r record) diskSize() int64   { return markerSize + r.head.recordSize() }

func (p *pack) recordAt(position uint32) record {
	return record{p, int64(le.Uint32(p.contents[position:])), cutHead(p.contents[position+4:])}
}

// positions yields where in contents each record is listed.
func positions(contents []byte) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for at := 0; at < len(contents) && yield(uint32(at)); {
			at += 4 + len(cutHead(contents[at+4:]))
		}
	}
}

// list adds a record to the contents and returns its position there.
func (p *pack) list(offset int64, h head) uint32 {
	position := uint32(len(p.contents))
	p.contents = append(le.AppendUint32(p.contents, uint32(offset)), h...)
	return position
}

func (p *pack) release() error {
	if p.users.Add(-1) > 0 {
		return nil
	}
	err := p.file.Close()
	if p.doomed.Load() {
		_ = os.Remove(p.path + tocExtension) // there may be none
		err = errors.Join(err, os.Remove(p.path+packExtension))
	}
	return err
}

// readPieces hands the checked data of pieces [from, to) to use, with one read for each run.
func (r record) readPieces(from, to int, use func(piece int, data []byte) error) error {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	h := r.head
	for from < to {
		last := min(to, from+runSize/blockSize)
		base := h.start(from)
		length := int(h.start(last) - base)
		*buffer = slices.Grow((*buffer)[:0], length)[:length]
		if _, err := r.pack.file.ReadAt(*buffer, r.bodyOffset()+base); err != nil {
			return fmt.Errorf("%w: %s", ErrDamaged, err.Error()) // unwrapped, or io.EOF would pass for the text's end
		}
		for ; from < last; from++ {
			data, ok := unseal((*buffer)[h.start(from)-base:h.start(from+1)-base], h.seed(from))
			if !ok {
				return fmt.Errorf("%w: a checksum fails in %s", ErrDamaged, r.pack.file.Name())
			}
			if err := use(from, data); err != nil {
				return fmt.Errorf("%w: %w", ErrDamaged, err)
			}
		}
	}
	return nil
}

func (r record) verify() error {
	return r.readPieces(0, r.head.pieces(), func(int, []byte) error { return nil })
}

// load fills the contents from the table of contents and a scan of the rest.
// It returns how many bytes belong to no whole record.
func (p *pack) load() (unusable int64) {
	p.loadTOC()
	p.synced = p.covered
	for offset := max(p.covered, labelSize); offset < p.size; {
		var next int64
		if r, ok := p.probe(offset); ok {
			// A text with a bad block is listed too: the rest of it may be the last copy.
			p.list(offset, r.head)
			next = offset + r.diskSize()
		} else {
			next = p.nextMarker(offset + 1)
			unusable += next - offset
		}
		offset = next
	}
	return unusable
}

// probe returns the record at offset, if its head is intact and it ends within the file.
func (p *pack) probe(offset int64) (record, bool) {
	found := make([]byte, markerSize)
	if _, err := p.file.ReadAt(found, offset); err != nil || !bytes.Equal(found, marker(offset)) {
		return record{}, false
	}
	r := record{p, offset, p.readHead(offset+markerSize, p.size-offset)}
	return r, r.head != nil && r.head.intact() && offset+r.diskSize() <= p.size
}

// readHead returns the head at offset, unchecked, or nil if it is unreadable or longer than limit.
func (p *pack) readHead(offset, limit int64) head {
	h := make(head, headFixed)
	if _, err := p.file.ReadAt(h, offset); err != nil || int64(headSize(h.textSize())) > limit {
		return nil
	}
	h = make(head, headSize(h.textSize()))
	if _, err := p.file.ReadAt(h, offset); err != nil {
		return nil
	}
	return h
}

// nextMarker returns the offset of the first marker at or after from, or the file's size.
func (p *pack) nextMarker(from int64) int64 {
	window := make([]byte, blockSize)
	for ; from < p.size; from += blockSize - markerSize {
		n, _ := p.file.ReadAt(window, from) // an unreadable stretch holds no marker
		for at := 0; ; at++ {
			i := bytes.Index(window[at:n], []byte(markerMagic))
			if i < 0 {
				break
			}
			at += i
			if bytes.HasPrefix(window[at:n], marker(from+int64(at))) {
				return from + int64(at)
			}
		}
	}
	return p.size
}

func (p *pack) loadTOC() {
	data, err := os.ReadFile(p.path + tocExtension)
	if err != nil {
		return
	}
	if contents, covered, ok := parseTOC(data, p.size); ok {
		p.contents, p.covered = contents, covered
		return
	}
	// Left in place, it could seem to fit once the pack has grown.
	_ = os.Remove(p.path + tocExtension)
}

func parseTOC(data []byte, packSize int64) (contents []byte, covered int64, ok bool) {
	data, ok = unseal(data, 0)
	if !ok || len(data) < labelSize+4 || !bytes.HasPrefix(data, label(tocMagic)) {
		return nil, 0, false
	}
	covered, contents = int64(le.Uint32(data[labelSize:])), data[labelSize+4:]
	for rest := contents; len(rest) > 0; {
		h := cutHead(rest[min(4, len(rest)):])
		if h == nil || !h.intact() || int64(le.Uint32(rest))+markerSize+h.recordSize() > covered {
			return nil, 0, false
		}
		rest = rest[4+len(h):]
	}
	return contents, covered, covered <= packSize
}

func (p *pack) saveTOC(contents []byte, covered int64) error {
	data := seal(append(le.AppendUint32(label(tocMagic), uint32(covered)), contents...), 0, 0)
	if err := atomicfile.Write(p.path+tocExtension, data, 0o600); err != nil {
		return err
	}
	p.covered = covered
	return nil
}

// openPack opens an existing pack, changing nothing.
func openPack(path string, number uint32) (*pack, error) {
	file, err := os.OpenFile(path+packExtension, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	p := &pack{number: number, path: path, file: file}
	p.users.Store(1)
	p.size, err = file.Seek(0, io.SeekEnd)
	if err == nil {
		packLabel := make([]byte, labelSize)
		_, _ = file.ReadAt(packLabel, 0) // a missing label is a damaged one
		err = checkVersion(packLabel)
	}
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	return p, nil
}

func createPack(path string, number uint32) (*pack, error) {
	file, err := os.OpenFile(path+packExtension, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	p := &pack{number: number, path: path, file: file, size: labelSize}
	p.users.Store(1)
	if _, err := file.Write(label(packMagic)); err != nil {
		return nil, errors.Join(err, p.discard())
	}
	return p, nil
}

// discard gives up the store's use of the pack and has its files removed.
func (p *pack) discard() error {
	p.doomed.Store(true)
	return p.release()
}
