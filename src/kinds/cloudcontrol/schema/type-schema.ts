import type { ValidateFunction } from "ajv";
import { isObject, type Json, type JsonObject } from "../../../model/json.ts";
import type { Permissions } from "../../../model/kind.ts";
import { type Digests, PLAIN_DIGESTS } from "../../../model/sensitive.ts";
import { isKnown } from "../../../model/values.ts";
import { coerce } from "./coerce.ts";
import { CORRECTIONS } from "./corrections.ts";
import { namesIn, type SchemaDocument } from "./document.ts";
import { type Readings, readingsOf } from "./readings.ts";
import { redact, secretsOf, writeOnlyHashes } from "./secrets.ts";
import { Shape } from "./shape.ts";
import { type Tagging, TagProperty } from "./tags.ts";
import { isOwnName, uniqueNameRoutes } from "./unique-names.ts";
import { compileValidator } from "./validator.ts";
import { isScalar, valueAt } from "./values.ts";
import { type Violation, violationsOf } from "./violations.ts";

export type Handler = "create" | "read" | "update" | "delete" | "list";
const HANDLERS: readonly Handler[] = ["create", "read", "update", "delete", "list"];

/** One resource type, as its registry schema describes it. */
export interface TypeSchema {
  readonly typeName: string;
  readonly root: Shape;
  /** Undefined when the document does not say. */
  readonly handlers: ReadonlySet<Handler> | undefined;
  /** What its handlers need of the caller. */
  readonly permissions: Permissions;
  /** What reading and writing its tags needs. Many handlers do not list these. */
  readonly tagPermissions: readonly string[];
  /** Undefined when the type takes no tags. */
  readonly tagging: Tagging | undefined;
  /** Whether AWS chooses some part of the identifier. */
  readonly identifierIsGenerated: boolean;
  /** Where AWS chooses the identifier: the property with a unique name, then those of the parent that it is unique in. */
  readonly uniqueName: readonly string[] | undefined;
  /** Whether the schema says that an old one must go before its successor is made. */
  readonly isDeletedFirst: boolean;
  /** For the private state. A resource with sensitive values is given a copy of the schema that salts them. */
  readonly digests: Digests;
  /** The declared values that an identifier may hold: its own parts, and the resource's name. */
  identifierPartsOf(state: JsonObject): Json[];
  identifierOf(state: JsonObject, options?: { readonly withPlaceholders?: boolean }): string | undefined;
  readingsOf(state: JsonObject): Promise<Readings>;
  tagsOf(state: JsonObject): Record<string, string>;
  /** Null takes the tag off. An untaggable type's state comes back unchanged. */
  withTag(state: JsonObject, key: string, value: string | null): JsonObject;
  validate(state: JsonObject, options: { readonly complete: boolean }): Violation[];
  /** The state as `validate` judges it, and as it should be sent: `"5"` for an integer becomes `5`. */
  coerce(state: JsonObject): JsonObject;
  /** Whether it has write-only values that a patch loses unless it repeats them (C12). */
  readonly hasUpdatableWriteOnly: boolean;
  readonly writeOnlyPaths: readonly string[];
  redact(state: JsonObject, isDeclared?: boolean): JsonObject;
  secretsOf(state: JsonObject): string[];
  writeOnlyHashes(state: JsonObject, salt: string): Record<string, string>;
}

function isSchemaDocument(document: unknown): document is SchemaDocument {
  return isObject(document) && typeof document.typeName === "string" && isObject(document.properties);
}

export function compileSchema(document: unknown, options: { readonly corrections?: boolean } = {}): TypeSchema {
  if (!isSchemaDocument(document)) throw new Error("A resource schema needs a typeName and properties.");
  const { typeName, handlers, primaryIdentifier = [] } = document;
  const root = Shape.of(document, options.corrections === false ? {} : (CORRECTIONS[typeName] ?? {}));
  const tags = TagProperty.of(document, root);
  const shapeAt = (pointer: string): Shape => namesIn(pointer).reduce((at, name) => at.property(name), root);
  const needs = (...names: Handler[]): string[] =>
    names.flatMap((name) => handlers?.[name]?.permissions ?? []).filter(Boolean);
  const identifierIsGenerated = primaryIdentifier.some((pointer) => shapeAt(pointer).is("readOnly"));
  const validators = new Map<boolean, ValidateFunction>();

  return {
    typeName,
    root,
    handlers: handlers && new Set(HANDLERS.filter((name) => name in handlers)),
    permissions: { read: needs("read", "list"), write: needs("create", "update"), delete: needs("delete") },
    tagPermissions: (document.tagging?.permissions ?? []).filter(Boolean),
    tagging: tags?.tagging,
    identifierIsGenerated,
    uniqueName: identifierIsGenerated ? uniqueNameRoutes(document, root) : undefined,
    isDeletedFirst: document.replacementStrategy === "delete_then_create",
    digests: PLAIN_DIGESTS,
    identifierPartsOf: (state) =>
      [
        ...primaryIdentifier.map(namesIn),
        ...Object.keys(state).flatMap((name) => (isOwnName(typeName, name) ? [[name]] : [])),
      ].map((names) => valueAt(state, names) ?? null),
    identifierOf(state, { withPlaceholders = false } = {}): string | undefined {
      const parts = primaryIdentifier.map((pointer) => valueAt(state, namesIn(pointer)));
      const isGiven = parts.length > 0 && parts.every((part) => isScalar(part) && part !== "");
      return isGiven && (withPlaceholders || isKnown(parts)) ? parts.join("|") : undefined;
    },
    readingsOf: (state) => readingsOf(root, coerce(root, state) as JsonObject),
    tagsOf: (state) => tags?.read(state) ?? {},
    withTag: (state, key, value) => tags?.write(state, key, value) ?? state,
    validate(state, { complete }): Violation[] {
      const validator = validators.get(complete) ?? compileValidator(document, complete);
      validators.set(complete, validator);
      return violationsOf(root, validator, state);
    },
    coerce: (state) => coerce(root, state) as JsonObject,
    hasUpdatableWriteOnly: (document.writeOnlyProperties ?? []).some((pointer) => !shapeAt(pointer).is("createOnly")),
    writeOnlyPaths: (document.writeOnlyProperties ?? []).map((pointer) => namesIn(pointer).join(".")),
    redact: (state, isDeclared) => redact(root, state, isDeclared) as JsonObject,
    secretsOf: (state) => secretsOf(root, state),
    writeOnlyHashes: (state, salt) => writeOnlyHashes(root, state, salt),
  };
}
