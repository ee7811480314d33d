import { once } from "node:events";
import { copyFileSync, cpSync, readFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { type CreateTableInput, DynamoDB } from "@aws-sdk/client-dynamodb";
import dynalite from "dynalite";
import { describe, expect, it, type TestContext, vi } from "vitest";
import { HOUR, MINUTE } from "../../src/model/clock.ts";
import { encodeRecord } from "../../src/model/record-format.ts";
import type { Store } from "../../src/model/store.ts";
import { Sandbox } from "../../src/sandbox/index.ts";
import { customKindsOf } from "../../src/stack/input/plugins.ts";
import { systemLeaseClock } from "../../src/stores/dynamodb/lease.ts";
import { openDynamoStore } from "../../src/stores/dynamodb/open.ts";
import { openSqliteStore } from "../../src/stores/sqlite.ts";
import { everythingIn } from "../../src/testing/inventory.ts";
import { CliFolder, REGION } from "../support/cli.ts";
import { prefix } from "../support/opentofu.ts";
import { Backend } from "./support/backend.ts";
import { type Case, type Due, Fixture, type World } from "./support/fixture.ts";
import { declaredCounts, Judge, remainingWrites, writesOfEdits } from "./support/judge.ts";
import { clockFrom, environmentOf, run, todayOn } from "./support/process.ts";
import { UpgradeRig } from "./support/rig.ts";

interface DynamoDbDump {
  readonly table: CreateTableInput;
  /** Binary values are in base64. */
  readonly items: readonly { readonly data?: { readonly B: string } }[];
}

type Open = (fixture: Fixture, cli: CliFolder, test: TestContext) => Promise<Store>;

const sqliteIn = ({ folder }: CliFolder): Store => openSqliteStore(join(folder, "state.db"), { newStackId: "unused" });

const openSqlite: Open = async (fixture, cli) => {
  copyFileSync(fixture.path("command/state.db"), join(cli.folder, "state.db"));
  return sqliteIn(cli);
};

const importExport: Open = async (fixture, cli) => {
  await cli.ok("state", "import", fixture.path("command/export.json"), "--state", "state.db");
  return sqliteIn(cli);
};

const openDynamoDb: Open = async (fixture, _cli, test) => {
  const server = dynalite({ createTableMs: 0 }).listen(0, "127.0.0.1");
  await once(server, "listening");
  test.onTestFinished(() => void server.close());
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const client = new DynamoDB({ endpoint, region: REGION });
  test.onTestFinished(() => client.destroy());
  const { table, items } = fixture.read<DynamoDbDump>("command/dynamodb.json");
  const TableName = "states";
  await client.createTable({ ...table, TableName, BillingMode: "PAY_PER_REQUEST" });
  await vi.waitUntil(async () => (await client.describeTable({ TableName })).Table?.TableStatus === "ACTIVE", MINUTE);
  for (const { data, ...rest } of items)
    await client.putItem({ TableName, Item: { ...rest, ...(data && { data: { B: Buffer.from(data.B, "base64") } }) } });
  // By then the lease of the killed release has expired.
  const clock = { ...systemLeaseClock, ...clockFrom(fixture.read<World>("command/world.json").now + HOUR) };
  return openDynamoStore({ table: TableName, stack: "shop", region: REGION, endpoint }, { newStackId: "shop", clock });
};

const STORES: readonly (readonly [string, Open])[] = [
  ["SQLite state", openSqlite],
  ["DynamoDB state", openDynamoDb],
  ["export", importExport],
];

const manifestsOf = (cases: readonly Case[]) => cases.flatMap(({ manifests }) => manifests);

describe.for(Fixture.all())("what the command of release $name stored", (fixture) => {
  const cases = fixture.cases();
  const dueAt = (due: Due): Case[] => cases.filter((one) => one.due === due);
  const stopped = (type: string, due: Due) =>
    Object.fromEntries(dueAt(due).map(({ name }) => [name, expect.objectContaining({ type })]));

  it.skipIf(!prefix).for(STORES)(
    "%s opens whole, gets only the writes that remain, and is destroyed",
    async ([, open], test) => {
      const [world, cli] = [fixture.read<World>("command/world.json"), new CliFolder(test)];
      const rig = new UpgradeRig(world);
      const backend = new Backend(rig.sandbox, world.flags);
      const [url, judge] = [await backend.listen(), new Judge(backend, cases)];
      test.onTestFinished(() => backend.close());
      vi.stubEnv("FLAGS_URL", url);
      const store = await open(fixture, cli, test);
      test.onTestFinished(() => store.close());
      const kinds = await customKindsOf({ plugin: [fixture.path("plugin.ts")] });
      const stack = { store, kinds, folder: cli.folder, environment: environmentOf(cli.folder, url) };
      const records = async () => (await store.list()).map(({ record }) => record);

      // What is written back is what the release wrote, so its standby can take over in a rolling upgrade.
      expect((await records()).map(encodeRecord)).toMatchObject(
        fixture.read<{ records: object[] }>("command/export.json").records,
      );

      // No consent and no adoption is given: what the release stored is enough.
      const first = await rig.run(stack, manifestsOf(cases));
      expect(judge.newWrites()).toEqual(remainingWrites(cases, "now"));
      expect(first).toEqual({ ...stopped("retry", "after-delay"), ...stopped("retry", "on-request") });

      rig.clock.advance(3 * HOUR);
      const second = await rig.run(stack, manifestsOf(cases));
      expect(judge.newWrites()).toEqual(remainingWrites(cases, "after-delay"));
      expect(second).toEqual(stopped("retry", "on-request"));

      expect(await rig.run(stack, manifestsOf(dueAt("on-request")), { retryNow: true })).toEqual({});
      expect(judge.newWrites()).toEqual(remainingWrites(cases, "on-request"));
      expect(judge.counts()).toEqual(declaredCounts(cases));

      const edits = cases.flatMap(({ edit }) => edit?.manifests ?? []);
      expect(await rig.run(stack, edits)).toEqual({});
      expect(judge.newWrites()).toEqual(writesOfEdits(cases));
      expect(JSON.stringify(await records())).not.toMatch(/(first|second)-password/);

      const all = new Set((await records()).map(({ address }) => address));
      const destruction = { resources: [], remove: all, allowDestroy: all };
      expect(await rig.run(stack, manifestsOf(cases), destruction)).toEqual({});
      expect([judge.counts(), await records()]).toEqual([{}, []]);
    },
  );

  it("the world and state of --sandbox stay settled, and are destroyed", async (test) => {
    const { folder } = new CliFolder(test);
    const sandboxFolder = join(folder, ".evenkeel/sandbox");
    cpSync(fixture.path("sandbox"), sandboxFolder, { recursive: true });
    const saved = () => JSON.parse(readFileSync(join(sandboxFolder, "world.json"), "utf8"));
    const inventory = () => everythingIn(new Sandbox({ clock: { now: () => saved().now }, world: saved().world }));
    const machine = todayOn(folder, "http://127.0.0.1:0", clockFrom(saved().savedAt + HOUR));
    const [before, declared] = [inventory(), fixture.read<unknown[]>("sandbox/manifests.json")];

    const manifests = fixture.path("sandbox/manifests.json");
    const result = JSON.parse(await run(machine, ["apply", "--sandbox", "-f", manifests, "--yes", "--json"]));
    expect(result).toMatchObject({ writes: 0, resources: declared.map(() => ({ outcome: "settled" })) });
    expect(inventory()).toEqual(before);

    await run(machine, ["destroy", "--sandbox", "--yes"]);
    expect(inventory()).toEqual(everythingIn(new Sandbox({ clock: machine })));
    expect(before.length - inventory().length).toBe(declared.length);
  });
});
