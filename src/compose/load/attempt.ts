// One attempt to load the rendered resources. Some faults show only then, and are no fault of the files: a cycle of
// optional patches, or a value that a plan needs at once. The resources that have them are adjusted for the next attempt.

import type { Diagnostic, ErrorReason } from "../../manifests/diagnostic.ts";
import type { Document } from "../../manifests/documents.ts";
import { graphOf, type Loaded } from "../../manifests/load.ts";
import type { Address } from "../../model/address.ts";
import { append } from "../../model/collections.ts";
import type { Resource } from "../../model/resource.ts";
import type { Adjustment, ComposedClaim } from "./composed-claim.ts";
import { ClaimDocuments } from "./documents.ts";

const A_VALUE = "a value that it cannot do without";

type Graph = ReturnType<typeof graphOf>["graph"];
type GraphNode = NonNullable<ReturnType<Graph["get"]>>;

export class Attempt {
  readonly documents: Document[] = [];
  /** The resources that are among the documents, and those that are postponed. */
  readonly #loaded = new Map<Address, Adjustment>();
  readonly #postponed = new Set<Address>();
  /** Each diagnostic that is about a composed resource, and whether it may pass once more is known. */
  readonly #diagnostics = new WeakMap<Diagnostic, { readonly adjustment: Adjustment; readonly isPremature: boolean }>();

  add(claim: ComposedClaim): void {
    // A reference may lead to a sibling that is yet to be rendered.
    const isPremature = (reason: ErrorReason | undefined): boolean =>
      reason === "neededAtOnce" || (reason === "missingTarget" && !claim.isComplete);
    const documents = new ClaimDocuments(claim, (diagnostic, id, reason) =>
      this.#diagnostics.set(diagnostic, { adjustment: claim.adjustmentOf(id), isPremature: isPremature(reason) }),
    );
    for (const [id, resource] of claim.rendering.resources) {
      const served = claim.served.get(id);
      const adjustment = claim.adjustmentOf(id);
      let document: Document | undefined;
      if (adjustment.postponed === undefined)
        document = served ? documents.ofServed(resource, served, adjustment) : documents.ofSkipped(resource);
      if (document) this.documents.push(document);
      if (!served) continue;
      if (document) {
        this.#loaded.set(served.address, adjustment);
      } else {
        adjustment.postponed ??= A_VALUE;
        this.#postponed.add(served.address);
      }
    }
  }

  isAboutComposed(diagnostic: Diagnostic): boolean {
    return this.#diagnostics.has(diagnostic);
  }

  /** Says whether anything was adjusted. */
  adjust({ diagnostics, resources }: Loaded): boolean {
    const changes = [
      this.#postponePremature(diagnostics),
      this.#postponeDependents(resources),
      this.#breakCycles(resources),
    ];
    return changes.includes(true);
  }

  /** A resource whose errors are all premature is first tried with the values that were last seen. */
  #postponePremature(diagnostics: readonly Diagnostic[]): boolean {
    const errors = diagnostics.flatMap((one) => (one.severity === "error" ? (this.#diagnostics.get(one) ?? []) : []));
    const premature = new Set(errors.map(({ adjustment }) => adjustment));
    for (const { adjustment, isPremature } of errors) if (!isPremature) premature.delete(adjustment);
    for (const adjustment of premature) {
      if (adjustment.needsValues) adjustment.postponed = A_VALUE;
      adjustment.needsValues = true;
    }
    return premature.size > 0;
  }

  /** It follows a chain of values to its end, so that a long one needs no more attempts than a short one. */
  #postponeDependents(resources: readonly Resource[]): boolean {
    if (this.#postponed.size === 0) return false;
    const dependents = new Map<Address, Address[]>();
    for (const { address, inputs } of resources) for (const { from } of inputs) append(dependents, from, address);
    const postponed = new Set(this.#postponed);
    for (const source of postponed) {
      for (const address of dependents.get(source) ?? []) {
        const adjustment = this.#loaded.get(address);
        if (!adjustment) continue;
        adjustment.postponed ??= source;
        postponed.add(address);
      }
    }
    return postponed.size > this.#postponed.size;
  }

  /** Crossplane creates one resource of such a cycle without the value, and adds it later. */
  #breakCycles(resources: readonly Resource[]): boolean {
    const { graph } = graphOf(resources);
    const breakCycle = (cycle: readonly GraphNode[]): boolean =>
      cycle.some((node, at) => this.#stopWaiting(graph, node, cycle[at + 1]?.address));
    let hasChanged = false;
    while ([...graph.cycles()].map(breakCycle).includes(true)) hasChanged = true;
    return hasChanged;
  }

  /** False if the resource cannot do without the source. */
  #stopWaiting(graph: Graph, node: GraphNode, source: Address | undefined): boolean {
    const unawaited = this.#loaded.get(node.address)?.unawaited;
    if (!unawaited || source === undefined || unawaited.has(source)) return false;
    const inputs = node.inputs.filter(({ from }) => from === source);
    if (inputs.length === 0 || inputs.some(({ isOptional, value }) => !isOptional && value === undefined)) return false;
    unawaited.add(source);
    graph.set(node.address, { ...node, dependsOn: node.dependsOn.filter((other) => other !== source) });
    return true;
  }
}
