// Addresses, which are stable, and object names, which Crossplane generates.

import { createHash } from "node:crypto";
import type { Address } from "../../model/address.ts";
import { digestOf } from "../../model/json.ts";
import { groupOf } from "../../model/resource.ts";
import { nameOf, type ObjectName, textIn } from "./metadata.ts";

/** `example.Database/team-a/orders`, for a claim or a composite resource of the group `example.org`. */
export function compositeAddress(apiVersion: string, { kind, name, namespace }: ObjectName): Address {
  return [`${groupOf(apiVersion).replace(/\..*/, "")}.${kind}`, namespace, name].filter(Boolean).join("/");
}

/** The addresses that an object could have as a claim, whether or not its definition is at hand. */
export function possibleAddressesOf(object: unknown, defaultNamespace: string): Address[] {
  const [apiVersion = "", name] = [textIn(object, "apiVersion"), nameOf(object)];
  return [name.namespace ?? defaultNamespace, undefined].map((namespace) =>
    compositeAddress(apiVersion, { ...name, namespace }),
  );
}

/** What a composite resource or a composed one is known by while it is rendered. `path` has the names in the Compositions. */
export const idOf = (root: Address, path: readonly string[]): string =>
  [root, ...path.map(encodeURIComponent)].join("#");

const LONGEST_NAME = 253;
const PLAIN_PART = /^[A-Za-z\d]([\w-]*[A-Za-z\d])?$/;

/** A name in a Composition can be any text. One that had to be changed gets a digest, so that it stays distinct. */
function plainPart(part: string): string {
  if (PLAIN_PART.test(part)) return part;
  return [...(part.match(/[A-Za-z\d]+/g) ?? []), digestOf(part).slice(0, 6)].join("-");
}

/** The last part of a composed resource's address: `database.team-a.orders.table`. */
export function stableNameOf(claim: Omit<ObjectName, "uid">, path: readonly string[]): string {
  const name = [claim.kind.toLowerCase(), claim.namespace, claim.name, ...path.map(plainPart)]
    .filter(Boolean)
    .join(".");
  return name.length <= LONGEST_NAME ? name : `${name.slice(0, LONGEST_NAME - 17)}-${digestOf(name)}`;
}

/** Kubernetes leaves out vowels, so that a suffix spells no word. */
const SUFFIX_LETTERS = "bcdfghjklmnpqrstvwxz2456789";
export const SUFFIX_LENGTH = 5;
const LONGEST_GENERATED = 63;

/** Kubernetes' random suffix, or the digest that later versions of Crossplane use. */
export const SUFFIX_PATTERN = "[a-z\\d]{5}|[a-f\\d]{12}";
/** Crossplane cuts a prefix to no less than this. */
export const SHORTEST_CUT = 50;

/** It looks like Kubernetes' own, and is the same at every run. */
export function suffixOf(id: string): string {
  const bytes = createHash("sha256").update(id).digest().subarray(0, SUFFIX_LENGTH);
  return [...bytes].map((byte) => SUFFIX_LETTERS[byte % SUFFIX_LETTERS.length]).join("");
}

export function generatedName(prefix: string, suffix: string): string {
  return prefix.slice(0, LONGEST_GENERATED - suffix.length) + suffix;
}

/** The uid of a nested composite resource, where the user has chosen that of its claim. */
export function derivedUid(rootUid: string, id: string): string {
  const hex = createHash("sha256").update(`${rootUid} ${id}`).digest("hex");
  return hex.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}
