// `pulumi import` needs the package's schema to print a program. It asks a process that it has not configured, and for
// all types at once, so the registry cannot answer. It prints each input that the schema names, whatever its type.

import { createRequire } from "node:module";
import type * as ServiceSpec from "@aws-cdk/aws-service-spec";
import type { JsonObject } from "../../model/json.ts";
import { camelCase, tokenOf } from "../names/case.ts";

const ANY = { $ref: "pulumi.json#/Any" };

function propertiesOf(names: readonly string[]): JsonObject {
  // A nested attribute, such as `Endpoint.Address`, is part of a top-level one.
  const topLevel = names.map((name) => camelCase(name.replace(/\..*/, "")));
  return Object.fromEntries(topLevel.map((name) => [name === "id" ? "awsId" : name, ANY]));
}

export function getSchema(): string {
  const { loadAwsServiceSpecSync } = createRequire(import.meta.url)("@aws-cdk/aws-service-spec") as typeof ServiceSpec;
  const resources = loadAwsServiceSpecSync()
    .all("resource")
    .map(({ cloudFormationType, properties, attributes }) => {
      // Pulumi refuses an output with the name `urn`, which it keeps for itself.
      const { urn: _, ...outputs } = propertiesOf(Object.keys({ ...properties, ...attributes }));
      const inputProperties = propertiesOf(Object.keys(properties));
      return [tokenOf(cloudFormationType), { type: "object", inputProperties, properties: outputs }];
    });
  return JSON.stringify({ name: "aws-native", resources: Object.fromEntries(resources) });
}
