package web

import (
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"peersearch/internal/api"
	"peersearch/search"
)

// metrics has a registry of its own, so that one process can run several peers.
type metrics struct {
	latency    prometheus.Histogram
	turnedAway prometheus.Counter
	handler    http.Handler
}

func newMetrics(backend Backend) *metrics {
	m := &metrics{
		latency: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "peer_search_duration_seconds", Help: "Time to answer a search that this peer was asked.",
			Buckets: prometheus.ExponentialBuckets(50e-6, 2, 18),
		}),
		turnedAway: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "peer_http_refused_total", Help: "HTTP requests refused because too many were under way.",
		}),
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.latency, m.turnedAway, backendCollector{backend},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// Names that differ only in bytes that are not UTF-8 clash; that must not lose the other series.
	m.handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
	return m
}

func (m *metrics) serve(w http.ResponseWriter, r *http.Request, scope search.Scope) error {
	if limited(scope) {
		return refuse(http.StatusForbidden, "metrics cover every group, so they need a token that is not limited to groups")
	}
	m.handler.ServeHTTP(w, r)
	return nil
}

// backendCollector reads the peer's state at each scrape, so that nothing has to keep gauges current.
type backendCollector struct{ backend Backend }

// Describe sends nothing, which Prometheus allows for series that come and go.
func (backendCollector) Describe(chan<- *prometheus.Desc) {}

func (c backendCollector) Collect(out chan<- prometheus.Metric) {
	send := func(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), kind, value)
	}
	const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue

	counts := c.backend.Counters()
	send(counter, "peer_searches_total", "Searches that this peer was asked.", float64(counts.Queries), nil)
	send(counter, "peer_searches_incomplete_total", "Answers that lacked a group.", float64(counts.Incomplete), nil)
	send(counter, "peer_searches_refused_total", "Searches refused because too many were under way.", float64(counts.Refused), nil)
	send(counter, "peer_search_fallbacks_total", "Times that the next member was asked after an error.", float64(counts.Fallbacks), nil)
	send(counter, "peer_search_hedges_total", "Times that the next member was asked after silence.", float64(counts.Hedges), nil)
	send(counter, "peer_search_restarts_total", "Searches started again after losing a member midway.", float64(counts.Restarts), nil)
	sent, received := c.backend.Traffic()
	send(counter, "peer_wire_sent_bytes_total", "Bytes sent to peers and client commands.", float64(sent), nil)
	send(counter, "peer_wire_received_bytes_total", "Bytes received from peers and client commands.", float64(received), nil)
	send(gauge, "peer_ready", "1 if this peer can answer for everything that it holds.", oneIf(c.backend.Ready()), nil)

	cluster := c.backend.Cluster()
	byStatus := map[string]float64{api.Alive: 0, api.Failed: 0, api.Left: 0}
	for _, member := range cluster.Members {
		byStatus[member.Status]++
		if !member.Self {
			continue
		}
		for _, holding := range member.Holdings {
			labels := sliceLabels(holding.Group, holding.Shard)
			send(gauge, "peer_documents", "Documents that this peer holds.", float64(holding.Documents), labels)
			send(gauge, "peer_replica_lag", "Members whose latest changes this peer lacks.", float64(holding.Lag), labels)
			send(gauge, "peer_replica_behind", "1 if this peer is known to lack changes of the group.", oneIf(holding.Behind), labels)
		}
	}
	for status, count := range byStatus {
		send(gauge, "peer_members", "Known peers.", count, prometheus.Labels{"status": status})
	}
	for _, group := range cluster.Groups {
		send(gauge, "peer_group_ready_members", "Members that are alive, ready and current.", float64(group.Ready), sliceLabels(group.Name, group.Shard))
	}
}

func sliceLabels(group, shard string) prometheus.Labels {
	return prometheus.Labels{"group": strings.ToValidUTF8(group, "\uFFFD"), "shard": shard}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
