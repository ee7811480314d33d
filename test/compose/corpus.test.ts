// Other people's Compositions, unedited.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, type TestContext, vi } from "vitest";
import { apply, destroy, plan } from "../../src/library/calls.ts";
import { formatDiagnostic, InvalidInput } from "../../src/manifests/diagnostic.ts";
import { readInput } from "../../src/stack/input.ts";
import { startGateway } from "../provider/support/gateway.ts";
import { CACHE_HOME, hasPrograms, providerBinary, startMoto } from "../provider/support/moto.ts";
import { outsiderOf } from "../provider/support/outsider.ts";
import { casesIn, compositionsOf, corpus, exampleOf, SETS } from "./support/corpus.ts";
import { composeStack } from "./support/stack.ts";

/** Each of these is one that the API server would refuse, or that Crossplane would never finish. */
const FAILING_EXAMPLES: Record<string, RegExp> = {
  "xamazonekss.cluster.awsblueprints.io": /version: expected one of 1.22/,
  "xamazonekss-subnet-labels.cluster.awsblueprints.io": /version: expected one of 1.22/,
  "irsa.awsblueprints.io": /resourceConfig.region: unknown field/,
  "subscriptionfilter.upbound.awsblueprints.io": /roleArnSelector: .* there is none in the files/,
};

/** The number of resources, or the errors. */
async function render(set: string, objects: readonly object[]): Promise<number | string> {
  const described = objects.map((value) => ({ value, file: "claim" }));
  const settings = {
    file: [compositionsOf(set)],
    described,
    compose: true,
    serve: ["*"],
    offline: true,
    state: join(tmpdir(), "none.db"),
  };
  try {
    const { resources, composites = [] } = await readInput(settings, "accept", { diagnostic() {}, skipped() {} });
    expect([composites.flatMap(({ problems }) => problems), resources.flatMap(({ fault }) => fault ?? [])]).toEqual([
      [],
      [],
    ]);
    return resources.length + composites.flatMap(({ skipped }) => skipped).length;
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    return error.diagnostics
      .filter(({ severity }) => severity === "error")
      .map(formatDiagnostic)
      .join("\n");
  }
}

const credentials = (apiVersion: string) => [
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
const UPJET = "aws.upbound.io/v1beta1";

describe.skipIf(!corpus)("of crossplane-on-eks", () => {
  it("every Composition renders, from its example claim or else a minimal one", async () => {
    const counts = { example: 0, minimal: 0 };
    for (const set of SETS)
      for (const { name, configs, example, minimal } of casesIn(set)) {
        const failure = FAILING_EXAMPLES[name];
        if (example && failure) expect(await render(set, [example, ...configs])).toMatch(failure);
        const from = example && !failure ? "example" : "minimal";
        expect([name, await render(set, [{ example, minimal }[from] ?? {}, ...configs])]).toEqual([
          name,
          expect.toSatisfy((count) => count > 0),
        ]);
        counts[from]++;
      }
    expect(counts).toEqual({ example: 34, minimal: 24 });
  });

  it.for([
    ["aws-provider", "aws.crossplane.io/v1beta1", ["dynamodb"], 5],
    ["upbound-aws-provider", UPJET, ["databases/dynamodb", "dynamodbtable.yaml"], 6],
  ] as const)(
    "the DynamoDB claims of %s are applied, are then quiet, and are destroyed",
    async ([set, config, examples, count], test) => {
      const stack = await composeStack(test);
      const input = {
        files: [compositionsOf(set), ...examples.map((one) => exampleOf(set, one))],
        manifests: credentials(config),
      };
      expect((await stack.apply(input)).resources.map(({ problems }) => problems)).toEqual(Array(count).fill([]));
      expect([stack.writes(), stack.names().length]).toEqual([Array(count).fill("CreateTable"), count]);
      expect((await stack.apply(input)).settled).toBe(true);
      expect(stack.writes()).toEqual([]);
      await stack.destroy({ manifests: input.manifests });
      expect(stack.names()).toEqual([]);
    },
  );

  async function onMoto({ onTestFinished }: TestContext) {
    const moto = await startMoto({ MOTO_IAM_LOAD_MANAGED_POLICIES: "true" });
    const [gateway, folder] = [await startGateway(moto.url), mkdtempSync(join(tmpdir(), "evenkeel-"))];
    vi.stubEnv("XDG_CACHE_HOME", CACHE_HOME);
    onTestFinished(async () => {
      gateway.stop();
      await moto.stop();
      rmSync(folder, { recursive: true });
    });
    const options = {
      state: join(folder, "state.db"),
      endpointUrl: gateway.url,
      awsProvider: providerBinary(),
      manifests: credentials(UPJET),
    };
    const writes = () => gateway.calls.splice(0).flatMap(({ isWrite, action }) => (isWrite ? action : []));
    return { options, writes, outsider: outsiderOf(moto.url, "us-west-2") };
  }

  it.skipIf(!hasPrograms)(
    "the SQS, SNS and KMS claims are applied, are then quiet, and are destroyed",
    async (test) => {
      const { options, writes, outsider } = await onMoto(test);
      const set = "upbound-aws-provider";
      const examples = ["sqs", "sns", "kms", "sns-sqs"].map((name) => exampleOf(set, `${name}.yaml`));
      const input = { ...options, files: [compositionsOf(set), ...examples], compose: true, serve: ["*"] };
      const inMoto = async () =>
        JSON.stringify([
          await outsider.json("sqs", "AmazonSQS.ListQueues", {}),
          await outsider.query("sns", "ListSubscriptions"),
          await outsider.query("sns", "ListTopics"),
          await outsider.query("iam", "ListRoles"),
          await outsider.json("kms", "TrentService.ListAliases", {}),
        ]);

      expect((await apply(input)).resources.map(({ problems }) => problems)).toEqual(Array(12).fill([]));
      expect(
        writes()
          .filter((action) => /^(Create|Subscribe)/.test(action))
          .sort(),
      ).toEqual(
        "CreateAlias CreateKey CreateQueue CreateQueue CreateRole CreateRole CreateTopic CreateTopic Subscribe".split(
          " ",
        ),
      );
      expect(await inMoto()).toMatch(/"Endpoint":"arn:aws:sqs:us-west-2:\d+:sns-sqs-test-sns-sqs-\w{5}"/);
      expect((await plan(input)).resources.flatMap(({ changes }) => changes)).toEqual([]);
      expect([(await apply(input)).settled, writes()]).toEqual([true, []]);

      expect((await destroy({ ...options, addresses: ["*"] })).settled).toBe(true);
      expect(await inMoto()).not.toContain("test-");
      expect(writes()).toContain("ScheduleKeyDeletion");
    },
  );
});
