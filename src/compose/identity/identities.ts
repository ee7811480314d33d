// The names and uids of one claim's objects. They come from an export, else from the state, else from a search of AWS.
// Until a search has confirmed that Crossplane made no such object, a name that evenkeel derives is only a guess.

import { EXTERNAL_NAME } from "../../manifests/annotations.ts";
import type { Address } from "../../model/address.ts";
import { cached } from "../../model/collections.ts";
import type { JsonObject } from "../../model/json.ts";
import type { Problem } from "../../model/step.ts";
import { knownLater } from "../../model/values.ts";
import { Unknown } from "../value.ts";
import { type LiveComposite, type LiveObjects, resourceRefsOf } from "./live-objects.ts";
import { annotationOf, crossplaneSpecOf, nameOf, type ObjectName, textIn } from "./metadata.ts";
import { derivedUid, generatedName, idOf, suffixOf } from "./names.ts";
import type { StoredClaim } from "./stored.ts";

/** On a claim that Crossplane has never composed: the uid of its composite resource. */
export const UID = "evenkeel.dev/uid";

export const GIVE_EXPORT =
  'Add the output of "kubectl get claim,composite,managed -A -o yaml" to the files, or plan with --cluster.';

export interface Identity {
  readonly id: string;
  readonly path: readonly string[];
  readonly parent?: Identity;
  readonly name: string | Unknown;
  readonly uid: string | Unknown;
  /** What Crossplane has written into the annotation. */
  readonly externalName?: string;
  /** For a composite resource: the Composition that Crossplane has bound it to, and the one that the last run used. */
  readonly boundComposition?: string;
  readonly lastComposition?: string;
  readonly live?: LiveComposite;
  /** The name that a patch gives it, if it keeps an earlier one instead. */
  readonly unusedName?: string;
}

export interface Subject {
  readonly address: Address;
  /** Of the composite resource. A claim's has no name of its own. */
  readonly composite: Omit<ObjectName, "name"> & { readonly name?: string };
  readonly claimName?: string;
  readonly live?: LiveComposite;
  /** From the annotation. */
  readonly chosenUid?: string;
}

export interface Sources {
  readonly objects: LiveObjects;
  readonly stored?: StoredClaim;
  /** True if the objects are all that the cluster has for the claim. */
  readonly isWholeCluster: boolean;
}

/** What a Composition has said of a resource. */
export interface Wanted {
  readonly kind: string;
  readonly name?: string | Unknown;
  readonly generateName?: string;
  readonly isComposite: boolean;
}

export class Identities {
  /** The id of each object that has a guessed name, by the suffix of that name. */
  readonly guesses = new Map<string, string>();
  /** Set if the export cannot be matched with what is rendered. */
  problem: Problem | undefined;
  readonly #subject: Subject;
  readonly #sources: Sources;
  readonly #salt: string;
  readonly #confirmedSuffixes = new Map<string, string>();
  readonly #composed = new Map<string, ReadonlyMap<string, JsonObject>>();
  /** The id of the nested composite resource that each owner in the export has been taken for. */
  readonly #takenOwners = new Map<string, string>();
  #isNew: boolean;

  /** Another `salt` gives other guesses, which shows what depends on them. */
  constructor(subject: Subject, sources: Sources, salt = "") {
    this.#subject = subject;
    this.#sources = sources;
    this.#salt = salt;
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
    const isNamed = claimName !== undefined && this.#sources.stored?.members.get(address)?.name !== undefined;
    return !this.#isNew && (live !== undefined || isNamed || this.#confirmedSuffixes.size > 0);
  }

  withSalt(salt: string): Identities {
    const salted = new Identities(this.#subject, this.#sources, salt);
    for (const [id, suffix] of this.#confirmedSuffixes) salted.#confirmedSuffixes.set(id, suffix);
    return salted;
  }

  confirmNew(): void {
    this.#isNew = true;
    this.guesses.clear();
  }

  /** Replaces a guessed suffix with the one that Crossplane chose, or with itself if Crossplane made no such object. */
  confirm(guess: string, suffix: string): void {
    const id = this.guesses.get(guess);
    if (id !== undefined) this.#confirmedSuffixes.set(id, suffix);
    this.guesses.delete(guess);
  }

  guessesIn(text: string): string[] {
    return [...this.guesses.keys()].filter((guess) => text.includes(guess));
  }

  root(): Identity {
    const { address: id, composite, claimName, live, chosenUid } = this.#subject;
    const stored = this.#sources.stored?.members.get(id);
    return {
      id,
      path: [],
      name: live?.name ?? composite.name ?? stored?.name ?? this.#generate(id, `${claimName}-`, false),
      uid: live?.uid ?? stored?.uid ?? chosenUid ?? unknownUid(id),
      boundComposition: textIn(crossplaneSpecOf(live?.object).compositionRef, "name"),
      lastComposition: stored?.composition,
      live,
    };
  }

  /** What the export has of a composite resource's resources, by their names in the Composition. */
  composedBy({ id, live }: Identity): ReadonlyMap<string, JsonObject> {
    const root = this.#subject.live;
    return root && live ? cached(this.#composed, id, () => this.#sources.objects.composedBy(root, live)) : new Map();
  }

  /** Crossplane keeps the name of an object that exists, whatever a patch says. */
  child(parent: Identity, key: string, wanted: Wanted, rootName: string): Identity {
    const { address, chosenUid } = this.#subject;
    const path = [...parent.path, key];
    const id = idOf(address, path);
    const stored = this.#sources.stored?.members.get(id);
    const object = this.composedBy(parent).get(key);
    const isIt = object !== undefined && object.kind === wanted.kind;
    const live = isIt ? { ...nameOf(object), object } : this.#ownerFor(id, parent, wanted);
    const earlier = live?.name ?? stored?.name;
    const prefix = wanted.generateName ?? `${rootName}-`;
    return {
      id,
      path,
      parent,
      name: earlier ?? wanted.name ?? this.#generate(id, prefix, this.#lacks(parent, wanted.kind)),
      unusedName:
        earlier !== undefined && typeof wanted.name === "string" && wanted.name !== earlier ? wanted.name : undefined,
      uid: live?.uid ?? stored?.uid ?? (chosenUid !== undefined && !live ? derivedUid(chosenUid, id) : unknownUid(id)),
      externalName: annotationOf(live?.object, EXTERNAL_NAME) ?? stored?.externalName,
      boundComposition: textIn(crossplaneSpecOf(live?.object).compositionRef, "name"),
      lastComposition: stored?.composition,
      live,
    };
  }

  #generate(id: string, prefix: string, isSurelyNew: boolean): string {
    const confirmed = this.#confirmedSuffixes.get(id);
    if (confirmed !== undefined || this.#isNew || isSurelyNew) return generatedName(prefix, confirmed ?? suffixOf(id));
    const guess = suffixOf(id + this.#salt);
    this.guesses.set(guess, id);
    return generatedName(prefix, guess);
  }

  /** Whether the export shows that a composite resource has no resource of this kind other than those in the export. */
  #lacks(composite: Identity, kind: string): boolean {
    const { live, parent } = composite;
    if (!live) return parent !== undefined && this.#lacksAnyOther(parent);
    const exported = new Set([...this.composedBy(composite).values()].map((object) => nameOf(object).name));
    return resourceRefsOf(live.object)?.every((ref) => ref.kind !== kind || exported.has(ref.name)) ?? false;
  }

  #lacksAnyOther(composite: Identity): boolean {
    if (!composite.live) return composite.parent !== undefined && this.#lacksAnyOther(composite.parent);
    return resourceRefsOf(composite.live.object)?.length === this.composedBy(composite).size;
  }

  /** A nested composite resource that is not in the export, but that what it has composed names as its owner. */
  #ownerFor(id: string, parent: Identity, { kind, name, isComposite }: Wanted): LiveComposite | undefined {
    const root = this.#subject.live;
    if (!root || !isComposite || this.#lacks(parent, kind)) return undefined;
    const { objects } = this.#sources;
    const owners = objects
      .ownersIn(root, kind)
      .filter(
        (owner) => owner.name !== root.name && !objects.composite({ ...owner, namespace: root.namespace })?.object,
      )
      .filter((owner) => typeof name !== "string" || owner.name === name);
    const [owner] = owners;
    if (!owner) return undefined;
    if (owners.length === 1 && cached(this.#takenOwners, `${kind}/${owner.name}`, () => id) === id) return owner;
    const cause = `the export has resources of a nested ${kind}, and does not show which of the claim's it is`;
    this.problem = { cause, remedy: GIVE_EXPORT };
    return undefined;
  }
}

function unknownUid(id: string): Unknown {
  return new Unknown([{ from: id, path: ["metadata", "uid"] }], knownLater("uid"));
}
