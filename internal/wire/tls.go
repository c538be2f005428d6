package wire

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"
	"net"
	"time"

	"peersearch/internal/key"
)

// A connection's purpose is agreed in the handshake (ALPN).
const (
	purposeCalls  = "peer-calls"
	purposeGossip = "peer-gossip"
)

const handshakeTimeout = 5 * time.Second

// tlsConfig serves both ends. Each shows the key pair derived from the cluster
// key and accepts only that same key, so names, dates and authorities play no part.
func tlsConfig(k key.Key, purposes ...string) *tls.Config {
	identity := k.Identity()
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	cert := must(x509.CreateCertificate(rand.Reader, template, template, &identity.PublicKey, identity))
	return &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		Certificates:                []tls.Certificate{{Certificate: [][]byte{cert}, PrivateKey: identity}},
		NextProtos:                  purposes,
		CurvePreferences:            []tls.CurveID{tls.CurveP256},
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
		ClientAuth:                  tls.RequireAnyClientCert,
		InsecureSkipVerify:          true, // VerifyConnection stands in for the check of names
		VerifyConnection: func(state tls.ConnectionState) error {
			if state.NegotiatedProtocol == "" {
				return NotAPeer
			}
			if len(state.PeerCertificates) == 0 || !identity.PublicKey.Equal(state.PeerCertificates[0].PublicKey) {
				return WrongKey
			}
			return nil
		},
	}
}

func dial(ctx context.Context, addr string, config *tls.Config, m *meter) (*tls.Conn, error) {
	limited, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	raw, err := new(net.Dialer).DialContext(limited, "tcp", WithPort(addr))
	if err == nil {
		c := tls.Client(meteredConn{raw, m}, config)
		if err = c.HandshakeContext(limited); err == nil {
			return c, nil
		}
		_ = raw.Close()
	}
	if deadline, ok := ctx.Deadline(); ok && !time.Now().Before(deadline) {
		<-ctx.Done() // The socket's timer can fire a moment before the context's.
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, explainDial(addr, err)
}

func explainDial(addr string, err error) error {
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	op, isOp := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, WrongKey):
		return Errorf(WrongKey, "the cluster keys differ: the peer at %s holds another. Run `peer key` on that machine, and give what it prints to `peer key set --force` on this one", addr)
	case notTLS, errors.Is(err, NotAPeer), isOp && op.Op == "remote error":
		return Errorf(NotAPeer, "what listens at %s is not a peer; give the peer's --bind port (%d by default), not its web page's", addr, DefaultPort)
	case isOp:
		err = op.Err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("timed out")
	}
	return Errorf(Unreachable, "no peer answers at %s (%v); start one with `peer serve`, or check the address, its --bind and the firewall", addr, err)
}
