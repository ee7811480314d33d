// The catalogue against Crossplane's own CRDs and examples.

import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { INDEX } from "../../src/kinds/generated/index.ts";
import { loadProviderDefinitions } from "../../src/kinds/provider/catalogue/kinds.ts";
import type { ProviderSpec } from "../../src/kinds/provider/spec.ts";
import type { Diagnostic } from "../../src/manifests/diagnostic.ts";
import { formatPath } from "../../src/manifests/diagnostic.ts";
import type { SchemaNode } from "../../src/manifests/json-schema.ts";
import { parseSources } from "../../src/manifests/load.ts";
import { candidateOf } from "../../src/manifests/opt-in.ts";
import { findThirdPartyData } from "../support/third-party-data.ts";
import { readSource } from "./support/catalogue.ts";

const [CRDS, EXAMPLES] = ["upjet-aws-crds.jsonl.gz", "upjet-aws-examples.jsonl.gz"].map(findThirdPartyData);

/** Without it, only every ninth CRD is checked, since all of them take a quarter of a minute. */
const IS_WHOLE = process.env.WHOLE_CATALOGUE === "1";

const linesOf = (path = "", every = 1) =>
  gunzipSync(readFileSync(path))
    .toString()
    .trim()
    .split("\n")
    .filter((_, at) => at % every === 0)
    .map((line) => JSON.parse(line));

it("serves at least 1,000 kinds, and leaves the native ones alone", async () => {
  const definitions = await loadProviderDefinitions(() => true);
  expect(definitions.filter(({ refusal }) => refusal === undefined).length).toBeGreaterThanOrEqual(1000);
  expect(definitions.filter(({ name }) => INDEX.some((native) => native.name === name))).toEqual([]);
});

/** A value with every field that a schema has, but for `omitted`. Each text and number is its own, and is put in `leaves`. */
function fullValueOf(node: SchemaNode, path: (string | number)[], omitted: Set<string>, leaves: Map<string, string>) {
  const inner = (child: SchemaNode, key: string | number): unknown =>
    fullValueOf(child, [...path, key], omitted, leaves);
  if (node.properties) {
    const kept = Object.entries(node.properties).filter(
      ([name]) => omitted.size === 0 || !omitted.has(formatPath([...path, name])),
    );
    return Object.fromEntries(kept.map(([name, child]) => [name, inner(child, name)]));
  }
  if (node.items) return [inner(node.items, 0)];
  if (typeof node.additionalProperties === "object") return { key: inner(node.additionalProperties, "key") };
  if (node.type === "object") return {};
  if (Array.isArray(node.enum)) return node.enum.includes("IfNotPresent") ? "IfNotPresent" : node.enum[0];
  if (node.type === "boolean") return true;
  if (path.join() === "spec,forProvider,region") return "eu-west-1";
  const number = 1_000_000 + leaves.size;
  leaves.set(String(number), path.join("."));
  return node.type === "string" ? `x${number}` : number;
}

/** Those that give no argument of their own: references beside a value, a Secret's namespace, and a list's merge key. */
const NO_ARGUMENT =
  /((?<!Secret)|AccountSecret)(Refs?|Selector)\.(0\.)?(name|namespace|matchLabels\.key)$|SecretRef\.(0\.)?namespace$|\.index$/;

describe.skipIf(!CRDS)("Crossplane's CRDs", () => {
  it("have no field that is neither read nor refused by name", async () => {
    const faults: string[] = [];
    const refusedFields = new Set<string>();
    const unread: string[] = [];
    let versions = 0;
    for (const { spec: crd } of linesOf(CRDS, IS_WHOLE ? 1 : 9))
      for (const { name: version, served, schema } of crd.versions) {
        const head = { apiVersion: `${crd.group}/${version}`, kind: crd.names.kind, metadata: { name: "a" } };
        const kind = candidateOf(head)?.name;
        if (!served || kind === undefined) continue;
        versions++;
        const read = async (omitted: Set<string>) => {
          const leaves = new Map<string, string>();
          const spec = fullValueOf(schema.openAPIV3Schema.properties.spec, ["spec"], omitted, leaves) as object;
          const value = { ...head, spec: { ...spec, managementPolicies: ["*"], providerConfigRef: undefined } };
          const source = { file: "a", text: "", described: [{ value, file: "a" }] };
          const { resources, diagnostics } = await readSource(source, { missingSecrets: "accept" });
          const warned = diagnostics
            .filter(({ message }) => message.startsWith("has no effect"))
            .map(({ field }) => field);
          const refusals = diagnostics.filter(({ message }) =>
            /^evenkeel cannot serve |^\S+ is skipped: /.test(message),
          );
          return {
            leaves,
            resources,
            warned,
            refusals,
            errors: diagnostics.filter(({ severity }) => severity === "error"),
          };
        };
        const first = await read(new Set());
        const describeError = ({ field, message }: Diagnostic) => `${head.apiVersion} ${kind} ${field}: ${message}`;
        // A native kind checks its values, and has tests of its own for what it makes of them.
        if (INDEX.some(({ name }) => name === kind)) {
          faults.push(...first.errors.filter(({ message }) => message.startsWith("unknown")).map(describeError));
          continue;
        }
        if (first.refusals.some(({ message }) => message.includes(kind))) continue;
        const refused = first.errors.flatMap(({ field = "", message }) =>
          /^is not supported: /.test(message) ? field : [],
        );
        for (const field of refused) refusedFields.add(`${kind} ${field.replace(/^spec\.\w+\.|\[0]/g, "")}`);
        const { leaves, resources, errors, warned } = refused.length > 0 ? await read(new Set(refused)) : first;
        faults.push(...errors.map(describeError));
        const found = new Set(JSON.stringify((resources[0]?.spec as ProviderSpec)?.arguments ?? {}).match(/\d{7}/g));
        for (const [value, path] of leaves)
          if (path.startsWith("spec.forProvider.") && !found.has(value) && !NO_ARGUMENT.test(path))
            if (!warned.some((field) => `${path}.`.startsWith(`${field}.`)))
              unread.push(`${head.apiVersion} ${kind} ${path}`);
      }
    expect(faults).toEqual([]);
    expect(versions).toBeGreaterThan(IS_WHOLE ? 2300 : 200);
    // These have been converted to newer fields, which the same object also sets.
    expect(unread.filter((line) => !/v1beta1 .*\.(clusterMode\.0\.\w+|ebsVolumeSize)$/.test(line))).toEqual([]);
    expect(refusedFields.size).toBeLessThan(80);
    if (IS_WHOLE) console.log({ versions, refusedFields: [...refusedFields] });
  });
});

const ELSEWHERE = /which is not in the files|there is none in the files/;
const CAUSES: readonly (readonly [RegExp, string])[] = [
  [/^evenkeel cannot serve/, "a refused kind"],
  [/lacks it/, "a field that the pinned provider lacks"],
  [/already declared/, "a name that its file has twice"],
  [/but found "</, "a placeholder in a native kind"],
  [/takes no list/, "a list where the CRD has a mapping"],
  [/^unknown field|own namespace/, "a field that the CRD lacks"],
  [/^is not a version|^unknown kind/, "a version or kind that has no CRD"],
  [/^expected/, "another wrong type"],
  [/^is required/, "a required field is missing"],
  [/wait for each other/, "a cycle of references"],
];

describe.skipIf(!EXAMPLES)("Crossplane's examples", () => {
  it("are at least 95% valid", { timeout: 120_000 }, async () => {
    const causes: Record<string, string[]> = {};
    const counts = { documents: 0, valid: 0, validAlone: 0 };
    for (const { file, text } of linesOf(EXAMPLES)) {
      // uptest, which runs the examples, replaces these first.
      const source = {
        file,
        text: text.replace(/\$\{(Rand|data)\.[^}]*}/g, (_: string, __: string, at: number) => `text${at}`),
      };
      const documents = parseSources([source]).flatMap((parsed) => parsed.documents);
      const starts = documents.map((document) => document.diagnose("error", [], "").line ?? 0);
      const { diagnostics } = await readSource(source, { missingSecrets: "accept" });
      const errors = diagnostics.filter(({ severity }) => severity === "error");
      for (const [at, { value }] of documents.entries()) {
        if (!candidateOf(value)) continue;
        const own = errors.filter(({ line = 0 }) => line >= (starts[at] ?? 0) && line < (starts[at + 1] ?? Infinity));
        // An example may refer to an object in another example's file.
        const [error] = own.filter(({ message }) => !ELSEWHERE.test(message));
        counts.documents++;
        if (own.length === 0) counts.validAlone++;
        if (!error) counts.valid++;
        else {
          const cause = CAUSES.find(([pattern]) => pattern.test(error.message))?.[1] ?? "another";
          causes[cause] = [...(causes[cause] ?? []), `${file} ${error.field}: ${error.message}`];
        }
      }
    }
    if (IS_WHOLE) console.log(JSON.stringify({ counts, causes }, null, 1));
    expect(counts.documents).toBeGreaterThan(6000);
    expect(counts.valid / counts.documents).toBeGreaterThanOrEqual(0.95);
  });
});
