import { object, type ProviderRig } from "../support/rig.ts";
import type { Sample } from "./samples.ts";

export const DELETE = { prune: true, allowDestroy: true };

/** A sample in a rig. */
export class Subject {
  readonly sample: Sample;
  readonly rig: ProviderRig;
  readonly address: string;
  readonly fields: Record<string, unknown>;
  readonly needs: ReturnType<NonNullable<Sample["needs"]>>;

  constructor(sample: Sample, rig: ProviderRig) {
    this.sample = sample;
    this.rig = rig;
    this.address = `${sample.kind}/${rig.name}`;
    this.fields = sample.fields(rig);
    this.needs = sample.needs?.(rig) ?? [];
  }

  /** With its prerequisites. */
  manifests(changes: object = {}) {
    const { kind, version } = this.sample;
    return [...this.needs, object(kind, this.rig.name, { ...this.fields, ...changes }, { version })];
  }

  read(): Promise<unknown[]> {
    return this.sample.read(this.rig);
  }

  externalNameOf(address = this.address): string {
    return this.rig.store.record(address)?.external?.externalName ?? "";
  }
}
