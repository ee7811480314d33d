// What has been seen of one claim's resources: in an export, in the state, or by a read in this run.

import { COMPOSED, EXTERNAL_NAME } from "../../manifests/annotations.ts";
import type { FieldPath } from "../../manifests/diagnostic.ts";
import type { Dialect } from "../../manifests/dialect.ts";
import { cached } from "../../model/collections.ts";
import { type Json, type JsonObject, mappingIn, sameJson } from "../../model/json.ts";
import type { Manifest } from "../../model/resource.ts";
import { hasConcealed } from "../../model/sensitive.ts";
import { valueAt } from "../../model/values.ts";
import type { Identities } from "../identity/identities.ts";
import type { Identity } from "../identity/identity.ts";
import { hasStatus } from "../identity/live-objects.ts";
import { typeOf } from "../identity/metadata.ts";
import { idOf } from "../identity/names.ts";

export interface Seen {
  readonly manifest: Manifest;
  readonly objectName: string | undefined;
  readonly atProvider: JsonObject;
  readonly isReady: boolean;
}

/** As its provider would publish it. A concealed output is left out, since a function would take that text for the value. */
function objectOf({ manifest, objectName, atProvider, isReady }: Seen, dialect: Dialect | undefined): JsonObject {
  const aliases = Object.entries(dialect?.outputAliases ?? {}).map(([alias, name]) => [alias, atProvider[name]]);
  const outputs = [...Object.entries(atProvider), ...aliases].filter(([, value]) => !hasConcealed(value));
  const { [COMPOSED]: _lineage, ...declared } = manifest.metadata.annotations ?? {};
  const annotations = { [EXTERNAL_NAME]: atProvider.externalName ?? atProvider.id, ...declared };
  const conditions = [
    { type: "Synced", status: "True", reason: "ReconcileSuccess" },
    { type: "Ready", status: isReady ? "True" : "False", reason: isReady ? "Available" : "Creating" },
  ];
  const metadata = { ...manifest.metadata, name: objectName ?? manifest.metadata.name, annotations };
  return JSON.parse(
    JSON.stringify({ ...manifest, metadata, status: { atProvider: Object.fromEntries(outputs), conditions } }),
  );
}

export function isReadyObject(object: JsonObject | undefined): boolean {
  const { conditions = [] } = mappingIn(object, "status");
  // Such kinds as ConfigMap have no conditions.
  if (!Array.isArray(conditions) || conditions.length === 0) return object !== undefined;
  return conditions.some((one) => one?.type === "Ready" && one.status === "True");
}

export class Observations {
  readonly #claim: string;
  /** By the id of the composite resource, and then by the name in its Composition. */
  readonly #seen = new Map<string, Map<string, JsonObject>>();

  constructor(claim: string) {
    this.#claim = claim;
  }

  /** Says whether that is news. */
  set(path: readonly string[], seen: Seen, dialect: Dialect | undefined): boolean {
    const siblings = cached(this.#seen, idOf(this.#claim, path.slice(0, -1)), () => new Map());
    const [before, after] = [siblings.get(path.at(-1)), objectOf(seen, dialect)];
    siblings.set(path.at(-1), after);
    return !sameJson(before, after);
  }

  /** Undefined if it is not known to exist. */
  of({ parent, path, type, live }: Identity): JsonObject | undefined {
    const seen = this.#seen.get(parent?.id ?? "")?.get(path.at(-1) ?? "");
    return seen && typeOf(seen) === type ? seen : live?.object;
  }

  /** Null if it has been seen without that value. */
  at(identity: Identity, path: FieldPath): Json | undefined {
    const object = this.of(identity);
    return hasStatus(object) ? (valueAt(object, path) ?? null) : undefined;
  }

  existingIn(composite: Identity, identities: Identities): Map<string, JsonObject> {
    return new Map([...identities.exported.composedBy(composite), ...(this.#seen.get(composite.id) ?? [])]);
  }
}
