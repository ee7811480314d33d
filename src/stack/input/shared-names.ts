// A Cloud Control resource's address has no type in it, so a program's resources that share a name need other names.

import { RESOURCE } from "../../kinds/cloudcontrol/name.ts";
import { DEPENDS_ON } from "../../manifests/annotations.ts";
import type { Described, GivenName, Source } from "../../manifests/sources.ts";
import { SIGN } from "../../manifests/templates.ts";
import { type Address, addressOf } from "../../model/address.ts";
import { append } from "../../model/collections.ts";
import { mappingIn } from "../../model/json.ts";
import type { ResourceRecord } from "../../model/record.ts";
import { qualifiedName } from "../../program/object-name.ts";

const SLOT_TARGET = /(?<!\$)\$\{ref:([^#\s]+)#/g;

interface Member {
  readonly source: Source;
  readonly described: Described;
  readonly given: GivenName;
}

/** The type of the resource that the state has under a name. */
type StoredType = (name: string) => unknown;

function dependenciesOf({ value }: Described): string[] {
  const listed = mappingIn(mappingIn(value, "metadata"), "annotations")[DEPENDS_ON];
  return typeof listed === "string" ? listed.split(", ") : [];
}

/** Of a bucket and its policy, the bucket: the one that uses none of the others is likely to come first and go last. */
function rootOf(members: readonly Member[]): Member | undefined {
  const roots = members.filter(({ source, described, given }) => {
    const targets = [...JSON.stringify(described.value).matchAll(SLOT_TARGET)].map(([, target]) => target);
    const used = new Set([...targets, ...dependenciesOf(described)]);
    return !members.some((other) => other.given !== given && other.source === source && used.has(other.given.address));
  });
  return roots.length === 1 ? roots[0] : undefined;
}

/** A resource keeps the name that the state has for it. The order of the members plays no part. */
function chooseNames(members: readonly Member[], storedType: StoredType): [Described, string][] {
  const types = new Set(members.map(({ given }) => given.typeName)).size;
  // With two of one type there is no root to find: they get one name, and are reported as duplicates.
  const root = types > 1 && types === members.length ? rootOf(members) : undefined;
  return members.map((member) => {
    const { name, typeName } = member.given;
    const qualified = qualifiedName(name, typeName);
    const mayTakeName = types === 1 || (member === root && storedType(name) === undefined);
    const keepsName = storedType(name) === typeName || (mayTakeName && storedType(qualified) !== typeName);
    return [member.described, keepsName ? name : qualified];
  });
}

function withTargets<Value>(value: Value, moved: ReadonlyMap<Address, Address>): Value {
  const slotOf = (_slot: string, target: string): string => `${SIGN}${moved.get(target) ?? target}#`;
  return JSON.parse(JSON.stringify(value).replace(SLOT_TARGET, slotOf));
}

function renamed(
  described: Described,
  names: ReadonlyMap<Described, string>,
  moved: ReadonlyMap<Address, Address>,
): Described {
  // A manifest that was given as it is already has the addresses that its author meant.
  if (!described.fieldsAt) return described;
  const value = withTargets(described.value, moved);
  const metadata = mappingIn(value, "metadata");
  metadata.name = names.get(described) ?? metadata.name;
  const dependencies = dependenciesOf(described).map((address) => moved.get(address) ?? address);
  if (dependencies.length > 0) mappingIn(metadata, "annotations")[DEPENDS_ON] = dependencies.join(", ");
  return { ...described, value };
}

function withNames(source: Source, names: ReadonlyMap<Described, string>): Source {
  const moved = new Map<Address, Address>();
  for (const described of source.described ?? []) {
    const [{ given }, name] = [described, names.get(described)];
    if (!given || name === undefined) continue;
    given.finalAddress = addressOf(RESOURCE, name, given.namespace);
    if (given.finalAddress !== given.address) moved.set(given.address, given.finalAddress);
  }
  if (moved.size === 0) return source;
  const described = source.described?.map((one) => renamed(one, names, moved));
  return { ...source, described, exported: source.exported && withTargets(source.exported, moved) };
}

/** The sources, with the final name of each Cloud Control resource. `namespace` is that of objects that name none. */
export async function resolveSharedNames(
  sources: readonly Source[],
  readRecords: () => Promise<readonly ResourceRecord[]>,
  namespace: string | undefined,
): Promise<readonly Source[]> {
  const groups = new Map<Address, Member[]>();
  for (const source of sources)
    for (const described of source.described ?? []) {
      const { given } = described;
      if (given)
        append(groups, addressOf(RESOURCE, given.name, given.namespace ?? namespace), { source, described, given });
    }
  if (groups.size === 0) return sources;

  const manifests = new Map((await readRecords()).map(({ address, manifest }) => [address, manifest]));
  const chosen = [...groups].flatMap(([own, members]) =>
    chooseNames(members, (name) => {
      const address = addressOf(RESOURCE, name, members[0]?.given.namespace ?? namespace);
      // A record belongs to the resource that has that very name in the program.
      const isAnothers = address !== own && groups.has(address);
      return isAnothers ? undefined : mappingIn(manifests.get(address)?.spec, "forProvider").typeName;
    }),
  );
  const names = new Map(chosen);
  return sources.map((source) => withNames(source, names));
}
