// Package e2e tests the peer binary as people use it: real processes, sockets and files.
package e2e
