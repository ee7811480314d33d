// What a composed resource's record keeps, so that a later run renders the same names with no export and no search.

import * as z from "zod";
import { COMPOSED } from "../../manifests/annotations.ts";
import type { Address } from "../../model/address.ts";
import { cached } from "../../model/collections.ts";
import { mappingIn } from "../../model/json.ts";
import { documentIn } from "../../model/json-text.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { UserError } from "../../model/user-error.ts";
import { typeOf } from "./metadata.ts";
import { idOf } from "./names.ts";

const FORMAT = 1;

const memberSchema = z.object({
  /** Missing for as long as it is only a guess. */
  name: z.string().optional(),
  uid: z.string().optional(),
  composition: z.string().optional(),
  externalName: z.string().optional(),
});

const lineageSchema = z.object({
  format: z.literal(FORMAT),
  claim: z.string(),
  /** True if Crossplane had made nothing for the claim, so that evenkeel chose all its names. */
  isNamedByUs: z.boolean().optional(),
  path: z.array(z.string()),
  /** The claim's composite resource, any nested ones, and then the resource itself. */
  members: z.array(memberSchema),
});

export type StoredMember = z.infer<typeof memberSchema>;
export type Lineage = z.infer<typeof lineageSchema>;

export const formatLineage = (lineage: Omit<Lineage, "format">): string =>
  JSON.stringify({ format: FORMAT, ...lineage });

/** Undefined for a record that was not composed. */
export function lineageOf({ address, manifest }: ResourceRecord): Lineage | undefined {
  const text = manifest.metadata.annotations?.[COMPOSED];
  if (text === undefined) return undefined;
  const document = documentIn(text);
  const parsed = lineageSchema.safeParse(document);
  if (parsed.success) return parsed.data;
  const { format } = mappingIn({ document }, "document");
  throw new UserError(
    typeof format === "number" && format > FORMAT
      ? `${address} was composed by a newer evenkeel, in format ${format}. Upgrade this one.`
      : `The record of ${address} has a damaged annotation ${COMPOSED}. Restore the state from a backup.`,
  );
}

const keyOf = (id: string, type = ""): string => `${id} ${type}`;

/** What the state holds for one claim. */
export class StoredClaim {
  readonly #members = new Map<string, StoredMember>();
  readonly records: { readonly record: ResourceRecord; readonly path: readonly string[] }[] = [];
  /** The id that has each object name. */
  readonly holders = new Map<string, string>();
  isNamedByUs = false;

  get objectNames(): string[] {
    return [...this.#members.values()].flatMap(({ name }) => name ?? []);
  }

  get externalNames(): string[] {
    return [...this.#members.values()].flatMap(({ externalName }) => externalName ?? []);
  }

  /** A composite resource has no `type`. A resource of another type under the same id is another resource. */
  member(id: string, type?: string): StoredMember | undefined {
    return this.#members.get(keyOf(id, type));
  }

  add(record: ResourceRecord, { claim, path, members, isNamedByUs }: Lineage): void {
    this.records.push({ record, path });
    // Nothing in AWS has these names yet, so they are open to correction.
    if (!record.external || record.replacedBy !== undefined) return;
    this.isNamedByUs ||= isNamedByUs === true;
    for (const [depth, member] of members.entries()) {
      const type = depth === path.length ? typeOf(record.manifest) : undefined;
      const id = idOf(claim, path.slice(0, depth));
      const key = keyOf(id, type);
      if (member.name !== undefined) this.holders.set(member.name, id);
      this.#members.set(key, { ...this.#members.get(key), ...member });
    }
  }
}

export function storedClaimsIn(records: readonly ResourceRecord[]): Map<Address, StoredClaim> {
  const claims = new Map<Address, StoredClaim>();
  for (const record of records) {
    const lineage = lineageOf(record);
    if (lineage) cached(claims, lineage.claim, () => new StoredClaim()).add(record, lineage);
  }
  return claims;
}
