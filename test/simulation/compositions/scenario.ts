// All that a seed decides, as plain data.
import fc from "fast-check";
import { DAY, MINUTE } from "../../../src/model/clock.ts";

const pick = fc.constantFrom;
const rarely = <T>(rare: fc.Arbitrary<T>, oneIn: number) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, rare);
type ValueOf<Arbitrary> = Arbitrary extends fc.Arbitrary<infer Value> ? Value : never;
type SettingsOf<All> = { [Key in keyof All]?: ValueOf<All[Key]> };

/** The resources that a Composition may have. */
export const PARTS = ["a", "b", "c"] as const;
export const COMPOSITIONS = ["main", "other"] as const;
/** The last has the first one's name, in another namespace. */
export const CLAIMS = ["orders", "carts", "namesake"] as const;
export type PartName = (typeof PARTS)[number];
export type CompositionName = (typeof COMPOSITIONS)[number];
export type ClaimName = (typeof CLAIMS)[number];

const PART = {
  /** A native kind with a generated name, and two Cloud Control types: one named by a patch, and one by AWS. */
  kind: pick("table", "table", "database", "key"),
  /** Its name in the Composition changes, and the user does not move it. */
  renamed: fc.boolean(),
  nested: pick(false, false, true),
  /** A setting that only a replacement can change. */
  reshaped: fc.boolean(),
  /** The part whose output it takes, through the composite resource's status. */
  source: pick("", ...PARTS, "a", "a", "b"),
  /** Whether it must have that value. It holds only if the source comes earlier, so that every cycle can be broken. */
  required: fc.boolean(),
  /** The function composes it, once its source exists. */
  byFunction: pick(true, true, false),
  /** How it takes the claim's note. A map has no entry for one of the notes. */
  note: pick("optional", "optional", "required", "map"),
};
const COMPOSITION = { mode: pick("legacy", "pipeline", "function", "function"), reversed: fc.boolean() };
const CLAIM = {
  composition: pick("main", ...COMPOSITIONS),
  note: pick("x", "x", "x", "y", "y", "y", "", "unmapped"),
  hasUid: fc.boolean(),
  paused: pick(false, false, false, true),
};

export type Part = SettingsOf<typeof PART>;
export type Composition = SettingsOf<typeof COMPOSITION> & { [Name in PartName]?: Part };
export type Claim = SettingsOf<typeof CLAIM>;

export interface Files {
  compositions: Record<CompositionName, Composition>;
  claims: { [Name in ClaimName]?: Claim };
  /** The claims and parts that the user has renamed, and moved as the docs say. */
  moved: readonly (ClaimName | PartName)[];
}

export const NO_FILES: Files = { compositions: { main: {}, other: {} }, claims: {}, moved: [] };

const changesTo = (settings: object, most: number) =>
  fc.array(fc.oneof(...Object.entries(settings).map(([key, value]) => fc.record({ [key]: value }))), {
    maxLength: most,
    size: "max",
  });
const everyOneOf = (settings: object) =>
  fc.tuple(...Object.entries(settings).map(([key, value]) => fc.record({ [key]: value })));
const changesOrRemoval = (settings: object) =>
  fc.oneof({ arbitrary: changesTo(settings, 3), weight: 3 }, fc.constant("remove" as const));

const fault = fc.record({
  type: pick("throttle", "fail", "fail-after", "lose-reply", "drop", "stall", "deny", "expire", "stale", "fail-late"),
  /** It begins at the nth write of the run, or the nth read. */
  from: fc.oneof(fc.record({ write: fc.nat(4) }), fc.record({ read: fc.nat(25) })),
  times: pick(1, 1, 2, 5),
});

function roundOf(cast: ClaimName[], losesState: boolean) {
  const composition = pick("main", "main", ...COMPOSITIONS);
  const edit = fc.oneof(
    { arbitrary: fc.record({ composition, part: pick(...PARTS), changes: changesOrRemoval(PART) }), weight: 4 },
    { arbitrary: fc.record({ claim: pick(...cast), changes: changesOrRemoval(CLAIM) }), weight: 2 },
    fc.record({ composition, changes: changesTo(COMPOSITION, 2) }),
  );
  return fc.record({
    pause: pick(MINUTE, MINUTE, 2 * DAY),
    /** A moved resource keeps its names only in the state, so no history has both. */
    losesState: losesState ? pick(false, false, true) : fc.constant(false),
    /** The two claims of one name change places, so that one may come as the other leaves. */
    ...(losesState && cast.includes("namesake") && { swaps: fc.boolean() }),
    move: losesState ? fc.constant(undefined) : rarely(pick(...cast, ...PARTS), 4),
    /** The outsider deletes the nth resource. */
    deletion: rarely(fc.nat(3), 3),
    edits: fc.array(edit, { maxLength: 3 }),
    consent: pick(true, true, false),
    prune: pick(true, true, false),
    faults: fc.array(fault, { maxLength: 2 }),
    /** The function fails from its nth call in the run. */
    functionFault: rarely(fc.record({ type: pick("fatal", "error", "unreachable"), from: pick(0, 0, 2, 5, 9) }), 4),
    crash: rarely(fc.oneof(fc.record({ afterWrite: fc.nat(3) }), fc.record({ point: fc.nat(120) })), 3),
    storeFault: rarely(fc.record({ at: fc.nat(12), lands: fc.boolean() }), 8),
  });
}

function scenariosOf(cast: ClaimName[], losesState: boolean) {
  const partsOf = (composition: CompositionName) => [
    fc.record({ composition: fc.constant(composition), changes: everyOneOf(COMPOSITION) }),
    ...PARTS.map((part) =>
      fc.record({ composition: fc.constant(composition), part: fc.constant(part), changes: everyOneOf(PART) }),
    ),
  ];
  const firstChangesOf = (claim: ClaimName) =>
    losesState && claim === "namesake"
      ? fc.oneof(changesTo(CLAIM, 3), fc.constant("remove" as const))
      : changesTo(CLAIM, 3);
  const claims = cast.map((claim) => fc.record({ claim: fc.constant(claim), changes: firstChangesOf(claim) }));
  return fc.record({
    first: fc.tuple(...COMPOSITIONS.flatMap(partsOf), ...claims),
    rounds: fc.array(roundOf(cast, losesState), { minLength: 1, maxLength: 4, size: "max" }),
    /** Whether the stack ends by `destroy`, and not by pruning. */
    destroys: fc.boolean(),
  });
}

const CASTS: ClaimName[][] = [["orders"], ["orders"], ["orders"], ["orders", "carts"], ["orders", "namesake"]];
const anyScenario = fc.oneof(...CASTS.flatMap((cast) => [false, false, true].map((loses) => scenariosOf(cast, loses))));

export const scenarioOf = (seed: number): Scenario => fc.sample(anyScenario, { seed, numRuns: 1, unbiased: true })[0];

export type Scenario = ValueOf<typeof anyScenario>;
export type Round = Scenario["rounds"][number];

export function swapped({ claims: { orders, namesake }, ...rest }: Files): Files {
  return { ...rest, claims: { ...(namesake && { orders: namesake }), ...(orders && { namesake: orders }) } };
}

export function edited(files: Files, edits: Round["edits"]): Files {
  const next = structuredClone(files);
  for (const { claim, composition, part, changes } of edits) {
    const holder = claim ? next.claims : part ? next.compositions[composition] : next.compositions;
    const key = claim ?? part ?? composition;
    if (changes === "remove") delete holder[key];
    else holder[key] = Object.assign({}, holder[key], ...changes);
  }
  return next;
}
