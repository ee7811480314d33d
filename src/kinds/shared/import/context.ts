import pLimit from "p-limit";
import type { Aws } from "../../../aws/aws.ts";
import { matchesWildcards } from "../../../model/address.ts";
import type { Caller } from "../../../model/api.ts";
import { detailsOf } from "../../../model/failure.ts";
import { OWNER_TAG } from "../../../model/kind.ts";
import type { Location } from "../../../model/location.ts";
import { ownershipFromTags, type Tags } from "../tags.ts";
import type { ImportedResource } from "./manifests.ts";

/** A resource is taken if it has any of the names, and all of the tags. */
export interface Filter {
  readonly names: readonly string[];
  readonly tags: readonly { readonly key: string; readonly value?: string }[];
}

export interface ImportMessage {
  /** What it is about, in AWS's terms: `table orders`. */
  readonly subject: string;
  readonly message: string;
}

/** What `evenkeel import` reads: the tables of a region, an organization, or the resources of one type. */
export interface ImportSource {
  locate(aws: Aws, region: string): Promise<Location>;
  /** Throws a `Failure` if it cannot even be listed. */
  read(context: ImportContext): Promise<ImportedResource[]>;
}

interface ImportContextOptions {
  readonly aws: Aws;
  readonly caller: Caller;
  readonly region: string;
  readonly filter: Filter;
  readonly parallel: number;
}

/** What one import reads AWS through, and the warnings and failures that it collects. */
export class ImportContext {
  readonly aws: Aws;
  readonly caller: Caller;
  readonly region: string;
  readonly warnings: ImportMessage[] = [];
  readonly failures: ImportMessage[] = [];
  readonly #filter: Filter;
  readonly #parallel: number;

  constructor({ aws, caller, region, filter, parallel }: ImportContextOptions) {
    this.aws = aws;
    this.caller = caller;
    this.region = region;
    this.#filter = filter;
    this.#parallel = parallel;
  }

  get isFiltered(): boolean {
    return this.#filter.names.length + this.#filter.tags.length > 0;
  }

  /** Takes every name that one resource goes by. */
  wantsName(...names: string[]): boolean {
    const patterns = this.#filter.names;
    return patterns.length === 0 || patterns.some((pattern) => names.some((name) => matchesWildcards(pattern, name)));
  }

  wantsTags(tags: Tags): boolean {
    return this.#filter.tags.every(({ key, value }) => Object.hasOwn(tags, key) && (value ?? tags[key]) === tags[key]);
  }

  warn(subject: string, message: string): void {
    this.warnings.push({ subject, message });
  }

  /** The tags that belong in a manifest, in order. It warns of those that point to another manager. */
  ownTags(subject: string, tags: Tags): Tags | undefined {
    const { ownerTag, adoptionWarning } = ownershipFromTags(tags);
    const keys = Object.keys(tags).sort();
    const crossplanes = keys.filter((key) => key.startsWith("crossplane-"));
    if (ownerTag) this.warn(subject, `the stack ${ownerTag.split("/")[0]} manages it, as its ${OWNER_TAG} tag shows`);
    if (crossplanes.length > 0)
      this.warn(
        subject,
        `${adoptionWarning ?? "Crossplane may manage it"}. These tags are left out: ${crossplanes.join(", ")}`,
      );
    const own = keys.filter((key) => !key.startsWith("aws:") && key !== OWNER_TAG && !crossplanes.includes(key));
    return own.length > 0 ? Object.fromEntries(own.map((key) => [key, tags[key] ?? ""])) : undefined;
  }

  /** Records a failure against its subject, so that the import goes on with the others. */
  async attempt<Item>(subject: string, read: () => Promise<Item[]>): Promise<Item[]> {
    try {
      return await read();
    } catch (error) {
      this.caller.signal.throwIfAborted();
      const { message, remedy } = detailsOf(error);
      this.failures.push({ subject, message: remedy ? `${message.replace(/\.$/, "")}. ${remedy}` : message });
      return [];
    }
  }

  /** Attempts a few at a time. The results keep the order of the inputs. */
  async each<Input, Item>(
    inputs: readonly Input[],
    subjectOf: (input: Input) => string,
    read: (input: Input, subject: string) => Promise<Item[]>,
  ): Promise<Item[]> {
    const results = await pLimit(this.#parallel).map(inputs, (input) => {
      // One rejection does not empty the queue.
      this.caller.signal.throwIfAborted();
      const subject = subjectOf(input);
      return this.attempt(subject, () => read(input, subject));
    });
    return results.flat();
  }
}

export function sortedBy<Item>(items: readonly Item[], keyOf: (item: Item) => string | undefined): Item[] {
  const keyed = items.map((item) => ({ item, key: keyOf(item) ?? "" }));
  return keyed.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key)).map(({ item }) => item);
}
