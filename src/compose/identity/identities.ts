// The names and uids of one claim's objects. They come from an export, else from the state, else from a search of AWS.

import { EXTERNAL_NAME } from "../../manifests/annotations.ts";
import { knownLater } from "../../model/values.ts";
import { Unknown } from "../value.ts";
import { ExportedClaim } from "./exported-claim.ts";
import { Guesses } from "./guesses.ts";
import { type Identity, objectNameOf, type Sources, type Subject, type Wanted } from "./identity.ts";
import type { LiveComposite } from "./live-objects.ts";
import { annotationOf, crossplaneSpecOf, textIn } from "./metadata.ts";
import { derivedUid, generatedName, idOf, suffixOf } from "./names.ts";

const unknownUid = (id: string): Unknown => new Unknown([{ from: id, path: ["metadata", "uid"] }], knownLater("uid"));

const boundCompositionOf = (live: LiveComposite | undefined): string | undefined =>
  textIn(crossplaneSpecOf(live?.object).compositionRef, "name");

const rootOf = (identity: Identity): Identity => (identity.parent ? rootOf(identity.parent) : identity);

export class Identities {
  readonly guesses: Guesses;
  readonly exported: ExportedClaim;
  readonly #subject: Subject;
  readonly #sources: Sources;
  /** The id that has each name in the state. */
  readonly #holders: ReadonlyMap<string, string>;
  #isNew: boolean;

  constructor(subject: Subject, sources: Sources, guesses = new Guesses()) {
    this.guesses = guesses;
    this.exported = new ExportedClaim(subject.live, sources.objects);
    this.#subject = subject;
    this.#sources = sources;
    this.#holders = sources.stored?.holders ?? new Map();
    const isSaidToBeNew = sources.isWholeCluster || sources.stored?.isNamedByUs || subject.chosenUid !== undefined;
    this.#isNew = subject.live === undefined && isSaidToBeNew;
  }

  /** Whether Crossplane has made nothing for the claim. */
  get isNew(): boolean {
    return this.#isNew;
  }

  /** Whether there is any sign that Crossplane has. */
  get isCrossplanes(): boolean {
    const { claimName, address, live } = this.#subject;
    const { stored } = this.#sources;
    const root = stored?.member(address);
    // A composite resource with no claim has its name from the files, so only what else was found for it is a sign.
    const wasFound =
      claimName === undefined
        ? root?.uid !== undefined || stored?.objectNames.some((name) => name.startsWith(`${root?.name}-`))
        : root?.name !== undefined;
    return !this.#isNew && (live !== undefined || wasFound === true || this.guesses.hasConfirmed);
  }

  /** A generated name has no namespace in it. Only an export, or deriving it again, shows that it is this claim's. */
  mayBeNamesakes(identity: Identity): boolean {
    if (identity.live) return false;
    const { address, claimName } = this.#subject;
    // The state keeps a composite resource's name that a search has found, even if the claim is then said to be new.
    const isDerived =
      claimName === undefined || rootOf(identity).name === generatedName(`${claimName}-`, suffixOf(address));
    return this.isCrossplanes || !isDerived;
  }

  /** Rendering with these shows what depends on a guess. */
  withOtherGuesses(): Identities {
    return new Identities(this.#subject, this.#sources, this.guesses.varied());
  }

  confirmNew(): void {
    this.#isNew = true;
    this.guesses.clear();
  }

  root(): Identity {
    const { address: id, composite, claimName, live, chosenUid } = this.#subject;
    const stored = this.#sources.stored?.member(id);
    const known = live?.name ?? composite.name ?? stored?.name;
    return {
      id,
      path: [],
      name: known ?? generatedName(`${claimName}-`, this.guesses.suffixFor(id, this.#isNew)),
      uid: live?.uid ?? stored?.uid ?? chosenUid ?? unknownUid(id),
      boundComposition: boundCompositionOf(live),
      lastComposition: stored?.composition,
      live,
    };
  }

  /** Crossplane keeps the name of an object that exists, whatever a patch says. */
  child(parent: Identity, key: string, wanted: Wanted): Identity {
    const { address, chosenUid } = this.#subject;
    const path = [...parent.path, key];
    const id = idOf(address, path);
    const stored = this.#sources.stored?.member(id, wanted.isComposite ? undefined : wanted.type);
    const live = this.exported.find(id, parent, key, wanted);
    const earlier = live?.name ?? stored?.name;
    const name = earlier ?? wanted.name;
    return {
      id,
      path,
      parent,
      type: wanted.type,
      ...(name === undefined ? this.#generateName(id, parent, wanted) : { name }),
      unusedName: typeof wanted.name === "string" && wanted.name !== name ? wanted.name : undefined,
      uid: live?.uid ?? stored?.uid ?? (chosenUid !== undefined && !live ? derivedUid(chosenUid, id) : unknownUid(id)),
      externalName: annotationOf(live?.object, EXTERNAL_NAME) ?? stored?.externalName,
      boundComposition: boundCompositionOf(live),
      lastComposition: stored?.composition,
      live,
    };
  }

  #generateName(id: string, parent: Identity, wanted: Wanted): Pick<Identity, "name" | "nameInVersion1"> {
    const usualPrefix = `${objectNameOf(rootOf(parent))}-`;
    const prefix = wanted.generateName ?? usualPrefix;
    const isNew = this.#isNew || this.exported.hasAll(parent, wanted.kind);
    // A resource that changes its kind keeps its derived name, since no other could be derived again without the state.
    const isTaken = (one: string): boolean => (this.#holders.get(generatedName(prefix, one)) ?? id) !== id;
    const suffix = this.guesses.suffixFor(id, isNew, isTaken);
    const name = generatedName(prefix, suffix);
    const usual = generatedName(usualPrefix, suffix);
    return name === usual ? { name } : { name, nameInVersion1: usual };
  }
}
