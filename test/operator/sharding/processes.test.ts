import { describe, expect, it } from "vitest";
import { eventually } from "../../support/cli.ts";
import { prefix } from "../cluster.ts";
import { withCluster } from "../setup.ts";
import { accountId, callerOf, configsOf, tableIn, vpcIn } from "./accounts.ts";
import { processesOn } from "./processes.ts";

const NUMBERS = [1, 2, 3, 4, 5, 6];
const vpcs = (round: string) => NUMBERS.map((number) => vpcIn(number, `${round}-${number}`));

describe.skipIf(!prefix)("real processes that shard by account", () => {
  const setupOf = withCluster({ values: ["shardBy=account"] });

  it.concurrent("survive a kill and a freeze in the middle of creates, with no duplicate and one writer at a time", async (test) => {
    const setup = await processesOn(setupOf, test);
    const writes = setup.recordWrites();
    const [killed, frozen, survivor] = [await setup.spawn(), await setup.spawn(), await setup.spawn()];
    await setup.apply(...configsOf(...NUMBERS), ...NUMBERS.map((number) => tableIn(number, `table-${number}`)));
    await setup.expectEachMadeOnce();
    await setup.balanced(killed, frozen, survivor);

    // Each signal comes once AWS has a create, and before the process has the reply.
    for (const [{ name, child }, signal] of [
      [killed, "SIGKILL"],
      [frozen, "SIGSTOP"],
    ] as const) {
      const when = (call) => callerOf(call) === name && child.kill(signal);
      setup.sandbox.addFault({ match: { action: "CreateResource", when }, effect: "lose-reply" });
    }
    const users = NUMBERS.map((number) =>
      tableIn(number, `user-${number}`, { tags: { vpc: `\${ref:a-${(number % 6) + 1}#id}` } }),
    );
    await setup.apply(...vpcs("a"), ...vpcs("b"), ...users);
    await setup.balanced(survivor);
    frozen.child.kill("SIGCONT");
    await frozen.logs("deposed");
    await setup.balanced(frozen, survivor);
    await setup.expectEachMadeOnce();

    setup.expectOneWriterAtATime(writes);
    expect(new Set(writes.map(({ name }) => name)).size).toBe(3);
    const tagged = setup.sandbox.tables().flatMap(({ tags }) => tags.vpc ?? []);
    const ids = await Promise.all(
      NUMBERS.map(async (number) => (await setup.get(`a-${number}`, "cloudcontrol/resources")).status.atProvider.id),
    );
    expect(tagged.sort()).toEqual(ids.sort());
    expect((await survivor.fetch("/readyz")).status).toBe(200);
  });

  it.concurrent("take over from a single leader and give way to one, while creates go on and commands work", async (test) => {
    const setup = await processesOn(setupOf, test);
    const writes = setup.recordWrites();
    const single = await setup.spawn([]);
    await setup.apply(...configsOf(...NUMBERS), tableIn(1, "orders"), ...vpcs("single"));
    await single.logs("write");
    const [first, second] = [await setup.spawn(), await setup.spawn()];
    // A rolling update goes on only once the new pods are ready.
    for (const replica of [first, second])
      await eventually(async () => expect((await replica.fetch("/readyz")).status).toBe(200));
    expect([...first.entries("leading"), ...second.entries("leading")]).toEqual([]);
    await setup.apply(...vpcs("forth"));
    expect(await single.stop()).toBe(0);
    await setup.balanced(first, second);
    await setup.expectEachMadeOnce();

    const back = await setup.spawn([]);
    const [from, to] = ["orders", "renamed"].map((name) => `dynamodb.Table/${setup.namespace}/${name}`);
    await setup.command("move", from, to);
    await setup.says("orders", to);
    await setup.remove("orders");
    await setup.apply(tableIn(1, "renamed", {}, { "crossplane.io/external-name": "orders" }));
    expect((await setup.settled("renamed")).status.shard.account).toBe(accountId(1));
    await setup.gone("orders");

    await back.logs("started");
    await setup.apply(...vpcs("back"));
    expect(await first.stop()).toBe(0);
    await setup.balanced(second);
    expect(back.entries("leading")).toEqual([]);
    expect(await second.stop()).toBe(0);
    await back.logs("loaded");
    await setup.expectEachMadeOnce();
    setup.expectOneWriterAtATime(writes);
    expect(writes.filter(({ action }) => action.endsWith("Table")).map(({ action }) => action)).toEqual([
      "CreateTable",
    ]);
    expect(await setup.holders()).toEqual({});
  });
});
