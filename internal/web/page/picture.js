// Draws the cluster: a card for each group, those in trouble first, with
// its members, their progress and their skipped files.

import { el, notice } from "./dom.js";
import { number, plural, sentence, sliceName } from "./format.js";

/** The state of the whole cluster in a few words. */
export function health({ joined, missing }) {
  if (!joined) return { tone: "warn", text: "This peer has not joined the cluster yet" };
  const groups = new Set(missing.map(({ group }) => group));
  if (groups.size > 0) return { tone: "bad", text: `${plural(groups.size, "group")} cannot give a whole answer` };
  return { tone: "good", text: "Every group can answer" };
}

export function picture(cluster, statuses) {
  const { tone, text } = health(cluster);
  const alive = cluster.members.filter(({ status }) => status === "alive");
  const live = new Map(alive.map(({ name }) => [name, statuses.get(name)]));
  const withoutGroup = cluster.members.filter(({ holdings }) => holdings.length === 0);
  const groupNames = (groups) => new Set(groups.map(({ name }) => name)).size;
  return [
    el("h1.health", el(`span.dot.${tone}`), text),
    el("ul.figures",
      figure(number(cluster.groups.reduce((sum, { documents }) => sum + documents, 0)), "documents"),
      figure(`${alive.length} of ${cluster.members.length}`, "peers alive"),
      figure(number(groupNames(cluster.groups)), "groups"),
      figure(number(groupNames(cluster.groups.filter(({ ready }) => ready < 2))), "without a spare")),
    [...live].map(([name, status]) => status?.problems.map((problem) => notice("bad", el("p", el("strong", el("bdi", name)), `: ${problem}`)))),
    cluster.groups.length === 0 && el("div.empty",
      el("h2", "No documents yet"),
      el("p", "Start a peer with a folder: ", el("code", "peer serve --dir FOLDER"))),
    el("div.groups",
      cluster.groups.toSorted((a, b) => !a.problem - !b.problem).map((group) => groupCard(group, cluster.members, live)),
      withoutGroup.length > 0 && el("section.card.group",
        el("header", el("h2", "Peers without a group"), el("p.muted", "They answer queries and hold no documents.")),
        el("ul.members", withoutGroup.map((member) => memberRow(member))))),
  ];
}

const figure = (value, label) => el("li.card", el("strong", value), el("span.muted", label));

function groupCard(group, members, live) {
  const rows = members.flatMap((member) => member.holdings
    .filter((holding) => holding.group === group.name && holding.shard === group.shard)
    .map((holding) => memberRow(member, holding, live.get(member.name))));
  return el("section.card.group",
    el("header",
      el("h2", el("bdi", sliceName(group.name, group.shard))),
      groupTag(group),
      el("p.muted", plural(group.documents, "document"))),
    group.problem && el("p.problem", sentence(group.problem)),
    el("ul.members", rows),
    !group.problem && group.ready === 1 && el("p.advice", "If its one ready member stops, this group cannot answer. Add a spare with ",
      el("code", "--replicate"), " on another machine."));
}

function groupTag({ problem, ready }) {
  if (problem) return el("span.tag.bad", "incomplete");
  return ready < 2 ? el("span.tag.warn", "no spare") : el("span.tag.good", plural(ready - 1, "spare"));
}

function memberState(member, holding) {
  if (member.status !== "alive") return { tone: member.status === "failed" ? "bad" : "idle", text: member.status };
  if (!(holding ?? member).ready) return { tone: "warn", text: !holding ? "joining" : holding.owner ? "indexing" : "copying" };
  return holding?.behind ? { tone: "warn", text: "behind" } : { tone: "good", text: "ready" };
}

function memberRow(member, holding, status) {
  const { tone, text } = memberState(member, holding);
  const working = status?.progress.total > 0 && (holding.owner || tone === "warn");
  const own = holding?.owner && status;
  return el("li.member",
    el("div.line",
      el(`span.dot.${tone}`),
      el("bdi.name", member.name),
      el("span.muted.about", [holding && (holding.owner ? "owner" : "replica"), member.addr, member.self && "this peer"].filter(Boolean).join(" · ")),
      el(`span.state.${tone}`, text)),
    working && el("div.work",
      el("progress", { max: status.progress.total, value: status.progress.done, ariaLabel: `Progress of ${member.name}` }),
      el("span.muted", `${number(status.progress.done)} of ${plural(status.progress.total, "file")}`)),
    own && status.folders.map(({ path, online }) => el("p.folder", el("bdi.file", path), !online && el("span.tag.warn", "offline"))),
    own && status.skipped_total > 0 && skippedFiles(member.name, status));
}

function skippedFiles(name, { skipped, skipped_total: total }) {
  return el("details.skipped",
    el("summary", { id: `skipped-${name}` }, plural(total, "skipped file")),
    el("ul",
      skipped.map(({ file, reason }) => el("li", el("bdi.file", file), el("span.muted", reason))),
      total > skipped.length && el("li.muted", el("span", `And ${number(total - skipped.length)} more: `, el("code", "peer status"), " lists them all."))));
}
