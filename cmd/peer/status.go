package main

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/docker/go-units"
	"github.com/urfave/cli/v2"

	"peersearch/internal/terminal"
	"peersearch/peer"
)

func (con *console) statusCommand() *cli.Command {
	watch := watcher[peer.Status]{ask: (*peer.Client).Status}
	wait := switchFlag("wait", "wait until the peer has started, is ready and has no work queued")
	wait.EnvVars = variable("status-wait")
	return &cli.Command{
		Name:      "status",
		Usage:     "describe one peer: readiness, folders, memory and skipped files",
		UsageText: "peer status\npeer status --wait --timeout 10m && peer search lease",
		Flags:     clientFlags(wait, timeoutFlag("give up after this `TIME`", &watch.limit)),
		Action: func(c *cli.Context) error {
			if c.Bool("wait") {
				watch.pending = statusPending
			}
			status, err := watch.run(c, con)
			if err != nil {
				return err
			}
			if c.Bool("json") {
				return con.out.JSON(status)
			}
			printStatus(con.out, status)
			return nil
		},
	}
}

func statusPending(status peer.Status) (string, peer.Progress) {
	switch {
	case status.Idle:
		return "", status.Progress
	case !status.Joined:
		return status.Name + " to join the cluster", status.Progress
	case len(status.Folders) == 0:
		return status.Name + " to copy its documents", status.Progress
	}
	return status.Name + " to finish indexing", status.Progress
}

func printStatus(out *terminal.Stream, status peer.Status) {
	rows := []row{{dim("Name"), bold(status.Name)}, {dim("State"), state(status)}, {dim("Address"), plain(status.Addr)}}
	rows = append(rows, settings(status)...)
	rows = append(rows,
		row{dim("Documents"), plain(strconv.Itoa(status.Documents))},
		row{dim("Memory"), plain(units.BytesSize(float64(status.MemoryBytes)))})
	for _, problem := range status.Problems {
		rows = append(rows, row{dim("Note"), warn(problem)})
	}
	out.Table("", rows)
	if len(status.Skipped) > 0 {
		out.Line()
		out.Line(bold("Skipped " + count(len(status.Skipped), "file") + ":"))
		for _, skipped := range status.Skipped {
			out.Line(plain("  "+skipped.File+": "), warn(skipped.Reason))
		}
	}
}

func state(status peer.Status) terminal.Span {
	work := ""
	if status.Progress.Total > 0 {
		work = fmt.Sprintf(" (%d of %s)", status.Progress.Done, count(status.Progress.Total, "file"))
	}
	switch {
	case status.Idle:
		return good("ready")
	case status.Ready:
		return good("ready, and taking in changes" + work)
	case !status.Joined:
		return warn("not ready: no member has answered --join yet" + work)
	}
	return warn("not ready: catching up" + work)
}

// settings are the rows that start-up and status share.
func settings(status peer.Status) []row {
	replicas := replicasOf(status.Group, status.Shard, status.Holdings)
	group := sliceName(status.Group, status.Shard)
	if group == "" && replicas == "" {
		group = "none: it only answers queries"
	}
	rows := []row{{dim("Group"), plain(group)}, {dim("Replicates"), plain(replicas)}}
	for _, folder := range status.Folders {
		path := plain(folder.Path)
		if !folder.Online {
			path = warn(folder.Path + " (offline)")
		}
		rows = append(rows, row{dim("Folder"), path})
	}
	rows = append(rows, row{dim("Web page"), plain(status.URL)}, row{dim("Data"), plain(status.DataDir)})
	return slices.DeleteFunc(rows, func(r row) bool { return r[1].Text == "" })
}
