import { expect, it } from "vitest";
import { MINUTE } from "../../../src/model/clock.ts";
import { account, organization, treeOf, under, unit } from "../../support/organizations.ts";
import { accountId, callerOf, configsOf, inAccount, tableIn, writersTo } from "./accounts.ts";
import { running, SHARDED } from "./rigs.ts";

const withMetadata = (manifest, metadata: object) => ({ ...manifest, metadata: { ...manifest.metadata, ...metadata } });

it.for([
  ["--selector", (team: string) => ({ selector: `team=${team}` }), (team: string) => ({ labels: { team } })],
  ["--namespace", (team: string) => ({ namespaces: [team] }), (team: string) => ({ namespace: team })],
] as const)("two sharded releases that %s splits each keep to their own objects", async ([, flags, mark], test) => {
  const { rig, change, states } = await running(test, 0, []);
  const tables = [1, 2, 3, 4].map((number) =>
    withMetadata(tableIn(number, `table-${number}`), mark(number < 3 ? "red" : "blue")),
  );
  for (const team of ["red", "blue"]) {
    rig.apply(...configsOf(1, 2, 3, 4).map((one) => withMetadata(one, mark(team))));
    for (const _ of [1, 2]) rig.spawn({ ...SHARDED, ...flags(team) });
  }
  await change(() => rig.apply(...tables));
  const writers = [1, 2, 3, 4].map((number) => writersTo(rig.sandbox.calls, accountId(number)).join());
  expect([...writers.slice(0, 2).sort(), ...writers.slice(2).sort()]).toEqual(["a", "b", "c", "d"]);

  // The last replica of a release removes its Leases, and no others.
  for (const process of rig.processes.slice(0, 2)) await process.stop();
  await change(() => rig.remove(...tables));
  expect([...states(...tables.slice(2)), ...rig.tableNames()]).toEqual(["gone", "gone", "table-1", "table-2"]);
  expect(rig.processes.flatMap((process) => process.logged("account-lost"))).toEqual([]);
});

it("an organization's account is created once, though its replica dies before the reply", async (test) => {
  const { rig, change, states } = await running(test, 2, [tableIn(1, "first"), tableIn(2, "second")]);
  const objects = [organization(), unit("apps"), account("team", under("apps"))].map((one) => inAccount(1, one));
  await change(() => rig.apply(...objects.slice(0, 2)), 5 * MINUTE);
  const dying = rig.holderOf(1);
  rig.sandbox.addFault({ match: { action: "CreateAccount", when: () => dying.freeze() && false }, effect: "drop" });
  await change(() => rig.apply(objects[2]), 5 * MINUTE);
  expect(states(...objects)).toEqual(objects.map(() => "settled"));
  expect(objects.map((one) => rig.get(one).status.shard.account)).toEqual(objects.map(() => accountId(1)));
  expect(rig.sandbox.calls.filter(({ action }) => action === "CreateAccount").map(callerOf)).toEqual([dying.name]);
  expect(treeOf(rig.sandbox, accountId(1))).toEqual(["account /apps/team", "unit /apps"]);
});
