// The Compositions of awslabs/crossplane-on-eks, each with its example claim, or else a minimal one.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadAll } from "js-yaml";
import { findThirdPartyData } from "../../support/third-party-data.ts";

export const corpus = findThirdPartyData("compositions/crossplane-on-eks");

/** They define kinds of the same names, so each is a stack of its own. */
export const SETS = ["aws-provider", "upbound-aws-provider"] as const;

export const compositionsOf = (set: string) => join(corpus ?? "", "compositions", set);
export const exampleOf = (set: string, file: string) =>
  join(corpus ?? "", "examples", set, "composite-resources", file);

// biome-ignore lint/suspicious/noExplicitAny: other people's YAML
type Loose = Record<string, any>;

const sampleFor = (name: string) =>
  /region/i.test(name) ? "us-east-1" : /arn$/i.test(name) ? "arn:aws:iam::123456789012:role/sample" : "sample";

/** Each cluster is meant to have its own. */
export const ENVIRONMENT = {
  apiVersion: "apiextensions.crossplane.io/v1alpha1",
  kind: "EnvironmentConfig",
  metadata: { name: "cluster" },
  data: { awsAccountID: "123456789012", eksOIDC: "oidc.example/id/1" },
};

function objectsIn(folder: string): { file: string; object: Loose }[] {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".yaml"))
    .sort();
  return files.flatMap((file) => {
    const text = readFileSync(join(folder, file), "utf8");
    if (file.includes("helm-chart")) return [];
    // These are meant for envsubst.
    const filled = file.endsWith("-tmpl.yaml")
      ? text.replace(/\$\{?([A-Z][A-Z\d_]+)\}?/g, (_, name) => sampleFor(name))
      : text;
    return (loadAll(filled) as Loose[]).filter(Boolean).map((object) => ({ file: join(folder, file), object }));
  });
}

/** Their definitions do not require these, but their Compositions make nothing valid without them. */
const OPTIONAL = ["resourceConfig", "region", "resourceArn", "roleName", "destinationArn"];

function minimal(schema: Loose, name = ""): unknown {
  if (schema.default !== undefined || schema.enum) return schema.default ?? schema.enum[0];
  if (schema.type === "array") return [minimal(schema.items, name)];
  if (schema.type === "object") {
    const keys = [...(schema.required ?? []), ...OPTIONAL.filter((key) => schema.properties?.[key])];
    return Object.fromEntries(keys.map((key) => [key, minimal(schema.properties?.[key] ?? {}, key)]));
  }
  if (schema.type === "boolean") return false;
  if (schema.type === "integer" || schema.type === "number") return schema.minimum ?? 1;
  return sampleFor(name);
}

export function casesIn(set: string) {
  const library = objectsIn(compositionsOf(set)).map(({ object }) => object);
  const examples = objectsIn(exampleOf(set, ""));
  return library
    .filter(({ kind }) => kind === "Composition")
    .map(({ metadata: { name, labels = {} }, spec: { compositeTypeRef } }) => {
      const { spec } = library.find((one) => one.spec?.names?.kind === compositeTypeRef.kind) as Loose;
      const kind = (spec.claimNames ?? spec.names).kind;
      const selectsIt = ({ compositionRef, compositionSelector }: Loose = {}) =>
        compositionRef
          ? compositionRef.name === name
          : Object.entries(compositionSelector?.matchLabels ?? {}).every(([key, value]) => labels[key] === value);
      const example = examples.find(
        ({ object }) => [kind, spec.names.kind].includes(object.kind) && selectsIt(object.spec),
      )?.object;
      const made = {
        apiVersion: compositeTypeRef.apiVersion,
        kind,
        metadata: { name: "sample" },
        spec: minimal(spec.versions[0].schema.openAPIV3Schema.properties.spec) as Loose,
      };
      const pinned = (one: Loose) => ({ ...one, spec: { ...one.spec, compositionRef: { name } } });
      const configs = examples.flatMap(({ object }) => (object.kind === "EnvironmentConfig" ? object : []));
      return {
        name: name as string,
        configs: [ENVIRONMENT, ...configs],
        example: example && pinned(example),
        minimal: pinned(made),
      };
    });
}

/** The examples name this ProviderConfig. */
export const credentials = (apiVersion: string) => [
  {
    apiVersion,
    kind: "ProviderConfig",
    metadata: { name: "aws-provider-config" },
    spec: { credentials: { source: "Secret", secretRef: { namespace: "default", name: "aws", key: "ini" } } },
  },
  {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "aws", namespace: "default" },
    stringData: { ini: "[default]\naws_access_key_id = test\naws_secret_access_key = test\n" },
  },
];
export const UPJET = "aws.upbound.io/v1beta1";
