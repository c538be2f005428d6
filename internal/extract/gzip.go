package extract

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"

	"peersearch/internal/extract/output"
)

// gunzip measures a large content before it takes memory for it, so a bomb is refused with little.
func gunzip(budget *output.Budget, data []byte) ([]byte, error) {
	const small = 32 << 20
	content, err := openGzip(data)
	if err != nil {
		return nil, err
	}
	if head, err := content.Peek(512); isTar(head) || errors.Is(err, io.EOF) { // no need to unpack more
		return head, nil
	} else if err != nil {
		return nil, err
	}
	// The trailer's size is only a hint: a cut file has noise there.
	hint := min(binary.LittleEndian.Uint32(data[len(data)-4:]), small)
	unpacked, err := budget.ReadAll(io.LimitReader(content, small), int(hint))
	var rest int64
	if err == nil && len(unpacked) == small {
		rest, err = io.Copy(io.Discard, io.LimitReader(budget.Watch(content), int64(budget.Room())+1))
	}
	size := len(unpacked) + int(rest)
	if err = cmp.Or(budget.Unpack(uint64(size)), err); err != nil || rest == 0 {
		return unpacked, err
	}
	if content, err = openGzip(data); err != nil {
		return nil, err
	}
	return budget.ReadAll(content, size)
}

func openGzip(data []byte) (*bufio.Reader, error) {
	source := bytes.NewReader(data)
	stream, err := gzip.NewReader(source)
	return bufio.NewReader(&members{stream, source}), err
}

// members reads a gzip file's members in turn and, as gzip does, ignores padding after the last.
type members struct {
	stream *gzip.Reader
	source *bytes.Reader
}

func (m *members) Read(p []byte) (int, error) {
	m.stream.Multistream(false)
	n, err := m.stream.Read(p)
	if errors.Is(err, io.EOF) {
		if next, end := m.source.ReadByte(); end == nil && next != 0 {
			_ = m.source.UnreadByte()
			err = m.stream.Reset(m.source)
		}
	}
	return n, err
}
