import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { load as parseYaml } from "js-yaml";
import { describe, expect, it } from "vitest";
import { catalogue } from "../../src/kinds/registry.ts";
import { formatDiagnostic } from "../../src/manifests/diagnostic.ts";
import { type SchemaNode, specSchemaOf } from "../../src/manifests/json-schema.ts";
import { loadManifests } from "../../src/manifests/load.ts";
import { findThirdPartyData } from "../support/third-party-data.ts";

const [examples, crds] = ["crossplane-examples", "crossplane-crds"].map(findThirdPartyData);
const yamlFilesIn = (root = "") =>
  readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((file) => /\.ya?ml$/.test(file))
    .map((file) => ({ file, text: readFileSync(join(root, file), "utf8") }));

it.skipIf(!examples)(
  "every file of Crossplane's examples validates, but for placeholders and named unsupported fields",
  () => {
    const sources = yamlFilesIn(examples);
    const errors = sources.flatMap((source) =>
      loadManifests([source], { catalogue, otherProviderConfigs: "warn" }).diagnostics.filter(
        ({ severity }) => severity === "error",
      ),
    );
    expect(sources.length).toBeGreaterThanOrEqual(97);
    expect(
      errors
        .filter(({ field, message }) => !field || !/"<[\w-]+>"|is not supported/.test(message))
        .map(formatDiagnostic),
    ).toEqual([]);
  },
);

describe.skipIf(!crds)("each spec field of Crossplane's CRDs", () => {
  const dialects = [...catalogue.dialects, ...catalogue.configs];
  const versions = (crds ? yamlFilesIn(crds) : []).flatMap(({ text }) => {
    const { spec } = parseYaml(text) as {
      spec: {
        group: string;
        names: { kind: string };
        version?: string;
        validation?: object;
        versions: { name: string; schema?: object }[];
      };
    };
    return spec.versions.flatMap(({ name, schema = spec.validation }) => {
      const dialect = dialects.find(
        ({ apiVersion, kind }) => apiVersion === `${spec.group}/${name}` && kind === spec.names.kind,
      );
      return dialect
        ? {
            title: `${dialect.apiVersion} ${dialect.kind}`,
            dialect,
            theirs: Reflect.get(schema ?? {}, "openAPIV3Schema").properties.spec,
          }
        : [];
    });
  });

  /** The paths that we lack, and those that we take without looking inside. */
  function compare(
    theirs: SchemaNode,
    ours: SchemaNode | undefined,
    path: string,
  ): { lacking: string[]; opaque: string[] } {
    if (!ours || ours.not) return { lacking: [path], opaque: [] };
    if (ours.type === undefined && !ours.anyOf) return { lacking: [], opaque: [path] };
    const sameType =
      ours.type === undefined ||
      [ours.type].flat().includes(theirs.type ?? "") ||
      [ours.type, theirs.type].every((type) => /number|integer/.test(type ?? ""));
    const inner = [
      ...Object.entries(ours.additionalProperties === false ? (theirs.properties ?? {}) : {}).map(([name, child]) =>
        compare(child, ours.properties?.[name], `${path}.${name}`),
      ),
      ...(theirs.items && sameType ? [compare(theirs.items, ours.items, path)] : []),
    ];
    return {
      lacking: [...(sameType ? [] : [`${path} as ${theirs.type}`]), ...inner.flatMap(({ lacking }) => lacking)],
      opaque: inner.flatMap(({ opaque }) => opaque),
    };
  }

  it("is found for every dialect of theirs that we read", () => {
    const theirs = dialects.filter(({ apiVersion }) => !apiVersion.includes("evenkeel"));
    expect(versions.map(({ dialect }) => dialect)).toEqual(expect.arrayContaining(theirs));
  });

  it.each(versions)("of $title is handled, or refused and listed in the guide", ({ dialect, theirs }) => {
    const { lacking, opaque } = compare(theirs, specSchemaOf(dialect), "spec");
    const guide = readFileSync(new URL("../../docs/reference/crossplane.md", import.meta.url), "utf8");
    const refused = opaque.map((path) => path.replace(/.*\./, "")).filter((name) => name !== "desiredState");
    expect([lacking, refused.filter((name) => !guide.includes(`\`${name}\``))]).toEqual([[], []]);
  });
});
