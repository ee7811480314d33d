import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { CloudHarness, failed, SUCCESS, set, WIDGET_SCHEMA } from "./cloud-harness.ts";
import { expectRefusal, INVALID } from "./harness.ts";

const QUEUE = "AWS::SQS::Queue";

function folderOf(files: Record<string, string>): string {
  const folder = mkdtempSync(join(tmpdir(), "evenkeel-schemas-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

describe("the default schemas", () => {
  it("model a queue", async () => {
    const queues = new CloudHarness().type(QUEUE);
    const url = await queues.created({ QueueName: "jobs", Tags: [{ Key: "a", Value: "1" }] });
    expect(url).toBe("https://sqs.us-east-1.amazonaws.com/123456789012/jobs");
    expect(await queues.update(url, set("/DelaySeconds", 5))).toMatchObject(SUCCESS);
    expect(await queues.read(url)).toMatchObject({ DelaySeconds: 5, Arn: expect.stringMatching(/^arn:aws:sqs:/) });
    expect(await queues.create({ QueueName: "jobs" })).toMatchObject(failed("AlreadyExists"));
    await expectRefusal(queues.update(url, set("/FifoQueue", true)), "NotUpdatableException", "FifoQueue");
    await expectRefusal(queues.start({ Delay: 5 }), INVALID, "extraneous key [Delay]");
  });

  it("know which types do not exist, and one that cannot be provisioned", async () => {
    const harness = new CloudHarness();
    await expectRefusal(harness.type("AWS::SQS::queue").start({}), "TypeNotFoundException", "cannot be found");
    await expectRefusal(harness.describeType("AWS::SQS::Stack"), "TypeNotFoundException", "cannot be found", 404);
    await expectRefusal(harness.type("AWS::AppMesh::Mesh").start({}), "UnsupportedActionException", "CREATE");
  });
});

describe("a directory of schemas", () => {
  it("replaces the defaults, except for the types with a service behind them", async () => {
    const typeName = "Test::Shop::Gadget";
    const harness = new CloudHarness({
      schemas: folderOf({ "Test_Shop_Gadget.json": JSON.stringify({ ...WIDGET_SCHEMA, typeName }) }),
    });
    expect(await harness.type(typeName).created({ Name: "a" })).toBe("a");
    expect((await harness.describeType("AWS::DynamoDB::Table")).ProvisioningType).toBe("FULLY_MUTABLE");
    await expectRefusal(harness.type(QUEUE).start({}), "TypeNotFoundException", QUEUE);
  });

  it("is refused when it is empty, and names a file that is broken", async () => {
    expect(() => new CloudHarness({ schemas: folderOf({}) })).toThrow("holds no .json files");
    const harness = new CloudHarness({ schemas: folderOf({ "aws-sqs-queue.json": "{" }) });
    await expectRefusal(harness.type(QUEUE).start({}), "InternalFailure", "aws-sqs-queue.json", 500);
  });
});
