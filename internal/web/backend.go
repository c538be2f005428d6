// Package web serves the JSON API and the search page of one peer.
//
// It decides who may ask and how much, and leaves every answer to a Backend.
package web

import (
	"context"

	"peersearch/internal/api"
	"peersearch/search"
)

// Backend is the running peer. Its methods are called concurrently.
type Backend interface {
	// Search and Show answer as if the request's Scope were the whole cluster.
	Search(ctx context.Context, request search.Request) (*search.Result, error)
	Show(ctx context.Context, request search.DocumentRequest) (*search.Document, error)
	// Cluster is the whole picture, whoever asks.
	Cluster() api.Cluster
	// MemberStatus describes the named peer, or this one if name is empty. It lists at most
	// maxSkipped skipped files, or all of them if that is negative.
	MemberStatus(ctx context.Context, name string, maxSkipped int) (api.Status, error)
	Ready() bool
	Counters() search.Counters
	// Traffic counts the bytes on the peer port and on calls to other peers.
	Traffic() (sent, received uint64)
}
