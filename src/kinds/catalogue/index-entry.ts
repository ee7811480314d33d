import type { KindNames } from "../../manifests/catalogue.ts";
import type { Definition, Importer } from "../definition.ts";

// The types of what `npm run api` writes in `../generated/`.

export interface IndexEntry extends KindNames {
  load(): Promise<{ readonly default: Definition | readonly Definition[] }>;
}

export interface ImporterEntry extends Pick<Importer, "argument" | "pattern"> {
  /** The kind whose definition has the importer. */
  readonly name: string;
}
