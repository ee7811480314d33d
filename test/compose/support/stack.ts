// Claims through the library, against a sandbox on loopback.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DynamoDB } from "@aws-sdk/client-dynamodb";
import { dump } from "js-yaml";
import type { TestContext } from "vitest";
import { apply, destroy, plan, watch } from "../../../src/library/calls.ts";
import type { ApplyOptions, StackEvent, WatchOptions } from "../../../src/library/types.ts";
import { systemClock } from "../../../src/model/clock.ts";
import { Sandbox, serveSandbox } from "../../../src/sandbox/index.ts";

export const REGION = "eu-west-1";
const OPEN = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const texts = (...names: string[]) => Object.fromEntries(names.map((name) => [name, { type: "string" }]));

/** `XStore`, and its claim `Store`. */
export function definition(kind = "Store", spec: object = {}) {
  const plural = `${kind.toLowerCase()}s`;
  const properties = {
    spec: {
      type: "object",
      properties: { ...texts("note", "size"), key: { type: "string", default: "id" }, more: OPEN },
    },
    status: { type: "object", properties: { ...texts("a", "b", "c"), all: OPEN } },
  };
  return {
    apiVersion: "apiextensions.crossplane.io/v1",
    kind: "CompositeResourceDefinition",
    metadata: { name: `x${plural}.example.org` },
    spec: {
      group: "example.org",
      names: { kind: `X${kind}`, plural: `x${plural}` },
      claimNames: { kind, plural },
      versions: [
        { name: "v1", served: true, referenceable: true, schema: { openAPIV3Schema: { type: "object", properties } } },
      ],
      ...spec,
    },
  };
}

export function compositionOf(kind: string, spec: object) {
  return {
    apiVersion: "apiextensions.crossplane.io/v1",
    kind: "Composition",
    metadata: { name: kind.toLowerCase() },
    spec: { compositeTypeRef: { apiVersion: "example.org/v1", kind: `X${kind}` }, ...spec },
  };
}

export const legacy = (resources: object[], kind = "Store") => compositionOf(kind, { resources });

export const patchStep = (resources: object[]) => ({
  step: "patch",
  functionRef: { name: "function-patch-and-transform" },
  input: { apiVersion: "pt.fn.crossplane.io/v1beta1", kind: "Resources", resources },
});

export const pipeline = (steps: object[], kind = "Store") => compositionOf(kind, { mode: "Pipeline", pipeline: steps });

export function tableBase(fields: object = {}, metadata?: object) {
  const keys = { hashKey: "id", attribute: [{ name: "id", type: "S" }] };
  const forProvider = { region: REGION, ...keys, billingMode: "PAY_PER_REQUEST", ...fields };
  return {
    apiVersion: "dynamodb.aws.upbound.io/v1beta2",
    kind: "Table",
    ...(metadata && { metadata }),
    spec: { forProvider },
  };
}

export const table = (name: string, patches: object[] = [], fields: object = {}) => ({
  name,
  base: tableBase(fields),
  patches,
});

export const publish = (output: string, to: string) => ({
  type: "ToCompositeFieldPath",
  fromFieldPath: `status.atProvider.${output}`,
  toFieldPath: `status.${to}`,
});

export const tagFrom = (fromFieldPath: string, rest: object = {}, tag = "from") => ({
  fromFieldPath,
  toFieldPath: `spec.forProvider.tags.${tag}`,
  ...rest,
});

export const REQUIRED = { policy: { fromFieldPath: "Required" } };

export const claim = (name = "orders", spec: object = {}, metadata: object = {}) => ({
  apiVersion: "example.org/v1",
  kind: "Store",
  metadata: { name, namespace: "shop", ...metadata },
  spec,
});

export const addressOf = (resource: string, name = "orders") => `dynamodb.Table/store.shop.${name}.${resource}`;

export async function composeStack({ onTestFinished }: Pick<TestContext, "onTestFinished">) {
  const sandbox = new Sandbox({ clock: systemClock, speed: Number.POSITIVE_INFINITY });
  const server = await serveSandbox(sandbox, 0);
  const folder = mkdtempSync(join(tmpdir(), "evenkeel-"));
  const dynamodb = new DynamoDB({ region: REGION, endpoint: server.url });
  onTestFinished(async () => {
    dynamodb.destroy();
    await server.close();
    rmSync(folder, { recursive: true });
  });
  const events: StackEvent[] = [];
  const file = join(folder, "stack.yaml");
  const rateLimits = [{ service: "dynamodb", perSecond: 10_000 }];
  const base = { files: [file], compose: true, state: join(folder, "state.db"), endpointUrl: server.url, rateLimits };
  const options = { ...base, onEvent: (event: StackEvent) => events.push(event) };
  let counted = 0;
  const names = () =>
    sandbox
      .tables()
      .map(({ description }) => description.TableName as string)
      .sort();
  const described = (name: string) => sandbox.table(REGION, name)?.description;
  const tagsOf = async (name: string) => {
    const { Tags = [] } = await dynamodb.listTagsOfResource({ ResourceArn: described(name)?.TableArn });
    return Object.fromEntries(
      Tags.filter(({ Key }) => !Key?.startsWith("evenkeel")).map(({ Key, Value }) => [Key, Value]),
    );
  };
  return {
    sandbox,
    url: server.url,
    dynamodb,
    folder,
    events,
    names,
    described,
    tagsOf,
    declare: (...objects: object[]) =>
      writeFileSync(file, objects.map((one) => dump(one, { noRefs: true })).join("---\n")),
    plan: (more: ApplyOptions = {}) => plan({ ...options, ...more }),
    apply: (more: ApplyOptions = {}) => apply({ ...options, ...more }),
    watch: (more: WatchOptions) => watch({ ...options, ...more }),
    destroy: (more: ApplyOptions = {}) =>
      destroy({ ...base, files: undefined, compose: undefined, ...more, addresses: ["*"] }),
    /** The writes since the last time that this was asked. */
    writes: () => {
      const calls = sandbox.calls.slice(counted);
      counted = sandbox.calls.length;
      return calls.filter(({ write }) => write).map(({ action }) => action);
    },
    /** The one table that has this partition key. */
    keyedBy: (key: string) => names().find((name) => described(name)?.KeySchema?.[0]?.AttributeName === key) ?? "",
    /** As Crossplane would have made it. */
    create: (TableName: string, key = "id") =>
      dynamodb.createTable({
        TableName,
        KeySchema: [{ AttributeName: key, KeyType: "HASH" }],
        AttributeDefinitions: [{ AttributeName: key, AttributeType: "S" }],
        BillingMode: "PAY_PER_REQUEST",
      }),
  };
}

export const keyed = (key: string) => ({ hashKey: key, attribute: [{ name: key, type: "S" }] });

export const actionsOf = ({ resources }: Awaited<ReturnType<typeof plan>>) =>
  Object.fromEntries(resources.map(({ address, action }) => [address.replace(/.*\./, ""), action]));
