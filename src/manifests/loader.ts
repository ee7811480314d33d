import type { Catalogue } from "./catalogue.ts";
import type { Loaded, ParsedSource } from "./load.ts";

/** Reads manifests under one set of flags. */
export interface ManifestLoader {
  /** One that has the kinds of these objects loaded. */
  catalogueFor(objects: readonly unknown[]): Promise<Catalogue>;
  load(parsed: readonly ParsedSource[], catalogue: Catalogue): Promise<Loaded>;
  /** Of the objects that name none. */
  readonly namespace?: string;
}
