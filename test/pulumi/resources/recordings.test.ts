import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { compileSchema } from "../../../src/kinds/cloudcontrol/schema/type-schema.ts";
import { sameJson } from "../../../src/model/json.ts";
import { tokenOf, toPulumi } from "../../../src/pulumi/names/index.ts";
import { withoutSecrets } from "../../../src/pulumi/names/plain.ts";
import { Secret } from "../../../src/pulumi/values.ts";
import { resource } from "../../support/cloud-control.ts";
import { findThirdPartyData } from "../../support/third-party-data.ts";
import { PulumiRig, Stack } from "./stack.ts";

const file = findThirdPartyData("cloudcontrol-recordings.jsonl");
const schemas = findThirdPartyData("cloudformation-schemas");

it.skipIf(!file || !schemas)(
  "the recordings refresh with no more false drift than plan shows",
  { timeout: 300_000 },
  async () => {
    const lines = readFileSync(file ?? "", "utf8")
      .trim()
      .split("\n");
    const recordings = lines.map((line) => JSON.parse(line));
    // Recordings repeat identifiers, so each is served under its position.
    class Replay extends PulumiRig {
      override async transmit(request) {
        if (!request.headers["x-amz-target"]?.endsWith("GetResource")) return super.transmit(request);
        const { Identifier } = JSON.parse(new TextDecoder().decode(request.body));
        const live = recordings[Identifier]?.live;
        const reply = live
          ? { ResourceDescription: { Identifier, Properties: JSON.stringify(live) } }
          : { __type: "ResourceNotFoundException" };
        return { response: { statusCode: live ? 200 : 400, headers: {}, body: Buffer.from(JSON.stringify(reply)) } };
      }
    }
    const stack = new Stack(new Replay({ rateLimits: false }));
    const compiled = new Map();
    for (const typeName of new Set<string>(recordings.map((one) => one.typeName))) {
      const document = JSON.parse(readFileSync(join(schemas ?? "", `${typeName.replaceAll("::", "_")}.json`), "utf8"));
      stack.rig.sandbox.addSchema(document);
      compiled.set(typeName, compileSchema(document));
    }

    const plans = await stack.rig.plan(
      recordings.map(({ typeName, declared }, at) =>
        resource(`case-${at}`, typeName, JSON.stringify(declared), {
          annotations: { "crossplane.io/external-name": String(at) },
          spec: { managementPolicies: ["Observe"] },
        }),
      ),
    );
    const byPlan = recordings.flatMap((_, at) => (plans[at]?.changes.length ? at : []));
    const byRefresh: number[] = [];
    const byDiff: number[] = [];
    const { error } = await stack.run(async (provider) => {
      for (const [at, { typeName, declared }] of recordings.entries()) {
        const [call, news] = [stack.call(`case-${at}`, tokenOf(typeName)), toPulumi(compiled.get(typeName), declared)];
        const old = await provider.read({
          ...call,
          old: { id: String(at), inputs: news, outputs: { __inputs: new Secret(news) } },
        });
        if (!old) throw new Error(`case ${at} counts as deleted`);
        if (!sameJson(withoutSecrets(old.inputs ?? {}), news)) byRefresh.push(at);
        if ((await provider.diff({ ...call, old, news, ignoreChanges: [] })).hasChanges) byDiff.push(at);
      }
    });
    expect(error).toBeUndefined();
    const real = (flagged: number[]) => flagged.filter((at) => recordings[at].drifted.length > 0);
    expect(byRefresh.filter((at) => !byPlan.includes(at))).toEqual([]);
    expect(byDiff).toEqual(byRefresh);
    expect(real(byDiff)).toEqual(real([...recordings.keys()]));
  },
);
