// Turns numbers and names into the words that the page shows.

export const number = (n) => n.toLocaleString();

export const plural = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;

export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1).replace(/[^.?]$/, "$&.");

export const date = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });

export function duration(ms) {
  if (ms >= 1000) return `${(ms / 1000).toFixed(1)} s`;
  return ms < 0.05 ? "under 0.1 ms" : `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
}

export function size(bytes) {
  if (bytes < 1e3) return plural(bytes, "byte");
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export const sliceName = (group, shard) => (shard ? `${group} (shard ${shard})` : group);

/** "page 3, line 12", or "line 12" in a format without pages. */
export function place(unit, { page, page_name: name, line }) {
  const where = page ? `${unit || "page"} ${name || page}` : "";
  return [where, line && `line ${number(line)}`].filter(Boolean).join(", ");
}

/** Splits "2024/lease.pdf" into "2024/", "lease.pdf" and "pdf". */
export function splitPath(path) {
  const name = path.slice(path.lastIndexOf("/") + 1);
  const dot = name.lastIndexOf(".");
  return { folder: path.slice(0, path.length - name.length), name, extension: dot > 0 ? name.slice(dot + 1) : "" };
}

const KINDS = {
  pdf: /^pdf$/i,
  prose: /^(docx?|odt|rtf|epub)$/i,
  sheet: /^(xlsx?|ods|csv|tsv)$/i,
  slides: /^(pptx?|odp)$/i,
  text: /^(txt|md|html?|)$/i,
  mail: /^(eml|mbox)$/i,
};

/** The family of a file, which picks its badge and its type face. */
export const kindOf = (path) => Object.keys(KINDS).find((kind) => KINDS[kind].test(splitPath(path).extension)) ?? "code";
