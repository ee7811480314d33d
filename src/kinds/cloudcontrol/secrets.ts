import type { FailureDetails } from "../../model/failure.ts";
import { isObject, type Json, type JsonObject, sameJson } from "../../model/json.ts";
import type { Kind } from "../../model/kind.ts";
import { Redactor } from "../../model/redaction/redactor.ts";
import type { PrivateState } from "./private-state.ts";
import { WRITE_ONLY } from "./schema/secrets.ts";
import type { TypeSchema } from "./schema/type-schema.ts";
import type { Schemas } from "./schemas.ts";
import type { ResourceSpec } from "./spec.ts";

const WITHHELD = "(withheld, since it may hold write-only values)";

/** Handlers quote what they refuse. `sent` tells whether the request had values that the state no longer has. */
export function scrubbed(
  failure: FailureDetails,
  schema: TypeSchema,
  state: JsonObject,
  sent: Pick<PrivateState, "salt" | "hashes"> = {},
): FailureDetails {
  const current = schema.writeOnlyHashes(state, sent.salt ?? "");
  if (Object.entries(sent.hashes ?? {}).some(([path, hash]) => current[path] !== hash))
    return { ...failure, message: `A request for an earlier manifest failed: ${failure.code} ${WITHHELD}` };
  const redactor = new Redactor();
  for (const secret of schema.secretsOf(state)) redactor.add(secret);
  return { ...failure, message: redactor.redact(failure.message, WRITE_ONLY) };
}

function concealedState(given: Json, schema: TypeSchema | undefined): Json {
  try {
    const state: unknown = typeof given === "string" ? JSON.parse(given) : given;
    if (!schema || !isObject(state)) return WITHHELD;
    const redacted = schema.redact(state as JsonObject);
    if (sameJson(redacted, state)) return given;
    return typeof given === "string" ? JSON.stringify(redacted) : redacted;
  } catch {
    return WITHHELD;
  }
}

/** Takes the write-only values out of what is stored. Without the schema, that is the whole state. */
export function concealer(schemas: Schemas): NonNullable<Kind<ResourceSpec>["conceal"]> {
  return {
    manifest: (manifest) => {
      const blocks = [manifest.spec.initProvider, manifest.spec.forProvider].filter(isObject);
      const schema = schemas.known(Object.assign({}, ...blocks))?.schema;
      const conceal = (block: Json | undefined): Json | undefined =>
        isObject(block) && block.desiredState !== undefined
          ? { ...block, desiredState: concealedState(block.desiredState as Json, schema) }
          : block;
      const { forProvider, initProvider } = manifest.spec;
      return {
        ...manifest,
        spec: { ...manifest.spec, forProvider: conceal(forProvider), initProvider: conceal(initProvider) },
      };
    },
    spec: (spec) => {
      // A spec is first stored only after its schema has been loaded.
      const schema = schemas.known(spec)?.schema;
      if (!schema) return spec;
      const redacted = {
        state: schema.redact(spec.state),
        initialState: spec.initialState && schema.redact(spec.initialState),
      };
      return sameJson({ ...spec, ...redacted }, spec) ? spec : { ...spec, ...redacted, concealed: true };
    },
  };
}
