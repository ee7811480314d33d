// Loads rendered resources together with the plain manifests. Some faults show only then, and are no fault of the files:
// a cycle of optional patches, or a value that a plan needs at once. Those resources are adjusted, and all is loaded again.

import type { Catalogue } from "../../manifests/catalogue.ts";
import { NEEDED_AT_ONCE } from "../../manifests/check-filled.ts";
import type { Diagnostic } from "../../manifests/diagnostic.ts";
import type { Document } from "../../manifests/documents.ts";
import { isNamespaced } from "../../manifests/envelope.ts";
import { graphOf, type Loaded, type ParsedSource } from "../../manifests/load.ts";
import type { ManifestLoader } from "../../manifests/loader.ts";
import { recogniserOf } from "../../manifests/recognise.ts";
import { type Address, addressOf } from "../../model/address.ts";
import { append, cached } from "../../model/collections.ts";
import type { Resource } from "../../model/resource.ts";
import { inTheFiles } from "../../model/wording.ts";
import { nameOf } from "../identity/metadata.ts";
import type { RenderedResource } from "../render/rendering.ts";
import type { Adjustment, ComposedClaim } from "./composed-claim.ts";
import { ClaimDocuments, objectNameOf } from "./documents.ts";
import type { Served } from "./inputs.ts";
import { nameInAddress } from "./manifest.ts";

/** Enough of a rendered resource to tell its kind, and the address that it would have. */
export function headerOf({ claim }: ComposedClaim, { identity, object }: RenderedResource): object {
  const metadata = { name: nameInAddress(claim, identity, object), namespace: nameOf(object).namespace };
  return { apiVersion: object.apiVersion, kind: object.kind, metadata };
}

/** A resource that an operator has a record of, at an address in `operators`, is planned under that address. */
export function assignAddresses(
  claims: readonly ComposedClaim[],
  catalogue: Catalogue,
  loader: ManifestLoader,
  operators: ReadonlySet<Address>,
): void {
  const recognise = recogniserOf(catalogue);
  for (const claim of claims) {
    const served = new Map<string, Served>();
    for (const [id, resource] of claim.rendering.resources) {
      const header = headerOf(claim, resource);
      const what = recognise(header);
      if (!("dialect" in what)) continue;
      const { dialect } = what;
      const namespace = isNamespaced(dialect.family) ? (nameOf(header).namespace ?? loader.namespace) : undefined;
      const objectName = objectNameOf(resource.identity);
      const name = operators.has(addressOf(dialect.target, objectName, namespace)) ? objectName : nameOf(header).name;
      served.set(id, { address: addressOf(dialect.target, name, namespace), name, dialect });
    }
    claim.serve(served);
  }
}

const adjustmentOf = ({ adjustments }: ComposedClaim, id: string): Adjustment =>
  cached(adjustments, id, () => ({ unawaited: new Set() }));

interface Owner {
  readonly claim: ComposedClaim;
  readonly id: string;
}

class Attempt {
  readonly documents: Document[] = [];
  /** Of each diagnostic that is about a composed resource. */
  readonly owners = new WeakMap<Diagnostic, Owner>();
  readonly #byAddress = new Map<Address, Owner>();

  add(claim: ComposedClaim): void {
    const documents = new ClaimDocuments(claim, (diagnostic, id) => this.owners.set(diagnostic, { claim, id }));
    for (const [id, resource] of claim.rendering.resources) {
      const [served, adjustment] = [claim.served.get(id), adjustmentOf(claim, id)];
      if (adjustment.postponed !== undefined) continue;
      const document = served ? documents.ofServed(resource, served, adjustment) : documents.ofSkipped(resource);
      if (document) this.documents.push(document);
      if (served && document) this.#byAddress.set(served.address, { claim, id });
      else if (served) adjustment.postponed = "a value that it cannot do without";
    }
  }

  /** Says whether anything was adjusted. */
  adjust({ diagnostics, resources }: Loaded): boolean {
    const changes = [
      this.#postponePremature(diagnostics),
      this.#postponeUsers(resources),
      this.#breakCycles(resources),
    ];
    return changes.includes(true);
  }

  #postponePremature(diagnostics: readonly Diagnostic[]): boolean {
    const errors = new Map<Adjustment, boolean[]>();
    for (const diagnostic of diagnostics.filter(({ severity }) => severity === "error")) {
      const { claim, id } = this.owners.get(diagnostic) ?? {};
      if (!claim || id === undefined) continue;
      // A reference may lead to a sibling that is yet to be rendered.
      const mayBeLate = diagnostic.message.includes(` ${inTheFiles()}.`) && !isWhole(claim);
      append(errors, adjustmentOf(claim, id), mayBeLate || diagnostic.message.startsWith(NEEDED_AT_ONCE));
    }
    const premature = [...errors].flatMap(([adjustment, all]) => (all.every(Boolean) ? adjustment : []));
    for (const adjustment of premature)
      if (adjustment.needsValues) adjustment.postponed = "a value that it cannot do without";
      else adjustment.needsValues = true;
    return premature.length > 0;
  }

  #postponeUsers(resources: readonly Resource[]): boolean {
    let hasChanged = false;
    for (const { address, inputs } of resources) {
      const { claim, id = "" } = this.#byAddress.get(address) ?? {};
      const missing = inputs.find(({ from }) => claim?.identityAt(from) && !this.#byAddress.has(from));
      if (!claim || !missing) continue;
      adjustmentOf(claim, id).postponed = missing.from;
      hasChanged = true;
    }
    return hasChanged;
  }

  /** Crossplane creates such a resource without the value, and adds it later. */
  #breakCycles(resources: readonly Resource[]): boolean {
    const { graph } = graphOf(resources);
    const breakOne = (cycle: readonly NonNullable<ReturnType<typeof graph.get>>[]): boolean =>
      cycle.slice(0, -1).some((node, at) => {
        const [owner, next = ""] = [this.#byAddress.get(node.address), cycle[at + 1]?.address];
        const inputs = node.inputs.filter(({ from }) => from === next);
        const isOptional = inputs.length > 0 && inputs.every((one) => one.isOptional || one.value !== undefined);
        const unawaited = owner && adjustmentOf(owner.claim, owner.id).unawaited;
        if (!unawaited || !isOptional || unawaited.has(next)) return false;
        unawaited.add(next);
        graph.set(node.address, { ...node, dependsOn: node.dependsOn.filter((other) => other !== next) });
        return true;
      });
    let hasChanged = false;
    while ([...graph.cycles()].map(breakOne).includes(true)) hasChanged = true;
    return hasChanged;
  }
}

/** Whether every resource that it will have is among its documents. */
function isWhole(claim: ComposedClaim): boolean {
  const { isDynamic, findings } = claim.rendering;
  if (findings.some(({ withheld }) => withheld)) return false;
  if ([...claim.adjustments.values()].some(({ postponed }) => postponed !== undefined)) return false;
  return !isDynamic || claim.isAllReady;
}

/** A thousand claims share a fault in their Composition, and it is said once. */
export function withoutRepeats(
  diagnostics: readonly Diagnostic[],
  isComposed: (one: Diagnostic) => boolean,
): Diagnostic[] {
  const groups = new Map<unknown, Diagnostic[]>();
  for (const one of diagnostics)
    append(groups, isComposed(one) ? `${one.severity} ${one.field} ${one.message}` : one, one);
  return [...groups.values()].flatMap(([first, ...others]) => {
    const more = new Set(others.map(({ file, line }) => `${file}:${line}`));
    more.delete(`${first?.file}:${first?.line}`);
    const note = more.size > 0 ? ` The same holds for ${more.size} more ${more.size === 1 ? "claim" : "claims"}.` : "";
    return first ? { ...first, message: first.message + note } : [];
  });
}

export async function loadComposed(
  claims: readonly ComposedClaim[],
  plain: readonly ParsedSource[],
  catalogue: Catalogue,
  loader: ManifestLoader,
): Promise<Loaded> {
  for (const claim of claims) claim.adjustments.clear();
  for (;;) {
    const attempt = new Attempt();
    for (const claim of claims) if (!claim.problem) attempt.add(claim);
    const rendered = {
      source: { file: "(composed)", text: "", described: [] },
      documents: attempt.documents,
      diagnostics: [],
    };
    const loaded = await loader.load([...plain, rendered], catalogue);
    // Each adjustment is made once, so this ends.
    if (attempt.adjust(loaded)) continue;
    return { ...loaded, diagnostics: withoutRepeats(loaded.diagnostics, (one) => attempt.owners.has(one)) };
  }
}
