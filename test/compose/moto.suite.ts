// Other people's claims for provider-backed kinds. The provider sleeps for minutes, so `npm run test:provider` runs this.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { apply, destroy, plan } from "../../src/library/calls.ts";
import { type Fault, startGateway } from "../provider/support/gateway.ts";
import { CACHE_HOME, hasPrograms, providerBinary, startMoto } from "../provider/support/moto.ts";
import { outsiderOf } from "../provider/support/outsider.ts";
import { compositionsOf, corpus, credentials, exampleOf, UPJET } from "./support/corpus.ts";

/** moto accepts a topic's feedback attributes, and never returns them. AWS does. */
function returningFeedbackAttributes(): Fault {
  const entries = new Map<string | null, string>();
  return async ({ action, text }, forward) => {
    const form = new URLSearchParams(text.slice(text.indexOf(" ") + 1));
    const [topic, name] = [form.get("TopicArn"), form.get("AttributeName")];
    if (action === "SetTopicAttributes" && name?.includes("Feedback"))
      entries.set(
        topic,
        `${entries.get(topic) ?? ""}<entry><key>${name}</key><value>${form.get("AttributeValue")}</value></entry>`,
      );
    if (action !== "GetTopicAttributes") return undefined;
    const reply = await forward();
    return { ...reply, body: String(reply.body).replace("</Attributes>", `${entries.get(topic) ?? ""}$&`) };
  };
}

it.skipIf(!hasPrograms || !corpus)(
  "the SQS, SNS and KMS claims of crossplane-on-eks are applied, are then quiet, and are destroyed",
  async ({ onTestFinished }) => {
    const moto = await startMoto({ MOTO_IAM_LOAD_MANAGED_POLICIES: "true" });
    const [gateway, folder] = [await startGateway(moto.url), mkdtempSync(join(tmpdir(), "evenkeel-"))];
    onTestFinished(async () => {
      gateway.stop();
      await moto.stop();
      rmSync(folder, { recursive: true });
    });
    vi.stubEnv("XDG_CACHE_HOME", CACHE_HOME);
    gateway.faults.add(returningFeedbackAttributes());
    const writes = () => gateway.calls.splice(0).flatMap(({ isWrite, action }) => (isWrite ? action : []));
    const outsider = outsiderOf(moto.url, "us-west-2");
    const inMoto = async () =>
      JSON.stringify([
        await outsider.json("sqs", "AmazonSQS.ListQueues", {}),
        await outsider.query("sns", "ListSubscriptions"),
        await outsider.query("sns", "ListTopics"),
        await outsider.query("iam", "ListRoles"),
        await outsider.json("kms", "TrentService.ListAliases", {}),
      ]);
    const set = "upbound-aws-provider";
    const options = {
      state: join(folder, "state.db"),
      endpointUrl: gateway.url,
      awsProvider: providerBinary(),
      manifests: credentials(UPJET),
    };
    const examples = ["sqs", "sns", "kms", "sns-sqs"].map((name) => exampleOf(set, `${name}.yaml`));
    const input = { ...options, files: [compositionsOf(set), ...examples], compose: true, serve: ["*"] };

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
