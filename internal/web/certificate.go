package web

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/net/idna"

	"peersearch/internal/atomicfile"
)

const (
	selfSignedCertFile = "web-cert.pem"
	selfSignedKeyFile  = "web-key.pem"
	// selfSignedLifetime is within the 825 days that Apple's systems accept.
	selfSignedLifetime = 820 * 24 * time.Hour
	renewWithin        = 30 * 24 * time.Hour
)

// Fingerprint is the certificate's SHA-256 as browsers show it, or "" for plain HTTP.
func (s *Server) Fingerprint() string {
	if s.cert == nil {
		return ""
	}
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(s.cert.Certificate[0])), " ", ":")
}

// certificateFor returns nil where plain HTTP will do: on loopback, unless a certificate is given.
func certificateFor(config Config, listening net.IP) (*tls.Certificate, error) {
	switch {
	case (config.CertFile == "") != (config.KeyFile == ""):
		return nil, errors.New("--tls-cert and --tls-key go together: give both, or neither for a self-signed certificate")
	case config.CertFile != "":
		cert, err := tls.LoadX509KeyPair(config.CertFile, config.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key must name a PEM certificate and its unencrypted key: %w", err)
		}
		return &cert, nil
	case listening.IsLoopback():
		return nil, nil
	default:
		return selfSigned(config, listening)
	}
}

// selfSigned keeps one certificate for as long as it lasts, even if the address changes:
// people who are asked to accept a new one often learn to accept any.
func selfSigned(config Config, listening net.IP) (*tls.Certificate, error) {
	certFile, keyFile := filepath.Join(config.DataDir, selfSignedCertFile), filepath.Join(config.DataDir, selfSignedKeyFile)
	cert, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err == nil && time.Until(cert.Leaf.NotAfter) > renewWithin {
		return &cert, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		config.Logger.Warn("replacing the web page's damaged or expiring certificate; browsers will ask about the new one", "file", certFile)
	}
	if err := writeSelfSigned(certFile, keyFile, listening); err != nil {
		return nil, fmt.Errorf("making a certificate for the web page: %w", err)
	}
	cert, err = tls.LoadX509KeyPair(certFile, keyFile)
	return &cert, err
}

func writeSelfSigned(certFile, keyFile string, listening net.IP) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // browsers do not take Ed25519
	if err != nil {
		return err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "peer search"},
		NotBefore:             time.Now().Add(-24 * time.Hour), // for clients whose clocks are slow
		NotAfter:              time.Now().Add(selfSignedLifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
		DNSNames:              ownNames(),
		IPAddresses:           ownAddresses(listening),
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	if err := atomicfile.Write(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), 0o600); err != nil {
		return err
	}
	return atomicfile.Write(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600)
}

func ownNames() []string {
	names := []string{"localhost"}
	host, _ := os.Hostname() // without one, the addresses still serve
	if host, err := idna.Lookup.ToASCII(host); err == nil && host != "" {
		names = append(names, host)
	}
	return names
}

func ownAddresses(listening net.IP) []net.IP {
	if !listening.IsUnspecified() {
		return []net.IP{listening}
	}
	var ips []net.IP
	addrs, _ := net.InterfaceAddrs() // without them, the names still serve
	for _, addr := range addrs {
		if network, ok := addr.(*net.IPNet); ok {
			ips = append(ips, network.IP)
		}
	}
	return ips
}
