// What each claim should yield. It shares no code with the composer.
import { type Claim, type ClaimName, type Composition, type Files, PARTS, type PartName } from "./scenario.ts";

/** One resource of a Composition, with every setting decided. */
export interface Template {
  part: PartName;
  kind: "table" | "database" | "key";
  /** Its place in the Composition, as it was before any move. */
  path: string;
  /** What tells its external resource from its siblings'. A database has a name of its own, and so survives a rename. */
  label: string;
  renamed: boolean;
  nested: boolean;
  shape: string;
  source?: PartName;
  required: boolean;
  byFunction: boolean;
  note?: string;
}

/** One resource that a claim declares. */
export interface Wanted extends Template {
  claim: ClaimName;
  /** Its kind, claim and label, as its tags have them. */
  slot: string;
  /** The slot whose output it should have. */
  from?: string;
  noted?: string;
  /** Whether it lacks a value that it must have, so that it may be neither created nor pruned. */
  isWithheld: boolean;
  /** Whether it takes a value from a withheld resource, which may or may not exist. */
  isUndecided: boolean;
}

export function templatesOf(composition: Composition): Template[] {
  return PARTS.flatMap((part) => {
    const settings = composition[part];
    if (!settings) return [];
    const { kind = "table", renamed = false, nested = false, reshaped, required = false, note } = settings;
    const byFunction = composition.mode === "function" && settings.byFunction === true;
    const isEarlier = Boolean(settings.source) && settings.source < part;
    const source = isEarlier || (!byFunction && settings.source !== part) ? settings.source || undefined : undefined;
    const path = `${nested ? "inner." : ""}${part}${renamed ? "2" : ""}`;
    return {
      ...{ part, kind, path, renamed, nested, source, byFunction },
      label: kind === "database" ? part : path,
      shape: reshaped && kind !== "key" ? "two" : "one",
      required: isEarlier && (required || byFunction),
      note: byFunction ? undefined : note,
    };
  });
}

export const compositionOf = ({ compositions }: Files, { composition = "main" }: Claim) => compositions[composition];
export const noteOf = ({ note = "x" }: Claim) => note || undefined;

function wantedBy(claim: ClaimName, settings: Claim, files: Files): Wanted[] {
  const note = noteOf(settings);
  const all: Wanted[] = [];
  const sourceOf = ({ source }: Template) => all.find(({ part }) => part === source);
  for (const template of templatesOf(compositionOf(files, settings))) {
    const source = sourceOf(template);
    if (template.byFunction && template.required && !source) continue;
    const isWithheld = (template.required && !source) || (template.note === "required" && !note);
    const isUndecided = template.required && (source?.isWithheld || source?.isUndecided) === true;
    const slot = `${template.kind} ${claim}.${template.label}`;
    all.push({ ...template, claim, slot, noted: template.note && note, isWithheld, isUndecided });
  }
  return all.map((one) => ({ ...one, from: sourceOf(one)?.slot }));
}

export const partIn = (slot: string) => slot.split(".").at(-1)?.[0];

export const claimsIn = (files: Files) => Object.entries(files.claims) as [ClaimName, Claim][];

/** By slot. */
export function wantedIn(files: Files): Map<string, Wanted> {
  const all = claimsIn(files).flatMap(([claim, settings]) => wantedBy(claim, settings, files));
  return new Map(all.map((one) => [one.slot, one]));
}

/** Whether one of the claim's patches fails. */
export function isBroken(files: Files, claim: Claim) {
  return claim.note === "unmapped" && templatesOf(compositionOf(files, claim)).some(({ note }) => note === "map");
}

export function callsFunction(files: Files, claim: Claim) {
  return templatesOf(compositionOf(files, claim)).some(({ byFunction }) => byFunction);
}
