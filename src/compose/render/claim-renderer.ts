// Renders one claim under different assumptions about its resources' outputs, and reuses a rendering where it can.

import { type FieldPath, formatPath } from "../../manifests/diagnostic.ts";
import { placeholderFor } from "../../manifests/templates.ts";
import { type Json, sameJson } from "../../model/json.ts";
import type { Identities, Identity } from "../identity/identities.ts";
import { Unknown, type Value } from "../value.ts";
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

interface Memo {
  readonly rendering: Rendering;
  readonly reads: readonly (readonly [Identity, FieldPath, Json | undefined])[];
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
  #memos: Memo[] = [];

  constructor(claim: AdmittedClaim, context: Omit<RenderContext, "observer">) {
    this.#claim = claim;
    this.#context = context;
  }

  /** For when the names have changed, or a function's replies have. */
  forget(): void {
    this.#memos = [];
  }

  /** No resource is taken to exist, and `lookUp` gives the values that patches read. */
  withValues(lookUp: Lookup): Rendering {
    const isSame = ([identity, path, value]: Memo["reads"][number]): boolean =>
      sameJson({ value: lookUp(identity, path) }, { value });
    const memo = this.#memos.find(({ reads }) => reads.every(isSame));
    if (memo) return memo.rendering;
    const reads = new Map<string, Memo["reads"][number]>();
    const rendering = this.#render((identity, path) => {
      const value = lookUp(identity, path);
      reads.set(`${identity.id} ${JSON.stringify(path)}`, [identity, path, value]);
      return value;
    });
    if (rendering.root || rendering.failure)
      this.#memos = [...this.#memos.slice(0, 1), { rendering, reads: [...reads.values()] }];
    return rendering;
  }

  /** As Crossplane would render it now. */
  asObserved(observations: Observations, identities = this.#context.identities): Rendering {
    return this.#render(NOTHING_KNOWN, identities, (composite) => observations.existingIn(composite, identities));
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
    const renderer = new Renderer(this.#claim, { ...this.#context, identities, observer: { read, existingIn } });
    try {
      const root = renderer.render();
      const all = compositesIn(root);
      const resources = new Map(all.flatMap((one) => one.resources).map((one) => [one.identity.id, one]));
      return { root, resources, findings: all.flatMap((one) => one.findings), isDynamic: renderer.isDynamic };
    } catch (error) {
      if (!(error instanceof Stopped)) throw error;
      return { failure: error.finding, resources: new Map(), findings: [], isDynamic: renderer.isDynamic };
    }
  }
}
