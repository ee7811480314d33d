// Renders one claim under different assumptions about its resources' outputs, and reuses a rendering where it can.

import { type FieldPath, formatPath } from "../../manifests/diagnostic.ts";
import { placeholderFor } from "../../manifests/templates.ts";
import { type Json, sameJson } from "../../model/json.ts";
import type { Identities } from "../identity/identities.ts";
import type { Identity } from "../identity/identity.ts";
import { type Origin, Unknown, type Value } from "../value.ts";
import type { AdmittedClaim } from "./claims.ts";
import type { Observations } from "./observations.ts";
import { type RenderContext, Renderer } from "./renderer.ts";
import { compositesIn, type Finding, type RenderedComposite, type RenderedResource, Stopped } from "./rendering.ts";

/** A value of a composed resource. It is null if there is none, and undefined if that is not known yet. */
export type Lookup = (identity: Identity, path: FieldPath) => Json | undefined;

export interface Rendering {
  /** Undefined if it has failed, or if a function has yet to answer. */
  readonly root?: RenderedComposite;
  readonly failure?: Finding;
  /** By id. */
  readonly resources: ReadonlyMap<string, RenderedResource>;
  readonly findings: readonly Finding[];
  /** Whether what it composes can depend on what exists, so that placeholders cannot stand for that. */
  readonly isDynamic: boolean;
}

/** One answer of a `Lookup`. */
interface Read {
  readonly identity: Identity;
  readonly path: FieldPath;
  readonly value: Json | undefined;
}

interface CachedRendering {
  readonly rendering: Rendering;
  /** By `keyOf`. */
  readonly reads: ReadonlyMap<string, Read>;
}

const keyOf = ({ from, path }: Origin): string => `${from} ${JSON.stringify(path)}`;

/** Whether rendering again would give the same, or at least the same for what is computed from `needed`. */
function isCurrent(
  { rendering, reads }: CachedRendering,
  lookUp: Lookup,
  needed: readonly Origin[] | undefined,
): boolean {
  const isSame = ({ identity, path, value }: Read): boolean => sameJson({ value: lookUp(identity, path) }, { value });
  if (needed && !rendering.failure) {
    // A uid is never looked up, and is the same in every rendering.
    const own = needed.filter(({ path }) => path[1] !== "uid").map((origin) => reads.get(keyOf(origin)));
    if (own.some((read) => read && !isSame(read))) return false;
    // A patch that has no value is skipped, and the field then depends on the earlier patches too.
    if (own.every((read) => read && read.value !== null)) return true;
  }
  return [...reads.values()].every(isSame);
}

export const NOTHING_KNOWN: Lookup = (_identity, path) => (path[1] === "conditions" ? null : undefined);
const NOTHING_EXISTS = new Map<string, never>();

function placeholderOf({ path: names }: Identity, path: FieldPath): string {
  const output = path[0] === "status" ? formatPath(path.slice(path[1] === "atProvider" ? 2 : 1)) : "externalName";
  return placeholderFor({ target: names.join("."), path: output });
}

export class ClaimRenderer {
  readonly #claim: AdmittedClaim;
  readonly #context: Omit<RenderContext, "observer">;
  /** The first, which has the placeholders, and the latest. */
  #cache: CachedRendering[] = [];
  /** The ids of the resources whose outputs `asObserved` leaves out until they exist, and gives no placeholders for. */
  readonly skippedSources = new Set<string>();

  constructor(claim: AdmittedClaim, context: Omit<RenderContext, "observer">) {
    this.#claim = claim;
    this.#context = context;
  }

  /** For when the names have changed, or a function's replies have. */
  forget(): void {
    this.#cache = [];
  }

  /**
   * No resource is taken to exist, and `lookUp` gives the values that patches read. With `needed`, only what is computed
   * from those values is sure to be current, which spares a large claim a rendering for each of its resources.
   */
  withValues(lookUp: Lookup, needed?: readonly Origin[]): Rendering {
    const earlier = this.#cache.find((one) => isCurrent(one, lookUp, needed));
    if (earlier) return earlier.rendering;
    const reads = new Map<string, Read>();
    const rendering = this.#render((identity, path) => {
      const value = lookUp(identity, path);
      reads.set(keyOf({ from: identity.id, path }), { identity, path, value });
      return value;
    });
    if (rendering.root || rendering.failure) this.#cache = [...this.#cache.slice(0, 1), { rendering, reads }];
    return rendering;
  }

  /** As Crossplane would render it now. */
  asObserved(observations: Observations, identities = this.#context.identities): Rendering {
    const lookUp: Lookup = (identity, path) =>
      this.skippedSources.has(identity.id) ? null : NOTHING_KNOWN(identity, path);
    return this.#render(lookUp, identities, (composite) => observations.existingIn(composite, identities));
  }

  #render(
    lookUp: Lookup,
    identities: Identities = this.#context.identities,
    existingIn: RenderContext["observer"]["existingIn"] = () => NOTHING_EXISTS,
  ): Rendering {
    const read = (identity: Identity, path: FieldPath): Value | undefined => {
      const value = lookUp(identity, path);
      if (value !== undefined) return value ?? undefined;
      const origins = [{ from: identity.id, path }];
      return new Unknown(origins, placeholderOf(identity, path), (keys) => read(identity, [...path, ...keys]));
    };
    const renderer = new Renderer({ ...this.#context, identities, observer: { read, existingIn } });
    try {
      const root = renderer.render(this.#claim);
      const all = compositesIn(root);
      const resources = new Map(all.flatMap((one) => one.resources).map((one) => [one.identity.id, one]));
      return { root, resources, findings: all.flatMap((one) => one.findings), isDynamic: renderer.isDynamic };
    } catch (error) {
      if (!(error instanceof Stopped)) throw error;
      return { failure: error.finding, resources: new Map(), findings: [], isDynamic: renderer.isDynamic };
    }
  }
}
