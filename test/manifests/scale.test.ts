import { describe, expect, it } from "vitest";
import { resolvePatterns } from "../../src/model/address.ts";
import { callsDuring } from "../support/call-count.ts";
import { CliFolder } from "../support/cli.ts";
import { ref } from "../support/cloud-control.ts";
import { type Extras, ON_DEMAND, replica, table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";
import { load } from "./load.ts";

const ours = (name: string, fields: object = {}, extras: Extras = {}) => ({
  ...table({ ...ON_DEMAND, ...fields }, { name, ...extras }),
  apiVersion: "dynamodb.evenkeel.dev/v1beta1",
});
const within = (namespace: string, object: { metadata: object }) => ({
  ...object,
  metadata: { ...object.metadata, namespace },
});
const user = (at: number, target: string) => ours(`user-${at}`, { tags: { source: ref(`${target}#arn`) } });
const follower = (at: number, target: string) =>
  ours(`user-${at}`, {}, { annotations: { "evenkeel.dev/depends-on": target } });
const source = (at: number) => table(ON_DEMAND, { name: `source-${at}`, labels: { tier: "main", shard: `${at}` } });
const replicaOf = (at: number, fields: object) => ({
  ...replica("us-east-1", { globalTableArnRef: undefined, ...fields }),
  metadata: { name: `replica-${at}` },
});
const selecting = (at: number, matchLabels: object) => replicaOf(at, { globalTableArnSelector: { matchLabels } });
const range = (size: number) => Array.from({ length: size }, (_, at) => at);

/** Each gives the objects to add for one step in size, and what is said of each step. */
const SHAPES: [string, (at: number) => object[], RegExp?][] = [
  ["a value from one resource", (at) => [user(at, "table/hub")]],
  ["a short depends-on", (at) => [follower(at, "hub")]],
  ["a pattern in depends-on", (at) => [source(at), follower(at, `s*-${at}`)]],
  [
    "a short name that every namespace has",
    (at) => [ours("orders"), user(at, "orders")].map((one) => within(`n${at}`, one)),
  ],
  ["an ambiguous name", (at) => [within(`n${at}`, ours("orders")), user(at, "orders")], /could mean .*, and \d+ more/],
  ["a misspelt address", (at) => [source(at), user(at, `table/suorce-${at}`)], /suorce-(\d+),.*"table\/source-\1"/],
  [
    "a misspelt reference",
    (at) => [source(at), replicaOf(at, { globalTableArnRef: { name: `suorce-${at}` } })],
    /suorce-(\d+),.*"source-\1"/,
  ],
  ["a selector with one match", (at) => [source(at), selecting(at, { tier: "main", shard: `${at}` })]],
  ["a selector with many matches", (at) => [source(at), selecting(at, { tier: "main" })], /and \d+ more. It takes/],
  [
    "a ProviderConfig of its own",
    (at) => [
      { apiVersion: "aws.upbound.io/v1beta1", kind: "ProviderConfig", metadata: { name: `c${at}` }, spec: CONFIG },
      table(ON_DEMAND, { name: `user-${at}`, spec: { providerConfigRef: { name: `c${at}` } } }),
    ],
  ],
  [
    "a reference to a skipped kind",
    (at) => [
      { apiVersion: "kms.aws.upbound.io/v1beta1", kind: "Key", metadata: { name: `k${at}` } },
      ours(`user-${at}`, { serverSideEncryption: { enabled: true, kmsKeyArnRef: { name: `k${at}` } } }),
    ],
  ],
];
const CONFIG = { credentials: { source: "IRSA" } };

describe("four times as many", () => {
  it.each(SHAPES)("resources that each use %s take about four times the work", async (_name, step, message) => {
    const workFor = (size: number) =>
      callsDuring(() => {
        const { messages } = load([ours("hub"), ...range(size).flatMap(step)]);
        expect(messages).toEqual(message ? range(size).map(() => expect.stringMatching(message)) : []);
      });
    expect((await workFor(240)) / (await workFor(60))).toBeLessThan(4.8);
  });

  it("resources take about four times the work to plan, when all use one and another uses all", async () => {
    const workFor = (size: number) => {
      const annotations = {
        "evenkeel.dev/depends-on": range(size)
          .map((at) => `user-${at}`)
          .join(),
      };
      const manifests = [ours("hub"), ...range(size).map((at) => user(at, "hub")), ours("last", {}, { annotations })];
      return callsDuring(async () =>
        expect(await new Rig({ rateLimits: false }).plan(manifests)).toHaveLength(size + 2),
      );
    };
    expect((await workFor(160)) / (await workFor(40))).toBeLessThan(4.4);
  });

  it("addresses in flags take about four times the work", async () => {
    const workFor = (size: number) => {
      const known = range(size).map((at) => `dynamodb.Table/t${at}-a`);
      const flags = range(size).flatMap((at) => [`t${at}-a`, `t${at}-*`]);
      return callsDuring(() => expect([...resolvePatterns(flags, known, "here")]).toEqual(known));
    };
    expect((await workFor(400)) / (await workFor(100))).toBeLessThan(5.5);
  });
});

it("validate names the nearest address for each of many misspelt ones", async (test) => {
  const cli = new CliFolder(test);
  cli.declare(...range(300).flatMap((at) => [source(at), user(at, `table/sourse-${at}`)]));
  const { stderr } = await cli.exits(1, "validate", "-f", "tables.yaml");
  expect(stderr.match(/sourse-(\d+), which is not in the files. Did you mean "table\/source-\1"/g)).toHaveLength(300);
});
