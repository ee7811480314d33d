// The user's files and flags.
import type { ResourcePlan } from "../../../src/engine/reconcile/resource-plan.ts";
import { declaredBy, slotAt } from "../stack/declared.ts";
import type { Stack } from "../stack/scenario.ts";
import type { Approval, Wanted } from "./judge.ts";

export const wantedBy = (stack: Stack): Wanted => Object.assign({}, ...declaredBy(stack).map(({ facts }) => facts));

export class User {
  stack: Stack = {};
  /** They stay in the project file until the user tidies up. */
  #flags: Approval[] = [];
  /** By slot, since an annotation stays with a manifest that is renamed. */
  readonly #annotations = new Map<string, Approval>();

  tidy() {
    this.#flags = [];
    this.#annotations.clear();
  }

  /** A removal has no manifest to annotate, and a manifest has room for one digest. */
  approve({ address, approvalManifest }: ResourcePlan, approval: Approval, how: string) {
    if (how === "annotation" && approvalManifest === address) this.#annotations.set(slotAt(address), approval);
    else this.#flags.push(approval);
  }

  approvals(): Approval[] {
    return [...this.#flags, ...[...this.#annotations].flatMap(([slot, one]) => (slot in this.stack ? one : []))];
  }

  flags(): Map<string, string[]> {
    const digestsFor = (wanted: string) =>
      this.#flags.flatMap(({ address, digest }) => (address === wanted ? digest : []));
    return new Map(this.#flags.map(({ address }) => [address, digestsFor(address)]));
  }

  manifests(): object[] {
    return declaredBy(this.stack).map(({ slot, manifest }) => {
      manifest.metadata.annotations["evenkeel.dev/approve"] = this.#annotations.get(slot)?.digest;
      return manifest;
    });
  }
}
