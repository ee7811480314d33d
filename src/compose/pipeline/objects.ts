import { isSecret } from "../../manifests/documents.ts";
import { LabelIndex, labelTerms, termOf } from "../../manifests/label-index.ts";
import { append, cached } from "../../model/collections.ts";
import { asText, isObject, type JsonObject, mappingIn } from "../../model/json.ts";
import { once } from "../../model/once.ts";
import { type ByName, type KindSelector, mapByName, type ResourceSelector } from "./messages.ts";

interface KindIndex {
  readonly byName: ReadonlyMap<string, JsonObject>;
  readonly byLabels: LabelIndex<JsonObject>;
}

const DEFINITIONS: readonly KindSelector[] = [
  { apiVersion: "apiextensions.crossplane.io/v1", kind: "CompositeResourceDefinition" },
  { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" },
];
const ANY = termOf("any");

/** An API server serves an object at every version of its kind. */
const kindKey = (apiVersion: string, kind: unknown): string => termOf(apiVersion.replace(/\/?[^/]*$/, ""), kind);
const metadataText = (object: JsonObject, key: string): string => asText(mappingIn(object, "metadata")[key] ?? "");
const nameKey = (object: JsonObject): string => `${metadataText(object, "namespace")}/${metadataText(object, "name")}`;

/** In base64, with `stringData` folded in as an API server does. */
export function secretDataOf(secret: JsonObject): ByName<string> {
  return {
    ...mapByName(mappingIn(secret, "data"), asText),
    ...mapByName(mappingIn(secret, "stringData"), (value) => Buffer.from(asText(value)).toString("base64")),
  };
}

function indexOf(objects: readonly JsonObject[]): KindIndex {
  const stored = objects.map((one) =>
    isSecret(one) ? { ...one, data: secretDataOf(one), stringData: undefined } : one,
  );
  const byName = new Map(stored.map((object) => [nameKey(object), object]));
  const byLabels = new LabelIndex<JsonObject>();
  for (const [, object] of [...byName].sort(([a], [b]) => (a < b ? -1 : 1)))
    byLabels.add(object, [ANY, ...labelTerms(mappingIn(object.metadata, "labels"))]);
  return { byName, byLabels };
}

/** The objects in the user's files, which answer what Crossplane would ask of the API server. */
export class ObjectIndex {
  readonly #byKind: () => Map<string, JsonObject[]>;
  readonly #indexes = new Map<string, KindIndex>();
  readonly #schemas = new Map<string, JsonObject | null>();

  constructor(objects: readonly unknown[]) {
    this.#byKind = once(() => {
      const byKind = new Map<string, JsonObject[]>();
      for (const object of objects)
        if (isObject(object) && typeof object.apiVersion === "string")
          append(byKind, kindKey(object.apiVersion, object.kind), object as JsonObject);
      return byKind;
    });
  }

  /** In order of namespace and name. An object that names no namespace stands for any, as it does to `kubectl apply -n`. */
  find({ apiVersion, kind, namespace = "", name, matchLabels = {} }: ResourceSelector): JsonObject[] {
    const key = kindKey(apiVersion, kind);
    const { byName, byLabels } = cached(this.#indexes, key, () => indexOf(this.#byKind().get(key) ?? []));
    if (name !== undefined) {
      const object = byName.get(`${namespace}/${name}`) ?? byName.get(`/${name}`);
      return object ? [object] : [];
    }
    const labelled = byLabels.find([ANY, ...labelTerms(matchLabels)]);
    return labelled.filter((object) => !namespace || [namespace, ""].includes(metadataText(object, "namespace")));
  }

  /** The OpenAPI schema that an XRD or a CRD gives for a kind. */
  schemaOf({ apiVersion, kind }: KindSelector): JsonObject | null {
    return cached(this.#schemas, termOf(apiVersion, kind), () => {
      for (const definition of DEFINITIONS.flatMap((selector) => this.find(selector))) {
        const { group, names, claimNames, versions } = mappingIn(definition, "spec");
        if (!Array.isArray(versions) || ![names, claimNames].some((one) => isObject(one) && one.kind === kind))
          continue;
        const version = versions.find((one) => isObject(one) && `${asText(group)}/${asText(one.name)}` === apiVersion);
        const schema = mappingIn(version, "schema").openAPIV3Schema;
        if (isObject(schema)) return schema as JsonObject;
      }
      return null;
    });
  }

  /** The image of the Function of that name. */
  packageOf(name: string): string | undefined {
    const [object] = this.find({ apiVersion: "pkg.crossplane.io/v1", kind: "Function", name });
    const image = mappingIn(object, "spec").package;
    return typeof image === "string" ? image : undefined;
  }
}
