import type { Aws } from "../../../aws/aws.ts";
import { matchesWildcards } from "../../../model/address.ts";
import type { Caller } from "../../../model/api.ts";
import { detailsOf } from "../../../model/failure.ts";
import { OWNER_TAG } from "../../../model/kind.ts";
import type { Location } from "../../../model/location.ts";
import { ownershipFromTags, type Tags } from "../tags.ts";
import type { Sketch } from "./manifests.ts";

/** A resource is taken if it has any of the names, and all of the tags. */
export interface Filter {
  readonly names: readonly string[];
  readonly tags: readonly { readonly key: string; readonly value?: string }[];
}

export interface Remark {
  /** What it is about, in AWS's terms: `table orders`. */
  readonly subject: string;
  readonly message: string;
}

/** Something that can be imported. */
export interface Source {
  locate(aws: Aws, region: string): Promise<Location>;
  /** Throws a `Failure` if it cannot even be listed. */
  read(survey: Survey): Promise<Sketch[]>;
}

interface SurveyOptions {
  readonly aws: Aws;
  readonly caller: Caller;
  readonly region: string;
  readonly filter: Filter;
  readonly parallel: number;
}

/** One import's way to AWS, and what it has to say of the things that it read. */
export class Survey {
  readonly aws: Aws;
  readonly caller: Caller;
  readonly region: string;
  readonly warnings: Remark[] = [];
  readonly failures: Remark[] = [];
  readonly #filter: Filter;
  readonly #parallel: number;

  constructor({ aws, caller, region, filter, parallel }: SurveyOptions) {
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

  /** A failure costs only its own subject. */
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
    const results: Item[][] = [];
    const queue = inputs.entries();
    const work = async (): Promise<void> => {
      for (const [at, input] of queue) {
        const subject = subjectOf(input);
        results[at] = await this.attempt(subject, () => read(input, subject));
      }
    };
    await Promise.all(Array.from({ length: Math.min(this.#parallel, inputs.length) }, work));
    return results.flat();
  }
}

export function sortedBy<Item>(items: readonly Item[], keyOf: (item: Item) => string | undefined): Item[] {
  const keyed = items.map((item) => ({ item, key: keyOf(item) ?? "" }));
  return keyed.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key)).map(({ item }) => item);
}
