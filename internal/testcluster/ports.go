package testcluster

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
)

// Peer ports lie below every system's ephemeral range, so no outgoing
// connection can take one while its peer is down.
const (
	firstPort   = 21000
	portCount   = 1000
	httpOffset  = 1000 // where a peer puts its web page by default
	leaseOffset = 2000
)

// reservePort picks a free port. Listening on its lease port keeps other
// processes that use this package off it, and the lease ends with the process.
func reservePort() (int, net.Listener, error) {
	for _, i := range rand.Perm(portCount) {
		port := firstPort + i
		lease, err := net.Listen("tcp", loopback(port+leaseOffset))
		if err != nil {
			continue
		}
		if !listening(port) && !listening(port+httpOffset) {
			return port, lease, nil
		}
		lease.Close()
	}
	return 0, nil, errors.New("testcluster: no free port")
}

// listening dials rather than binds: a child that is being forked would hold a
// copy of the probing socket for a moment after it is closed.
func listening(port int) bool {
	conn, err := net.Dial("tcp", loopback(port))
	if err != nil {
		return false
	}
	conn.Close()
	return true
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }
