// Other people's Compositions, unedited.

import { readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { formatDiagnostic, InvalidInput } from "../../src/manifests/diagnostic.ts";
import { readInput } from "../../src/stack/input/read.ts";
import { casesIn, compositionsOf, corpus, credentials, exampleOf, SETS, UPJET } from "./support/corpus.ts";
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
    expect(counts).toEqual({ example: 35, minimal: 23 });
  });

  const claimsIn = (set: string, folder: string) =>
    corpus ? readdirSync(exampleOf(set, folder)).map((file) => [set, join(folder, file)]) : [];

  it.concurrent.for([
    ...claimsIn("aws-provider", "dynamodb"),
    ...claimsIn("upbound-aws-provider", "databases/dynamodb"),
    ["upbound-aws-provider", "dynamodbtable.yaml"],
  ])("the DynamoDB claim %s/%s is applied, is then quiet, and is destroyed", async ([set = "", file = ""], test) => {
    const stack = await composeStack(test);
    const manifests = credentials(set === "aws-provider" ? "aws.crossplane.io/v1beta1" : UPJET);
    const input = { files: [compositionsOf(set), exampleOf(set, file)], manifests };
    expect((await stack.apply(input)).resources).toMatchObject([{ problems: [], outcome: "settled" }]);
    expect([stack.writes(), stack.names().length]).toEqual([["CreateTable"], 1]);
    expect((await stack.apply(input)).settled).toBe(true);
    expect(stack.writes()).toEqual([]);
    await stack.destroy({ manifests });
    expect(stack.names()).toEqual([]);
  });
});
