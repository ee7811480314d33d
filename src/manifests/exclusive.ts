import { describeChoices } from "../model/outputs.ts";
import { EXCLUSIVE } from "./annotations.ts";
import type { Dialect, Report } from "./dialect.ts";
import type { Envelope } from "./envelope.ts";
import { readListAnnotation } from "./list-annotation.ts";

/** `Environment.Variables`, `replica[us-east-1].tags` or `Stages["a.b"]`. */
const PATH = /^[\w:@/-]+(?:\.[\w:@/-]+|\[(?:"(?:[^"\\\p{Cc}]|\\["\\])*"|[\w:@/.|#-]+)\])*$/u;
/** Plans leave these out. */
const BLOCKS = /^\.?(spec\.)?(forProvider\.)?(desiredState\.)?/;

function faultIn(path: string, kind: string, known: readonly string[] | undefined): string | undefined {
  const bare = path.replace(BLOCKS, "");
  if (known?.length === 0) return `is not supported: a ${kind} has no list or map that can be exclusive. Take it out.`;
  if (known && !known.includes(path))
    return `${JSON.stringify(path)} is not a list or map that a ${kind} can make exclusive. ${describeChoices(bare, known)}`;
  if (!PATH.test(bare))
    return `${JSON.stringify(path)} is not a path. Write each as plans show it, such as Tags or Environment.Variables, with commas between.`;
  return bare === path ? undefined : `paths are written as plans show them. Did you mean "${bare}"?`;
}

/** The paths in `evenkeel.dev/exclusive`, sorted. Undefined if there are none. */
export function readExclusivePaths(
  envelope: Envelope,
  dialect: Dialect,
  spec: unknown,
  report: Report,
): string[] | undefined {
  const { entries, error } = readListAnnotation(envelope, EXCLUSIVE, report);
  if (entries.length === 0) return undefined;
  const known = dialect.exclusivePaths ? dialect.exclusivePaths(spec) : [];
  for (const fault of new Set(entries.map((path) => faultIn(path, dialect.kind, known)))) if (fault) error(fault);
  return [...new Set(entries)].sort();
}
