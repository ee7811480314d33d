import { join } from "node:path";
import { apply, cloudcontrol, plan, setRegion } from "evenkeel";
import { Bucket, BucketPolicy } from "evenkeel/aws/s3";
import { Topic } from "evenkeel/aws/sns";
import { Queue } from "evenkeel/aws/sqs";
import { describe, expect, it, type TestContext } from "vitest";
import { collect } from "../../src/program/collect.ts";
import { readResources } from "../../src/stack/input/read.ts";
import { OperatorRig } from "../operator/operator-rig.ts";
import { withSandbox } from "../support/cli.ts";

const PLAIN = "cloudcontrol.Resource/jobs";
const QUEUE = `${PLAIN}.sqs-queue`;
const TOPIC = `${PLAIN}.sns-topic`;
const HEAD = `import { setRegion } from "evenkeel"; import { Topic } from "evenkeel/aws/sns"; import { Queue } from "evenkeel/aws/sqs";
setRegion("eu-west-1");`;

// Neither has a name in AWS, so nothing but its address ties it to its record.
const queue = () => new Queue("jobs", {});
const topic = () => new Topic("jobs", {});

async function bed(test: TestContext) {
  const { sandbox, url, cli, writes } = await withSandbox(test);
  const optionsOf = (parts: (() => unknown)[]) => ({
    endpointUrl: url,
    state: join(cli.folder, "state.db"),
    program: () => {
      setRegion("eu-west-1");
      return parts.map((part) => part()).at(-1);
    },
  });
  /** Applies with every consent, and gives the calls of each address. */
  const calls = async (...parts: (() => unknown)[]) => {
    const result = await apply({ ...optionsOf(parts), prune: true, allowDestroy: ["*"] });
    expect(result.settled).toBe(true);
    return Object.fromEntries(result.resources.map(({ address, calls }) => [address, calls]));
  };
  return { sandbox, cli, writes, optionsOf, calls };
}

describe.concurrent("Cloud Control resources that share a name", () => {
  it("keep their addresses as the second is added, the order changes, and the first goes and comes back", async (test) => {
    const { calls, writes } = await bed(test);
    expect(await calls(queue)).toEqual({ [PLAIN]: ["CreateResource"] });
    expect(await calls(topic, queue)).toEqual({ [PLAIN]: [], [TOPIC]: ["CreateResource"] });
    expect(await calls(queue, topic)).toEqual({ [PLAIN]: [], [TOPIC]: [] });
    expect(await calls(topic)).toEqual({ [PLAIN]: ["DeleteResource"], [TOPIC]: [] });
    expect(await calls(topic, queue)).toEqual({ [QUEUE]: ["CreateResource"], [TOPIC]: [] });
    expect(writes()).toEqual(["CreateResource", "CreateResource", "DeleteResource", "CreateResource"]);
  });

  it("get the same addresses in either order, whichever constructor declares them", async (test) => {
    const { optionsOf } = await bed(test);
    const generic = () => new cloudcontrol.Resource("jobs", { typeName: "AWS::SNS::Topic", desiredState: {} });
    const addresses = async (...parts) => (await plan(optionsOf(parts))).resources.map(({ address }) => address);
    expect([await addresses(queue, topic), await addresses(generic, queue)]).toEqual([
      [QUEUE, TOPIC],
      [TOPIC, QUEUE],
    ]);
  });

  it("are each the target of their own outputs, dependsOn, exports and address", async (test) => {
    const { optionsOf, sandbox } = await bed(test);
    let declared = [];
    const options = optionsOf([
      () => {
        const [first, second] = [queue(), topic()];
        declared = [first, second];
        // biome-ignore lint/suspicious/noTemplateCurlyInString: this text must not be taken for a reference
        const text = "${ref:cloudcontrol.Resource/jobs#id}";
        const Tags = Object.entries({ queue: first.Arn, text }).map(([Key, Value]) => ({ Key, Value }));
        new Topic("user", { DisplayName: second.TopicArn, Tags }, { dependsOn: [first] });
        return { queue: first.Arn, topic: second.TopicArn };
      },
    ]);
    const { outputs } = await apply(options);
    expect(outputs).toEqual({ queue: expect.stringContaining(":sqs:"), topic: expect.stringContaining(":sns:") });
    const sent = sandbox.calls.findLast(({ action }) => action === "CreateResource")?.input.DesiredState;
    expect(JSON.parse(String(sent))).toMatchObject({
      DisplayName: outputs.topic,
      Tags: expect.arrayContaining([
        { Key: "queue", Value: outputs.queue },
        { Key: "text", Value: `\${ref:${PLAIN}#id}` },
      ]),
    });
    expect(declared.map(({ address }) => address)).toEqual([QUEUE, TOPIC]);
  });

  it("leave the plain name to the one that the other uses, so that adding a policy renames no bucket", async (test) => {
    const { calls } = await bed(test);
    const site = () => new BucketPolicy("site", { Bucket: new Bucket("site", {}).id, PolicyDocument: {} });
    expect(Object.keys(await calls(site))).toEqual([
      "cloudcontrol.Resource/site",
      "cloudcontrol.Resource/site.s3-bucketpolicy",
    ]);
  });

  it("keep the names in an operator's records, in the namespace of the cluster's context", async () => {
    const address = "cloudcontrol.Resource/shop/jobs";
    const record = { address, manifest: { spec: { forProvider: { typeName: "AWS::SNS::Topic" } } } };
    const read = async () => ({ exists: true, list: async () => [{ record }], close: async () => undefined });
    const described = await collect(() => [setRegion("eu-west-1"), queue(), topic()]);
    const log = { diagnostic: () => undefined, skipped: () => undefined };
    const { resources } = await readResources({ described, operator: { namespace: "shop", read } }, log);
    expect(resources.map((resource) => resource.address)).toEqual([`${address}.sqs-queue`, address]);
  });

  it("are still duplicates if they have one type", async (test) => {
    const { optionsOf } = await bed(test);
    await expect(plan(optionsOf([queue, topic, topic]))).rejects.toThrow(`${TOPIC} is already declared`);
  });

  it("are refused by an offline synth if none of them would keep the name", async (test) => {
    const { cli } = await bed(test);
    cli.write("infra.ts", `${HEAD}\nnew Queue("jobs", {});\nnew Topic("jobs", {});`);
    const { stdout, stderr } = await cli.exits(1, "synth", "-f", "infra.ts");
    expect([stdout, stderr]).toEqual(["", expect.stringMatching(/infra\.ts:4: error: .*--cluster.*"jobs\.sns-topic"/)]);
  });

  it("get names that Kubernetes takes from synth, and a cluster deletes nothing when such a name changes", async (test) => {
    const { cli } = await bed(test);
    const synth = async (...lines: string[]) => {
      cli.write("infra.ts", [HEAD, ...lines].join("\n"));
      const { stdout, stderr } = await cli.ok("synth", "-f", "infra.ts", "--json");
      return { items: JSON.parse(stdout).items, stderr };
    };
    const pair = (name: string) => `new Topic("${name}", { DisplayName: new Queue("${name}", {}).QueueName });`;
    const { items, stderr } = await synth(pair("jobs"), pair("a".repeat(253)), 'new Queue("My_Queue", {});');
    const subdomain = expect.stringMatching(/^(?=.{1,253}$)[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)*$/);
    const names = new Set(items.map(({ metadata }) => metadata.name));
    expect([...names]).toEqual(["jobs", "jobs.sns-topic", subdomain, subdomain, "My_Queue"]);
    expect(stderr).toMatch(/infra\.ts:3: warning: .*"jobs\.sns-topic"/);
    expect(stderr).toMatch(/infra\.ts:5: warning: Kubernetes refuses the name "My_Queue"/);

    const rig = new OperatorRig();
    test.onTestFinished(() => rig.stop());
    rig.start();
    rig.apply(items[0], items[1]);
    await rig.wait();
    // The queue goes, so the topic takes the plain name, and its old object is pruned.
    rig.apply(...(await synth('new Topic("jobs", {});')).items);
    rig.remove(items[1]);
    await rig.wait();
    expect(rig.writes()).toEqual(["CreateResource", "CreateResource"]);
    expect(rig.stateOf(items[1])).toContain("evenkeel.dev/protect");
  });
});
