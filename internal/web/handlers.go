package web

import (
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"slices"

	"peersearch/internal/api"
	"peersearch/search"
)

func (s *Server) search(w http.ResponseWriter, r *http.Request, scope search.Scope) error {
	p := paramsOf(r)
	request := search.Request{
		Query:    p.values.Get("q"),
		Stem:     p.boolean("stem"),
		Facets:   p.boolean("facets"),
		Limit:    int(p.number("limit", search.DefaultLimit, maxLimit)),
		Offset:   int(p.number("offset", 0, maxOffset)),
		Snippets: int(p.number("snippets", 0, search.MaxSnippets)),
		Scope:    scope,
	}
	if p.err != nil {
		return p.err
	}
	if request.Query == "" {
		return refuse(http.StatusBadRequest, "q is missing: give the query, as in /api/search?q=late+fee")
	}
	wantsAll := request.Limit == 0
	if wantsAll {
		request.Limit = maxLimit
	}
	result, err := s.config.Backend.Search(r.Context(), request)
	if err != nil {
		return err
	}
	if wantsAll && result.Total-request.Offset > maxLimit {
		return refuse(http.StatusBadRequest, "limit=0 asks for all %d hits, but an answer holds at most %d; page with limit and offset", result.Total-request.Offset, maxLimit)
	}
	return s.writeJSON(w, r, http.StatusOK, result)
}

func (s *Server) document(w http.ResponseWriter, r *http.Request, scope search.Scope) error {
	p := paramsOf(r)
	request := search.DocumentRequest{
		ID:     r.PathValue("id"),
		Query:  p.values.Get("q"),
		Stem:   p.boolean("stem"),
		Offset: p.number("offset", 0, math.MaxInt64),
		Length: int(p.number("length", 0, search.MaxWindow)),
		Match:  int(p.number("match", 0, math.MaxInt32)),
		Scope:  scope,
	}
	if p.err != nil {
		return p.err
	}
	document, err := s.config.Backend.Show(r.Context(), request)
	if err != nil {
		return err
	}
	return s.writeJSON(w, r, http.StatusOK, document)
}

func (s *Server) members(w http.ResponseWriter, r *http.Request, scope search.Scope) error {
	return s.writeJSON(w, r, http.StatusOK, clusterWithin(scope, s.config.Backend.Cluster()).Members)
}

func (s *Server) cluster(w http.ResponseWriter, r *http.Request, scope search.Scope) error {
	return s.writeJSON(w, r, http.StatusOK, clusterWithin(scope, s.config.Backend.Cluster()))
}

func (s *Server) status(w http.ResponseWriter, r *http.Request, scope search.Scope) error {
	p := paramsOf(r)
	name, maxSkipped := p.values.Get("member"), int(p.number("skipped", -1, math.MaxInt32))
	if p.err != nil {
		return p.err
	}
	if name != "" {
		// A member outside the scope is refused exactly as one that does not exist.
		members := clusterWithin(scope, s.config.Backend.Cluster()).Members
		if !slices.ContainsFunc(members, func(m api.Member) bool { return m.Name == name }) {
			return refuse(http.StatusNotFound, "no such member; /api/members lists them")
		}
	}
	status, err := s.config.Backend.MemberStatus(r.Context(), name, maxSkipped)
	if err != nil {
		s.config.Logger.Debug("no status from a member", "member", name, "error", err)
		return refuse(http.StatusServiceUnavailable, "that member did not answer; /api/members shows whether it is alive")
	}
	return s.writeJSON(w, r, http.StatusOK, statusWithin(scope, status))
}

type sessionRequest struct {
	Code string `json:"code"`
}

type sessionResponse struct {
	Token string `json:"token"`
}

func (s *Server) session(w http.ResponseWriter, r *http.Request) error {
	var request sessionRequest
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(&request); err != nil {
		if errors.As(err, new(*http.MaxBytesError)) {
			return err
		}
		return refuse(http.StatusBadRequest, `the body must be JSON, as in {"code": "…"}`)
	}
	token, ok := s.config.Tokens.Redeem(request.Code)
	if !ok {
		return refuse(http.StatusUnauthorized, "this sign-in link has been used or has expired; peer open makes a new one")
	}
	return s.writeJSON(w, r, http.StatusOK, sessionResponse{Token: token})
}

type healthResponse struct {
	Status string `json:"status"`
}

func (s *Server) healthz(w http.ResponseWriter, r *http.Request) error {
	return s.writeJSON(w, r, http.StatusOK, healthResponse{Status: "ok"})
}

func (s *Server) readyz(w http.ResponseWriter, r *http.Request) error {
	if !s.config.Backend.Ready() {
		return refuse(http.StatusServiceUnavailable, "this peer is still joining, indexing or catching up; see peer status")
	}
	return s.healthz(w, r)
}
