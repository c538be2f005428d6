package peer

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/url"
	"strconv"
	"strings"

	"peersearch/internal/group"
	"peersearch/membership"
)

const maxShards = 256

// A sliceKey names one shard of one group. The shard is "I/N", or "" for the whole group.
type sliceKey struct{ group, shard string }

func keyOf(h membership.Holding) sliceKey { return sliceKey{h.Group, h.Shard} }

func (k sliceKey) String() string {
	if k.shard == "" {
		return k.group
	}
	return k.group + " (shard " + k.shard + ")"
}

// split returns the shard, taking a malformed one from another peer for the whole group.
func (k sliceKey) split() group.Shard {
	shard, _ := parseShard(k.shard)
	return shard
}

func (k sliceKey) compare(other sliceKey) int {
	a, b := k.split(), other.split()
	return cmp.Or(strings.Compare(k.group, other.group), cmp.Compare(a.Count, b.Count), cmp.Compare(a.Index, b.Index))
}

// dirName can be read back. The checksum keeps names apart where a file system ignores case.
func (k sliceKey) dirName() string {
	return fmt.Sprintf("%08x@%s@%s", crc32.ChecksumIEEE([]byte(k.group)), url.QueryEscape(k.shard), nameEscaper.Replace(k.group))
}

// nameEscaper escapes what some file system forbids or drops, and leaves other scripts short.
var nameEscaper = strings.NewReplacer(
	"%", "%25", "/", "%2F", `\`, "%5C", ":", "%3A", "*", "%2A", "?", "%3F", `"`, "%22", "<", "%3C", ">", "%3E", "|", "%7C", ".", "%2E")

func parseDirName(name string) (sliceKey, bool) {
	plain, err := url.PathUnescape(name)
	fields := strings.SplitN(plain, "@", 3)
	if err != nil || len(fields) != 3 {
		return sliceKey{}, false
	}
	key := sliceKey{group: fields[2], shard: fields[1]}
	return key, key.dirName() == name
}

func parseShard(text string) (group.Shard, error) {
	if text == "" {
		return group.Shard{}, nil
	}
	before, after, _ := strings.Cut(text, "/")
	i, errI := strconv.Atoi(before)
	n, errN := strconv.Atoi(after)
	if errI != nil || errN != nil || i < 1 || i > n || n > maxShards {
		return group.Shard{}, fmt.Errorf("--shard %q: write I/N, such as 1/3, with I from 1 to N and N at most %d", text, maxShards)
	}
	if n == 1 {
		return group.Shard{}, nil
	}
	return group.Shard{Index: i, Count: n}, nil
}

func shardName(shard group.Shard) string {
	if shard.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", shard.Index, shard.Count)
}

// checkShardCount refuses to bring a slice into a group that is split another way.
func checkShardCount(own sliceKey, view *membership.View) error {
	describe := func(count int) string {
		if count == 0 {
			return "is not split into shards"
		}
		return fmt.Sprintf("is split into %d shards", count)
	}
	for _, member := range view.Members {
		for _, held := range member.Holdings {
			count := keyOf(held).split().Count
			if member.ID == view.Self.ID || held.Group != own.group || count == own.split().Count {
				continue
			}
			remedy := `leave out --shard (--shard "" drops a remembered one)`
			if count > 0 {
				remedy = fmt.Sprintf("give --shard I/%d, or hold every shard with --replicate %s in place of --group", count, own.group)
			}
			return fmt.Errorf("on %s, the group %s %s, but here it %s; %s. To split it anew, first stop and forget its other members",
				member.Name, own.group, describe(count), describe(own.split().Count), remedy)
		}
	}
	return nil
}
