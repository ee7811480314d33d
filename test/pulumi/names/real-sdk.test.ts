// The SDK's names against the registry's. They are paired here by ignoring case, and so not by the rule under test.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { beforeAll, describe, expect, it } from "vitest";
import type { SchemaDocument, SchemaNode } from "../../../src/kinds/cloudcontrol/schema/document.ts";
import { Shape } from "../../../src/kinds/cloudcontrol/schema/shape.ts";
import {
  checkNames,
  pathToCloudFormation,
  pathToPulumi,
  toCloudFormation,
  tokenOf,
  toPulumi,
  typeNameOf,
} from "../../../src/pulumi/names/index.ts";
import type { PropertyMap, PropertyValue } from "../../../src/pulumi/values.ts";
import { findThirdPartyData } from "../../support/third-party-data.ts";
import { findPulumiSdk } from "../support/sdk.ts";
import { type Members, readInterfaces, readResources, type SdkResource } from "./declarations.ts";

const folder = findThirdPartyData("cloudformation-schemas");
const MAP_KEY = "SOME_key";

let resources: SdkResource[];
let interfaces: Map<string, Members>;

type Route = (string | number)[];

/** One value that sets every shared property, in both spellings. Each nested type is filled in once. */
function samplesOf(document: SchemaDocument, top: Members) {
  const visited = new Set<string>();
  const paths: [Route, Route][] = [];
  let absent = 0;

  const expand = (node: SchemaNode | undefined): SchemaNode[] =>
    node
      ? [
          node,
          ...expand(document.definitions?.[node.$ref?.split("/").at(-1) ?? ""]),
          ...[node.allOf, node.anyOf, node.oneOf].flatMap((branches) => branches?.flatMap(expand) ?? []),
        ]
      : [];

  function object(members: [string, string][], nodes: SchemaNode[], at: Route, to: Route): [PropertyMap, PropertyMap] {
    const pulumi: Record<string, PropertyValue> = {};
    const cloud: Record<string, PropertyValue> = {};
    const names = nodes.flatMap((node) => Object.keys(node.properties ?? {}));
    for (const [member, type] of members) {
      const wanted = at.length === 0 && member === "awsId" ? "id" : member.toLowerCase();
      const name = names.find((other) => other.toLowerCase() === wanted);
      if (name === undefined) absent++;
      if (name === undefined || member in pulumi) continue;
      const inner = nodes.flatMap((node) => expand(node.properties?.[name]));
      paths.push([
        [...at, member],
        [...to, name],
      ]);
      [pulumi[member], cloud[name]] = value(type, inner, [...at, member], [...to, name]);
    }
    return [pulumi, cloud];
  }

  function value(type: string, nodes: SchemaNode[], at: Route, to: Route): [PropertyValue, PropertyValue] {
    const fresh = (type.match(/(in|out)puts\.[\w.]+/g) ?? []).filter((name) => !visited.has(name));
    if (fresh.length === 0) return ["x", "x"];
    const items = nodes.flatMap((node) => expand(node.items));
    if (items.length > 0 && type.includes("[]")) {
      const [pulumi, cloud] = value(type, items, [...at, 0], [...to, 0]);
      return [[pulumi], [cloud]];
    }
    const entries = nodes.flatMap(({ patternProperties = {}, additionalProperties: others }) =>
      [...Object.values(patternProperties), typeof others === "object" ? others : undefined].flatMap(expand),
    );
    if (entries.length > 0 && type.includes("{ map") && !nodes.some((node) => node.properties)) {
      const [pulumi, cloud] = value(type, entries, [...at, MAP_KEY], [...to, MAP_KEY]);
      return [{ [MAP_KEY]: pulumi }, { [MAP_KEY]: cloud }];
    }
    // All types share the tag's interface.
    for (const name of fresh) if (name.split(".").length > 2) visited.add(name);
    return object(
      fresh.flatMap((name) => [...(interfaces.get(name) ?? [])]),
      nodes,
      at,
      to,
    );
  }

  const [pulumi, cloud] = object([...top], [document], [], []);
  return { pulumi, cloud, paths, absent };
}

describe.skipIf(!folder)("the names of the real SDK", () => {
  beforeAll(async () => {
    const sdk = join(await findPulumiSdk(), "node_modules/@pulumi/aws-native");
    resources = readResources(sdk).filter(({ token }) => !token.endsWith(":CustomResourceEmulator"));
    interfaces = readInterfaces(sdk);
  }, 300_000);

  it("gives every resource of the SDK a type name that leads back to its token", () => {
    const lost = resources.filter(({ token }) => {
      try {
        return tokenOf(typeNameOf(token)) !== token;
      } catch {
        return true;
      }
    });
    expect(resources.length).toBeGreaterThan(1500);
    expect(lost.map(({ token }) => token)).toEqual([]);
  });

  it("maps every type, property and path that it shares with the schemas, both ways", () => {
    const flat = (name: string) =>
      name
        .toLowerCase()
        .replace(":configuration:", ":config:")
        .replace(/outputresource$/, "output");
    const byName = new Map(resources.map((resource) => [flat(resource.token).replace("aws-native:", ""), resource]));
    const counts = { types: 0, inputs: { top: 0, nested: 0, absent: 0 }, outputs: { top: 0, nested: 0, absent: 0 } };
    const wrong: string[] = [];

    for (const file of readdirSync(folder ?? "").filter((name) => name.endsWith(".json"))) {
      const document: SchemaDocument = JSON.parse(readFileSync(join(folder ?? "", file), "utf8"));
      const { typeName } = document;
      const resource = byName.get(flat(typeName.split("::").slice(1).join(":")));
      if (!resource) continue;
      counts.types++;
      const schema = { typeName, root: Shape.of(document, {}) };
      const same = (what: string, actual: unknown, expected: unknown) => {
        if (!isDeepStrictEqual(actual, expected)) wrong.push(`${typeName}: ${what}`);
      };
      const readOnly = (document.readOnlyProperties ?? []).map((at) => at.replace("/properties/", "").toLowerCase());
      same("token", tokenOf(typeName), resource.token);
      same("type name", typeNameOf(resource.token), typeName);
      for (const side of ["inputs", "outputs"] as const) {
        const { pulumi, cloud, paths, absent } = samplesOf(document, resource[side]);
        same(`${side} to CloudFormation`, toCloudFormation(schema, pulumi), cloud);
        same(`${side} to Pulumi`, toPulumi(schema, cloud), pulumi);
        // The SDK was made from later schemas, in which a property may no longer be read-only.
        const refused = checkNames(schema, pulumi).filter(({ property }) => !readOnly.includes(property.toLowerCase()));
        if (side === "inputs") same("check", refused, []);
        for (const [at, to] of paths) {
          same(at.join("."), `${pathToCloudFormation(schema, at)} ${pathToPulumi(schema, to)}`, `${to} ${at}`);
          counts[side][at.length === 1 ? "top" : "nested"]++;
        }
        counts[side].absent += absent;
      }
    }

    process.stderr.write(
      `Of ${resources.length} types in the SDK, shared with the schemas: ${JSON.stringify(counts)}\n`,
    );
    expect(wrong).toEqual([]);
    expect(counts.types).toBeGreaterThan(1400);
    expect(Math.min(counts.inputs.top, counts.outputs.top)).toBeGreaterThan(9000);
    expect(Math.min(counts.inputs.nested, counts.outputs.nested)).toBeGreaterThan(19_000);
  }, 120_000);
});
