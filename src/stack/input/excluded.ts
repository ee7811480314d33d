// What the user is told about the paths that `--exclude` leaves out, or could.

import { catalogueFor } from "../../kinds/catalogue/on-demand.ts";
import { type Diagnostic, SILENT } from "../../manifests/diagnostic.ts";
import { type Exclusions, isFolder, namesBelow } from "../../manifests/exclusions.ts";
import { parseSources } from "../../manifests/load.ts";
import { parseObject } from "../../manifests/parse-object.ts";
import { recogniserOf } from "../../manifests/recognise.ts";
import { MANIFEST_NAME, readSources, type Source } from "../../manifests/sources.ts";
import type { ResourceRecord } from "../../model/record.ts";
import type { CustomKind } from "../../program/custom-kind.ts";
import { claimKeyOf, claimKeysOf } from "../compose/unrendered.ts";
import type { Settings } from "../settings.ts";

/** A project's patterns may be for folders that this run does not read. A flag's are for this run. */
export function idlePatterns({ exclude = [], project }: Settings, exclusions: Exclusions): Diagnostic[] {
  const isIdle = (pattern: string): boolean => !pattern.startsWith("!") && !exclusions.hasExcludedAny(pattern);
  return (project ? (project.flags.exclude ?? []) : exclude).filter(isIdle).map((pattern) => ({
    severity: "warning",
    file: "--exclude",
    message: `"${pattern}" excludes nothing. A pattern with a / inside it starts at the working folder, and a path that -f names is always read.`,
  }));
}

/** A sentence with the flags that leave out the templates among the files that have errors. Empty if there are none. */
export function templateHint(
  { file: named = [] }: Settings,
  exclusions: Exclusions,
  sources: readonly Source[],
  errors: readonly Diagnostic[],
): string {
  const failed = new Set(errors.map(({ file }) => file));
  const templates = sources.filter(({ file, text }) => failed.has(file) && text.includes("{{"));
  const patterns = templates.flatMap(({ file, inFolder }) => {
    const folder = inFolder ? named.find((path) => namesBelow(path, file)) : undefined;
    return folder === undefined ? [] : exclusions.patternForTemplate(folder, file);
  });
  const flags = [...new Set(patterns)].map((pattern) => `--exclude '${pattern}'`);
  const opening = " If some are templates, such as a Helm chart's,";
  if (flags.length > 0) return `${opening} leave them out with ${flags.join(" ")}`;
  // No pattern applies to a file that is named itself.
  return templates.some(({ file }) => /(^|[/\\])templates[/\\]/.test(file))
    ? `${opening} pipe "helm template" into -f -, or name their folder and leave them out with --exclude.`
    : "";
}

/** An error for each of these addresses that an excluded file declares. To exclude a file is not to ask for a deletion. */
export async function excludedFromPruning(
  records: readonly ResourceRecord[],
  excluded: readonly string[],
  custom: readonly CustomKind[],
): Promise<Diagnostic[]> {
  if (records.length === 0) return [];
  const pruned = new Set(records.map(({ address }) => address));
  const byClaim = new Map(records.map((record) => [claimKeyOf(record), record.address]));
  const { sources } = readSources(excluded.filter((path) => MANIFEST_NAME.test(path) || isFolder(path)));
  const documents = parseSources(sources).flatMap((parsed) => parsed.documents);
  const objects = documents.map(({ value }) => value);
  const recognise = recogniserOf(await catalogueFor(objects, custom));
  return documents.flatMap((document) => {
    const what = recognise(document.value);
    const [address] =
      "dialect" in what
        ? [parseObject(document, what.dialect, SILENT).address]
        : claimKeysOf(document.value).flatMap((key) => byClaim.get(key) ?? []);
    if (address === undefined || !pruned.has(address)) return [];
    const message =
      `this file is excluded, so --prune would remove ${address}. Stop excluding the file, or leave out --prune. ` +
      `To delete the resource, delete this manifest. To keep it unmanaged, run "evenkeel forget ${address}".`;
    return document.diagnose("error", [], message);
  });
}
