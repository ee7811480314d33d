import { describe, expect, it } from "vitest";
import { checkReply } from "../../src/aws/replies.ts";
import { tablesSource } from "../../src/kinds/dynamodb/import/tables.ts";
import { CALLS } from "../../src/kinds/generated/calls.ts";
import type { Fault } from "../../src/sandbox/index.ts";
import { everythingIn } from "../../src/testing/inventory.ts";
import { SAMPLES } from "../conformance/samples.ts";
import { importFrom } from "../import/support.ts";
import { table } from "../support/cli.ts";
import { Rig } from "../support/rig.ts";

type Effect = Fault["effect"];

const ORDERS = [table("orders")];
const AWS_HEADERS = { "content-type": "application/x-amz-json-1.0", "x-amzn-requestid": "1" };
const page = (status: number): Effect => ({ proxy: { status, body: "<html><h1>Blocked</h1></html>" } });
const EMPTY_OBJECT: Effect = { proxy: { status: 200, body: "{}" } };

/** Corrupts the first reply to each action from now on. Returns the affected actions, and a function that stops it. */
function spoilEachAction(rig: Rig, effect: Effect) {
  const struck = new Set<string>();
  const when: Fault["match"]["when"] = ({ service, action }) =>
    !struck.has(service + action) && Boolean(struck.add(service + action));
  return { struck, undo: rig.sandbox.addFault({ match: { when }, effect, times: Infinity }) };
}

describe("a reply that is not AWS's whole answer", () => {
  it.for<Effect>([
    "empty-reply",
    "cut-reply",
    "stall",
    { proxy: { status: 200, body: "{}", headers: AWS_HEADERS } },
    { proxy: { status: 200, body: '{"Table":{}}', headers: AWS_HEADERS } },
    { proxy: { status: 204 } },
    { proxy: { status: 302 } },
    { proxy: { status: 404 } },
    page(200),
  ])("does not make destroy treat a table as deleted: %j", async (effect) => {
    const rig = new Rig();
    await rig.settle(ORDERS);
    rig.sandbox.addFault({ match: { action: "DescribeTable" }, effect });
    expect(await rig.destroy()).toMatchObject({ settled: true, writes: ["DeleteTable"] });
    expect(rig.sandbox.tables()).toEqual([]);
  });

  const samples = SAMPLES.filter(({ name }) =>
    /table whose settings change|policy is renamed|new organization|moves to a new unit|AWS names/.test(name),
  );
  it.for(samples)(
    "changes nothing in the life cycle of $name",
    async ({ versions: [manifests], schemas = [], options }) => {
      const live = async (effect: Effect | undefined) => {
        const rig = new Rig();
        for (const schema of schemas) rig.sandbox.addSchema(schema);
        const stages: unknown[] = [];
        const apply = () => rig.apply(manifests, options);
        for (const run of [apply, apply, () => rig.destroy(options)]) {
          const spoiling = effect && spoilEachAction(rig, effect);
          const { settled, problems, accepted } = await run();
          // A request that is sent again under its token is still one request.
          const requests = new Map(accepted.map(({ action, input }, at) => [input.ClientToken ?? at, action]));
          spoiling?.undo();
          expect(spoiling?.struck.size).not.toBe(0);
          stages.push({
            settled,
            problems,
            writes: [...requests.values()].sort(),
            left: everythingIn(rig.sandbox, options?.account),
          });
        }
        return stages;
      };
      const undisturbed = await live(undefined);
      expect(await live("empty-reply")).toEqual(undisturbed);
      expect(await live(EMPTY_OBJECT)).toEqual(undisturbed);
    },
  );

  it("does not make import leave anything out", async () => {
    const rig = new Rig();
    await rig.settle([table("orders", { tags: { team: "shop" }, pointInTimeRecovery: { enabled: true } })]);
    const { text } = await importFrom(rig, tablesSource);
    expect(text).toContain("team: shop");
    spoilEachAction(rig, "empty-reply");
    expect(await importFrom(rig, tablesSource)).toMatchObject({ text, failures: [] });
  });

  it.for([403, 502])("is reported with its status %i and the endpoint", async (status) => {
    const rig = new Rig();
    rig.sandbox.addFault({ match: { action: "DescribeTable" }, effect: page(status), times: Infinity });
    expect((await rig.apply(ORDERS)).problems).toContain(
      `DescribeTable: http://127.0.0.1 answered HTTP ${status} with an HTML page. Check any proxy`,
    );
  });
});

describe("the check of replies", () => {
  const check = (target: string, body: string, headers: Record<string, string>) => () =>
    checkReply(
      { protocol: "https:", hostname: "aws.test", headers: { "x-amz-target": target } },
      { statusCode: 200, headers, body: Buffer.from(body) },
    );

  it("knows what every read returns", () => {
    const reads = Object.values(CALLS)
      .flat()
      .filter((action) => /^(Describe|List|Get)/.test(action));
    // These are in the policy only because AWS calls them on our behalf.
    for (const action of reads.filter((name) => !/^(DescribeLimits|GetItem)$/.test(name)))
      expect(check(`AWSOrganizationsV20161128.${action}`, "{}", AWS_HEADERS), action).toThrow("a body that has no");
  });

  it("takes a reply with no members only from AWS, and no body only where AWS sends none", () => {
    expect(check("DynamoDB.GetItem", "{}", AWS_HEADERS)).not.toThrow();
    expect(check("DynamoDB.GetItem", "{}", {})).toThrow("not from AWS");
    expect(check("DynamoDB.GetItem", "", AWS_HEADERS)).toThrow("an empty body");
    expect(check("DynamoDB.TagResource", "", AWS_HEADERS)).not.toThrow();
    expect(check("DynamoDB.TagResource", "", {})).toThrow("an empty body");
    expect(check("Organizations.ListAccounts", '{"NextToken":"a"}', AWS_HEADERS)).not.toThrow();
    expect(check("CloudApiService.ListResources", '{"TypeName":"AWS::SQS::Queue"}', AWS_HEADERS)).not.toThrow();
  });
});
