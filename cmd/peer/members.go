package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"peersearch/internal/api"
	"peersearch/internal/terminal"
	"peersearch/peer"
)

func (con *console) membersCommand() *cli.Command {
	watch := watcher[peer.Cluster]{ask: (*peer.Client).Cluster}
	var want int
	wait := numberFlag("wait", "return once `N` peers are alive and ready", &want)
	wait.EnvVars = variable("members-wait")
	return &cli.Command{
		Name:      "members",
		Usage:     "list every known peer, then any group that cannot answer",
		UsageText: "peer members\npeer members --wait 3 --timeout 1m",
		Flags:     clientFlags(wait, timeoutFlag("give up after this `TIME`", &watch.limit)),
		Action: func(c *cli.Context) error {
			if want > 0 {
				watch.pending = func(cluster peer.Cluster) (string, peer.Progress) { return membersPending(cluster, want) }
			}
			cluster, err := watch.run(c, con)
			if err != nil {
				return err
			}
			if c.Bool("json") {
				return con.out.JSON(cluster.Members)
			}
			printMembers(con.out, cluster)
			return nil
		},
	}
}

func membersPending(cluster peer.Cluster, want int) (string, peer.Progress) {
	progress := peer.Progress{Total: want}
	for _, member := range cluster.Members {
		if member.Status == api.Alive && member.Ready {
			progress.Done++
		}
	}
	if progress.Done >= want {
		return "", progress
	}
	return fmt.Sprintf("%s to be ready (%d so far)", count(want, "peer"), progress.Done), progress
}

func printMembers(out *terminal.Stream, cluster peer.Cluster) {
	rows := []row{heading("NAME", "ADDRESS", "STATUS", "GROUP", "SHARD", "READY", "DOCUMENTS", "")}
	for _, member := range cluster.Members {
		status, ready := bad(member.Status), plain("no")
		switch member.Status {
		case api.Alive:
			status, ready = good(member.Status), readiness(member.Ready, member.Behind)
		case api.Left:
			status = dim(member.Status)
		}
		replicas := replicasOf(member.Group, member.Shard, member.Holdings)
		if replicas != "" {
			rows[0][7] = bold("REPLICATES")
		}
		rows = append(rows, row{
			plain(member.Name), plain(member.Addr), status, plain(orDash(member.Group)), plain(orDash(member.Shard)),
			ready, plain(fmt.Sprintf("%9d", member.Documents)), plain(replicas),
		})
	}
	out.Table("", rows)
	if len(cluster.Missing) > 0 {
		out.Line()
		printMissing(out, "Cannot answer in full:", cluster.Missing)
	}
}

func readiness(ready, behind bool) terminal.Span {
	switch {
	case behind:
		return warn("behind")
	case !ready:
		return warn("no")
	}
	return plain("yes")
}

// replicasOf lists what a peer holds besides its own group.
func replicasOf(group, shard string, holdings []peer.Holding) string {
	var list []string
	for _, holding := range holdings {
		if holding.Group == group && holding.Shard == shard {
			continue
		}
		state := strconv.Itoa(holding.Documents)
		if !holding.Ready || holding.Behind {
			state += ", behind"
		}
		list = append(list, sliceName(holding.Group, holding.Shard)+" ["+state+"]")
	}
	return strings.Join(list, ", ")
}
