import { join } from "node:path";
import { apply, dynamodb, plan, secret, setRegion } from "evenkeel";
import { Queue } from "evenkeel/aws/sqs";
import { describe, expect, it } from "vitest";
import { withSandbox } from "../support/cli.ts";

const KEYS = { hashKey: "id", attribute: [{ name: "id", type: "S" }], billingMode: "PAY_PER_REQUEST" };
const ARN = "arn:aws:dynamodb:eu-west-1:123456789012:table/orders";

describe.concurrent("a program's exports", () => {
  it("are printed by apply as text and as JSON, but for code, constants and what looks like a password", async (test) => {
    const { cli } = await withSandbox(test);
    cli.write(
      "infra.ts",
      `import { dynamodb, setRegion } from "evenkeel";
      setRegion("eu-west-1");
      export const orders = new dynamodb.Table("orders", ${JSON.stringify(KEYS)});
      export const tables = [orders], make = () => orders, cache = new Map();
      export const arn = orders.arn, misspelt = orders.arnn, escape = \`\\u001b[2J\${orders.id}\`;
      export const pin = "hunter2", login = { host: orders.id, user: "app", password: pin, url: \`pg://app:\${pin}@\${orders.id}\` };
      export default { details: { path: \`table/\${orders.id}\`, replicas: [0] } };`,
    );
    const { stdout, stderr } = await cli.ok("apply", "-f", "infra.ts", "--yes", "--json");
    const details = { path: "table/orders", replicas: [0] };
    const login = { host: "orders", user: "app", password: "(sensitive)", url: "(sensitive)" };
    expect(JSON.parse(stdout).outputs).toEqual({ arn: ARN, escape: "\u001b[2Jorders", details, login });
    expect(stdout + stderr).not.toContain("hunter2");
    expect(stderr.match(/warning: .*/g).sort()).toEqual([
      expect.stringContaining("the export cache is not shown"),
      expect.stringMatching(/the export misspelt is not shown: .* Did you mean "arn"\?/),
      expect.stringContaining("the export pin is not shown: it holds no output"),
    ]);
    // With nothing to change there is no prompt, and the outputs are printed all the same.
    const again = await cli.ok("apply", "-f", "infra.ts");
    expect(again.stdout).toContain(`\n  arn: "${ARN}"\n`);
    expect(again.stdout).not.toContain("\u001b");
  });

  it("that a Cloud Control schema rules out are reported before anything is written", async (test) => {
    const { cli, writes } = await withSandbox(test);
    cli.write(
      "infra.ts",
      `import { Queue } from "evenkeel/aws/sqs";
      const jobs = new Queue("jobs", {}, { region: "eu-west-1" });
      export const arn = jobs.Arn, links = { url: jobs.QueueUrll };`,
    );
    // With no terminal, an apply stops at its prompt.
    for (const { stderr } of [await cli.ok("plan", "-f", "infra.ts"), await cli.exits(1, "apply", "-f", "infra.ts")])
      expect(stderr.match(/warning: .*/g)).toEqual([expect.stringMatching(/export links .* Did you mean "QueueUrl"/)]);
    expect(writes()).toEqual([]);
  });

  it("conceal a secret, text that holds it, and an output that has taken it", async (test) => {
    const { url, cli, sandbox } = await withSandbox(test);
    const raw = "correct-horse-battery";
    const program = () => {
      const password = secret(raw);
      const orders = new dynamodb.Table("orders", { ...KEYS, region: "eu-west-1", tags: { password, team: "shop" } });
      const hidden = [
        password,
        `user:${password}@${orders.id}`,
        `user:${raw}`,
        orders.tagsAll.password,
        secret(orders.arn),
      ];
      return { hidden, tags: orders.tagsAll, arn: orders.arn };
    };
    const { outputs } = await apply({ endpointUrl: url, state: join(cli.folder, "state.db"), program });
    expect(sandbox.table("eu-west-1", "orders")?.tags.password).toBe(raw);
    expect(outputs).toEqual({
      hidden: Array(5).fill("(sensitive)"),
      tags: expect.objectContaining({ password: "(sensitive)", team: "shop" }),
      arn: ARN,
    });
  });

  it("are returned by the library, with null for a resource that was not made", async (test) => {
    const { url, cli, sandbox } = await withSandbox(test);
    const error = { code: "AccessDeniedException", message: "no" };
    sandbox.addFault({ match: { action: "CreateTable", region: "us-east-1" }, effect: { error }, times: 100 });
    const program = async () => ({
      made: new dynamodb.Table("orders", { ...KEYS, region: "eu-west-1" }).arn,
      denied: `${new dynamodb.Table("carts", { ...KEYS, region: "us-east-1" }).arn}/index/*`,
    });
    const { settled, outputs } = await apply({ endpointUrl: url, state: join(cli.folder, "state.db"), program });
    expect([settled, outputs]).toEqual([false, { made: ARN, denied: null }]);
  });
});

describe.concurrent("setRegion", () => {
  it("serves the resources of its own program that give no region", async (test) => {
    const { url, cli, sandbox } = await withSandbox(test);
    const applyIn = (region: string) =>
      apply({
        endpointUrl: url,
        state: join(cli.folder, `${region}.db`),
        program: async () => {
          setRegion(region);
          await new Promise(setImmediate);
          new dynamodb.Table("orders", KEYS);
          new Queue("jobs", {});
          new dynamodb.Table(`of-${region}`, { ...KEYS, region: "us-west-2" });
        },
      });
    await Promise.all([applyIn("eu-west-1"), applyIn("eu-north-1")]);
    const writes = sandbox.calls.filter(({ write }) => write).map(({ action, region }) => `${action} ${region}`);
    expect(writes.sort()).toEqual([
      "CreateResource eu-north-1",
      "CreateResource eu-west-1",
      "CreateTable eu-north-1",
      "CreateTable eu-west-1",
      "CreateTable us-west-2",
      "CreateTable us-west-2",
    ]);
  });

  it.for([
    ["an unset variable", () => setRegion(undefined), "setRegion takes a region"],
    ["a second region", () => ["eu-west-1", "us-east-1"].map((region) => setRegion(region)), "is already eu-west-1"],
    ["coming too late", () => [new Queue("jobs", {}), setRegion("eu-west-1")], "a call to setRegion before it"],
    ["a misspelling", () => [setRegion("eu-wets-1"), new Queue("jobs", {})], "is not an AWS region"],
  ])("is stopped by %s, before any call", async ([, program, message], test) => {
    const { url, cli, sandbox } = await withSandbox(test);
    await expect(plan({ endpointUrl: url, state: join(cli.folder, "state.db"), program })).rejects.toThrow(message);
    expect(sandbox.calls).toEqual([]);
  });
});
