// What a kind needs to go through its life cycle. Each file in services/ exports `samples`.

import { readdirSync } from "node:fs";
import type { object, ProviderRig } from "../support/rig.ts";

/** `name` is new for each run of a sample. Its region is its own while it runs, but holds what earlier samples left. */
export type Context = Pick<ProviderRig, "name" | "region" | "outsider">;

/** `id` is the external name in the state. */
type Outsider = (context: Context, id: string) => Promise<unknown>;

export interface Sample {
  /** Such as `iam.Role`. Its object has the context's name. */
  readonly kind: string;
  readonly version?: string;
  /** Its `forProvider`. Declare `tags` if it takes them, and the outsider will add one. */
  fields(context: Context): Record<string, unknown>;
  /** The manifests of its prerequisites. */
  needs?(context: Context): (ReturnType<typeof object> | { kind: "Secret" })[];
  /**
   * Asks moto directly, and gives one member for each such resource, so none if it is gone or at its default. A member
   * is the part of the resource that `change` alters, and holds no id that AWS chooses for it.
   */
  read(context: Context): Promise<unknown[]>;
  /** Other values for some of its fields. Without this, nothing is mutable, and the outsider deletes it instead. */
  change?(context: Context): Record<string, unknown>;
  /** Makes that change, or that deletion, directly in moto. Without this, a run on a discarded copy of the state does. */
  tamper?: Outsider;
  /** For a setting whose deletion leaves a default, so that an update puts it back: the field that the plan shows. */
  readonly resets?: string;
  /** True if the provider invents an id that AWS never sees, so that adoption cannot find the same one. */
  readonly idIsInvented?: boolean;
  /** True if adoption needs the annotation `crossplane.io/external-name`. */
  readonly idFromAws?: boolean;
  /** For such a kind that has tags: why moto cannot show that Crossplane's tags find it too. */
  readonly unsearchable?: string;
  /** True to kill the run at each of its writes too. */
  readonly kills?: boolean;
  /** True if `npm test` runs it. The provider must not sleep for it. */
  readonly quick?: boolean;
}

export async function loadSamples(): Promise<Sample[]> {
  const files = readdirSync(new URL("services", import.meta.url)).map((file) => file.replace(/\.ts$/, ""));
  const modules: { samples: Sample[] }[] = await Promise.all(files.map((file) => import(`./services/${file}.ts`)));
  return modules.flatMap(({ samples }) => samples);
}

/** For a read that fails when there is nothing to read. Any other failure is thrown. */
export async function unlessMissing(read: Promise<unknown>, missing = /: 404 |NotFound|NoSuch/): Promise<unknown[]> {
  try {
    return [await read];
  } catch (error) {
    if (missing.test(String(error))) return [];
    throw error;
  }
}
