// From a manifest's names and shapes to the provider's.

import type { FieldPath } from "../../../manifests/diagnostic.ts";
import type { Declaration, SecretRef } from "../../../manifests/dialect.ts";
import { fillGaps } from "../../../manifests/init-provider.ts";
import { cached } from "../../../model/collections.ts";
import { isObject, type Json, type JsonObject, sameJson } from "../../../model/json.ts";
import type { Route } from "../../../model/sensitive.ts";
import { isKnown } from "../../../model/values.ts";
import { listIn, objectIn } from "../compare/fields.ts";
import { CONVERSIONS } from "./conversions.ts";
import { type TableField, writtenName } from "./table.ts";

export interface Position {
  /** Below `forProvider`, as the manifest has it. */
  readonly path: FieldPath;
  /** As changes have it. */
  readonly route: Route;
}

/** The provider refuses these beside another field even when they are false. Crossplane does not. */
const UNSET_IF_FALSE = new Set(["ec2.SecurityGroupRule.self"]);

export const ROOT: Position = { path: [], route: [] };

/** Each block that a field holds, whether its version writes a mapping or a list. */
export function blocksIn(field: TableField, block: JsonObject, { path, route }: Position): [JsonObject, Position][] {
  const { name, isSingleton } = field;
  const value = field.type === "block" ? block[name] : undefined;
  const inner = isSingleton ? [...route, name] : [...route, name, []];
  if (isObject(value)) return [[value as JsonObject, { path: [...path, name], route: inner }]];
  // `fillGaps` keeps both blocks if `forProvider` and `initProvider` give them different names.
  const members =
    isSingleton && listIn(value).length > 1 ? [listIn(value).reduce((a, b) => fillGaps(a, b) as Json)] : listIn(value);
  return members.map((member, at) => [objectIn(member), { path: [...path, name, at], route: inner }]);
}

/** The arguments of one object. Each Secret is read once, though `forProvider` is converted alone and with `initProvider`. */
export class ArgumentReader {
  readonly #kind: string;
  readonly #declaration: Declaration<JsonObject>;
  readonly #secrets = new Map<string, Json>();
  readonly #warned = new Set<string>();

  constructor(kind: string, declaration: Declaration<JsonObject>) {
    this.#kind = kind;
    this.#declaration = declaration;
  }

  read(fields: readonly TableField[], block: JsonObject, at = ROOT): JsonObject {
    const given = fields.flatMap((field) => {
      const value = field.isLacking ? undefined : this.#valueOf(field, fields, block, at);
      return value === undefined ? [] : [{ field, value }];
    });
    const values: Record<string, Json> = {};
    for (const { field, value } of given.filter(({ field }) => !field.isLocal && !field.isRenamed))
      values[field.key] = value;
    for (const { field, value } of given.filter(({ field }) => field.isRenamed)) {
      values[field.key] ??= value;
      if (!sameJson(values[field.key], value)) this.#warnOfOldName(field, fields);
    }
    return given
      .filter(({ field }) => field.isLocal)
      .reduce((all: JsonObject, { field, value }) => CONVERSIONS[this.#kind]?.[field.key]?.(value, all) ?? all, values);
  }

  #valueOf(field: TableField, siblings: readonly TableField[], block: JsonObject, at: Position): Json | undefined {
    const value = block[writtenName(field)];
    if (value === undefined) return undefined;
    if (field.type === "block")
      return blocksIn(field, block, at).map(([member, inner]) => this.read(field.fields, member, inner));
    if (field.isSecret) return this.#secretOf(field, value, generatorIn(siblings, block), at);
    // A reference gives text.
    if (field.type === "number" && typeof value === "string" && isKnown(value)) return Number(value);
    if (value === false && UNSET_IF_FALSE.has(`${this.#kind}.${field.name}`)) return undefined;
    // Crossplane writes an empty string where Terraform has no value.
    return value === "" && !field.isRequired ? undefined : value;
  }

  #secretOf(field: TableField, given: Json, generator: string | undefined, { path, route }: Position): Json {
    const ifMissing = generator && `evenkeel does not generate one, even though ${generator} is set.`;
    const read = (ref: Json, ...position: number[]): Json => {
      const place = { path: [...path, writtenName(field), ...position], route: [...route, field.name] };
      return cached(this.#secrets, JSON.stringify([ref, place.route]), () =>
        this.#declaration.secret({ ...(ref as unknown as SecretRef), ifMissing }, place),
      );
    };
    return Array.isArray(given) ? given.map((ref: Json, position) => read(ref, position)) : read(given);
  }

  #warnOfOldName({ key, name }: TableField, siblings: readonly TableField[]): void {
    const current = siblings.find((other) => other.key === key && !other.isRenamed);
    if (!this.#warned.has(name))
      this.#declaration.report.warn([name], `has no effect: ${current?.name} replaces it, and differs. Take it out.`);
    this.#warned.add(name);
  }
}

/** The field, such as `autoGeneratePassword`, by which a block asks Crossplane to fill a Secret. */
export function generatorIn(fields: readonly TableField[], block: JsonObject): string | undefined {
  return fields.find(({ isLocal, name }) => isLocal && block[name] === true)?.name;
}
