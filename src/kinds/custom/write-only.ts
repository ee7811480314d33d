// No read shows a write-only field, so it is compared with a salted digest of what was last sent.
import type { Json, JsonObject } from "../../model/json.ts";
import type { PlanRequest } from "../../model/kind.ts";
import { saltedDigest, WRITE_ONLY } from "../../model/sensitive.ts";
import type { PluginKind } from "../../program/symbols.ts";
import type { CustomSpec } from "./dialect.ts";
import { type PrivateState, privateStateOf } from "./private-state.ts";

type Request = Pick<PlanRequest<CustomSpec, unknown>, "privateState" | "intentId">;

const namesIn = ({ fields }: PluginKind, values: JsonObject): string[] =>
  Object.keys(fields).filter((name) => fields[name]?.writeOnly === true && values[name] !== undefined);

const hashOf = ({ intentId = "" }: Request, name: string, value: Json | undefined): string =>
  saltedDigest(intentId, [name, value]);

function withHashes(request: Request, names: string[], hashFor: (name: string) => string): PrivateState | undefined {
  if (names.length === 0) return undefined;
  const before = privateStateOf(request.privateState);
  const hashes = Object.fromEntries(names.map((name) => [name, hashFor(name)]));
  return { ...before, hashes: { ...before.hashes, ...hashes } };
}

/** The private state until the reply has come. The API may have either value by then, so no declared one matches. */
export function whileSending(definition: PluginKind, request: Request, sent: JsonObject): PrivateState | undefined {
  return withHashes(request, namesIn(definition, sent), () => "unknown");
}

/** The private state once these values have been sent. Undefined if none is write-only. */
export function afterSending(definition: PluginKind, request: Request, sent: JsonObject): PrivateState | undefined {
  return withHashes(request, namesIn(definition, sent), (name) => hashOf(request, name, sent[name]));
}

/** Stands in for a read of the declared write-only fields. One that has never been sent is left out. */
export function writeOnlyValues(definition: PluginKind, request: Request, declared: JsonObject): JsonObject {
  const { hashes = {} } = privateStateOf(request.privateState);
  const values = namesIn(definition, declared)
    .filter((name) => hashes[name] !== undefined)
    .map((name) => {
      const value = declared[name];
      return [name, hashes[name] === hashOf(request, name, value) ? value : WRITE_ONLY];
    });
  return Object.fromEntries(values);
}
