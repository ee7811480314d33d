import { Organizations } from "@aws-sdk/client-organizations";
import { describe, expect, it } from "vitest";
import type { RunEvent } from "../../src/engine/events.ts";
import { DAY, SECOND } from "../../src/model/clock.ts";
import { example, OWNER, table } from "../support/manifests.ts";
import { account, byOutsider, emailOf, treeOf, under, unit } from "../support/organizations.ts";
import { illegal, Rig } from "../support/rig.ts";

const names = (amount: number) => Array.from({ length: amount }, (_, at) => `team-${String(at).padStart(2, "0")}`);
const estate = (amount: number) => [
  unit("apps"),
  unit("prod", under("apps")),
  ...names(amount).map((name) => account(name, under("prod"))),
];
const treeOfEstate = (amount: number) => [
  ...names(amount).map((name) => `account /apps/prod/${name}`),
  "unit /apps",
  "unit /apps/prod",
];
const accountsOf = (rig: Rig) => rig.sandbox.organization()?.accounts ?? [];

function failuresShown(rig: Rig) {
  const shown: unknown[] = [];
  const onEvent = (event: RunEvent) => {
    const synced = rig.store.records().flatMap(({ status }) => status.conditions);
    shown.push(...synced.filter(({ reason }) => reason === "ReconcileError"));
    if (event.type === "outcome" && "problems" in event.outcome) shown.push(event.outcome);
  };
  return { shown, onEvent };
}

describe("many accounts at once", () => {
  it("the example settles in one apply, with no call refused, and is then only read", async () => {
    const rig = new Rig();
    const run = await rig.settle(example("accounts.yaml"));
    expect(run.calls.filter(({ error }) => error)).toEqual([]);
    expect(treeOf(rig.sandbox).filter((line) => line.startsWith("account /apps/production/"))).toHaveLength(5);
    expect(accountsOf(rig).map(({ roleName }) => roleName)).toEqual(Array(5).fill("OrganizationAdminRole"));
    expect((await rig.settle(example("accounts.yaml"))).calls.filter(({ write }) => write)).toEqual([]);
  });

  it("30 settle within 450 s, each made once, with no failure shown", async () => {
    const rig = new Rig();
    const { shown, onEvent } = failuresShown(rig);
    const run = await rig.settle(estate(30), { onEvent });
    expect(treeOf(rig.sandbox)).toEqual(treeOfEstate(30));
    expect(run.calls.filter(({ action }) => action === "CreateAccount")).toHaveLength(30);
    expect([shown, run.refused]).toEqual([[], []]);
    expect(run.elapsed).toBeLessThanOrEqual(450 * SECOND);
  });

  it("hold up no other service", async () => {
    const rig = new Rig();
    const run = await rig.settle([...estate(15), table()]);
    const [first] = run.calls;
    expect(run.calls.find(({ action }) => action === "CreateTable")?.at).toBe(first?.at);
  });

  it("are each made once while another client creates, writes and reads too", async () => {
    const rig = new Rig();
    const other = new Organizations(rig.outsiderConfig("us-east-1"));
    const ResourceId = rig.sandbox.organization()?.rootId;
    let busy = true;
    const meddle = async () => {
      for (let turn = 0; busy; turn++) {
        // Its accounts have our names, as O5 allows.
        const sameName = { AccountName: `team-0${(turn / 40) % 10}`, Email: `other+${turn}@example.com` };
        const Tags = [{ Key: "turn", Value: String(turn) }];
        const write =
          turn % 40 === 0 && turn < 400 ? other.createAccount(sameName) : other.tagResource({ ResourceId, Tags });
        await rig.clock.hold(Promise.allSettled([write, other.listRoots({}), other.listAccounts({})]));
        await rig.clock.sleep(700);
      }
    };
    const meddling = meddle();
    const { shown, onEvent } = failuresShown(rig);
    const run = await rig.settle(estate(12), { onEvent }).finally(() => (busy = false));
    await meddling;
    expect(treeOf(rig.sandbox).filter((line) => line.includes("/apps"))).toEqual(treeOfEstate(12));
    expect(run.writes.filter((call) => call === "CreateAccount")).toHaveLength(12);
    expect([run.refused.length > 0, illegal(run.refused), shown]).toEqual([true, [], []]);
    const theirs = accountsOf(rig).filter(({ email }) => email.startsWith("other"));
    expect(new Set(theirs.map(({ parentId }) => parentId))).toEqual(new Set([ResourceId]));
  });

  it.each([
    { manifests: example("accounts.yaml"), accounts: 5, stride: 17 },
    { manifests: estate(30), accounts: 30, stride: 523 },
  ])("$accounts are each made once, wherever the run is killed", async ({ manifests, accounts, stride }) => {
    const whole = new Rig();
    const { points } = await whole.settle(manifests);
    for (let killAt = 3; killAt < points; killAt += stride) {
      const rig = new Rig();
      const first = await rig.apply(manifests, { killAt });
      const second = await rig.settle(manifests);
      const creates = [...first.writes, ...second.writes].filter((call) => call === "CreateAccount");
      expect([creates.length, treeOf(rig.sandbox)], `killed at ${killAt}`).toEqual([accounts, treeOf(whole.sandbox)]);
    }
  });

  it("are found behind empty pages, and by the retiring Status alone", async () => {
    const rig = new Rig({ quirks: { emptyPages: true, accountStateMembers: "Status" } });
    await rig.settle(estate(2), { stackIsNamed: true });
    const again = await rig.settle(estate(2), { stackIsNamed: true, store: rig.store.emptied() });
    expect(again.writes).toEqual([]);
    expect((await rig.destroy()).settled).toBe(true);
    expect(treeOf(rig.sandbox)).toEqual([]);
  });
});

describe("a creation", () => {
  it.each([true, false])("whose reply is lost is waited out and found by email, owner tag %s", async (ownerTag) => {
    const rig = new Rig();
    rig.sandbox.addFault({ match: { action: "CreateAccount" }, effect: "lose-reply" });
    const run = await rig.settle([account("shop")], { ownerTag });
    expect([run.writes, treeOf(rig.sandbox)]).toEqual([["CreateAccount"], ["account /shop"]]);
  });

  it("that fails for a transient reason is sent again", async () => {
    const rig = new Rig();
    rig.sandbox.failNextAccount("INTERNAL_FAILURE");
    const run = await rig.settle([account("shop")]);
    expect([run.writes, treeOf(rig.sandbox)]).toEqual([["CreateAccount", "CreateAccount"], ["account /shop"]]);
  });

  it("that needs a person is reported with its reason, and sent once in each apply", async () => {
    const rig = new Rig();
    for (const _ of [1, 2]) {
      rig.sandbox.failNextAccount("EMAIL_ALREADY_EXISTS");
      const run = await rig.apply([account("shop")]);
      expect([run.writes, run.problems]).toEqual([
        ["CreateAccount"],
        expect.stringMatching(/ALREADY_EXISTS.*Choose another/),
      ]);
    }
    await rig.settle([account("shop", { email: emailOf("shop2") })]);
    expect(accountsOf(rig).map(({ email }) => email)).toEqual([emailOf("shop2")]);
  });

  it("is not tried with the email of a closed account", async () => {
    const rig = new Rig();
    await rig.settle([account("shop")]);
    await rig.destroy();
    const run = await rig.apply([account("shop")]);
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("never reuses an email")]);
  });
});

describe("an account that someone else made", () => {
  async function rigWithTheirs() {
    const rig = new Rig();
    await byOutsider(rig, (client) => client.createAccount({ AccountName: "shop", Email: emailOf("shop") }));
    return { rig, id: accountsOf(rig)[0]?.id ?? "" };
  }

  it.each([true, false])("at the same moment is not adopted, owner tag %s", async (ownerTag) => {
    const rig = new Rig();
    await new Organizations(rig.outsiderConfig("us-east-1")).createAccount({
      AccountName: "shop",
      Email: emailOf("shop"),
    });
    rig.clock.advance(20 * SECOND);
    expect((await rig.apply([account("shop")], { ownerTag })).problems).toContain("--adopt");
    expect([(await rig.destroy({ ownerTag })).writes, accountsOf(rig)[0]?.tags]).toEqual([[], {}]);
  });

  it("after our own request failed unseen is not adopted", async () => {
    const rig = new Rig();
    rig.sandbox.failNextAccount("ACCOUNT_LIMIT_EXCEEDED");
    await rig.apply([account("shop")], { killAfter: ({ action }) => action === "DescribeCreateAccountStatus" });
    rig.clock.advance(DAY);
    await byOutsider(rig, (client) => client.createAccount({ AccountName: "theirs", Email: emailOf("shop") }));
    expect([(await rig.fork().apply([account("shop")])).writes, (await rig.destroy()).writes]).toEqual([[], []]);
  });

  it("is not taken for its email alone", async () => {
    const { rig } = await rigWithTheirs();
    const run = await rig.apply([account("shop")]);
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("--adopt")]);
  });

  it("is adopted by its id, and stays in its unit if no parent is declared", async () => {
    const { rig, id } = await rigWithTheirs();
    const SourceParentId = rig.sandbox.organization()?.rootId;
    const made = await byOutsider(rig, (c) => c.createOrganizationalUnit({ Name: "theirs", ParentId: SourceParentId }));
    const DestinationParentId = made.OrganizationalUnit?.Id;
    await byOutsider(rig, (client) => client.moveAccount({ AccountId: id, SourceParentId, DestinationParentId }));
    const run = await rig.settle([account("shop", {}, { annotations: { "crossplane.io/external-name": id } })]);
    expect([run.writes, treeOf(rig.sandbox)]).toEqual([["TagResource"], ["account /theirs/shop", "unit /theirs"]]);
  });

  it("is not made anew when its id is wrong", async () => {
    const annotations = { "crossplane.io/external-name": "999999999999" };
    const run = await new Rig().apply([account("shop", {}, { annotations })]);
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("999999999999")]);
  });
});

describe("a changed manifest", () => {
  it("keeps the account open if the one that is to replace it cannot be made", async () => {
    const rig = new Rig();
    await rig.settle([account("shop")]);
    rig.sandbox.failNextAccount("EMAIL_ALREADY_EXISTS");
    const run = await rig.apply([account("shop", { email: emailOf("taken") })], { allowDestroy: "*" });
    expect([run.writes, (await rig.settle([account("shop")])).writes, treeOf(rig.sandbox)]).toEqual([
      ["CreateAccount"],
      [],
      ["account /shop"],
    ]);
  });

  it("moves the account back to the root when its parent is removed", async () => {
    const rig = new Rig();
    await rig.settle([unit("apps"), account("shop", under("apps"))]);
    await rig.settle([unit("apps"), account("shop")]);
    expect(treeOf(rig.sandbox)).toEqual(["account /shop", "unit /apps"]);
  });

  it("says that a name cannot be changed, and is not Synced", async () => {
    const rig = new Rig();
    await rig.settle([account("shop")]);
    const run = await rig.apply([account("shop", { name: "store" })]);
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining('its name is "shop"')]);
    expect(rig.condition("Synced", "shop")?.status).toBe("False");
  });

  it.each([true, false])("closes nothing for a new email, with closeOnDeletion %s", async (closeOnDeletion) => {
    const rig = new Rig();
    await rig.settle([account("shop", { closeOnDeletion })]);
    const run = await rig.apply([account("shop", { closeOnDeletion, email: emailOf("typo") })]);
    expect([run.writes, run.problems]).toEqual([
      [],
      expect.stringMatching(closeOnDeletion ? /consent/ : /closeOnDeletion/),
    ]);
  });
});

describe("removal", () => {
  it("without consent neither closes nor moves the account", async () => {
    const rig = new Rig();
    await rig.settle(estate(1));
    const run = await rig.apply(estate(0), { prune: true });
    expect([run.writes, run.problems]).toEqual([[], expect.stringContaining("consent is needed to close")]);
  });

  it("moves accounts to the root, closes them within the quotas, and deletes their units", async () => {
    const rig = new Rig();
    await rig.settle(estate(6));
    rig.clock.advance(DAY);
    const run = await rig.destroy();
    expect([run.settled, run.refused, treeOf(rig.sandbox), rig.store.records()]).toEqual([true, [], [], []]);
    const { rootId } = rig.sandbox.organization() ?? {};
    expect(accountsOf(rig).map(({ state, parentId }) => [state, parentId])).toEqual(Array(6).fill(["CLOSED", rootId]));
  });

  it("waits out a conflict with the account's state, and closes it", async () => {
    const rig = new Rig();
    await rig.settle([account("shop")]);
    rig.clock.advance(DAY);
    const error = { code: "ConflictException", message: "in use", status: 409 };
    rig.sandbox.addFault({ match: { action: "CloseAccount" }, times: 2, effect: { error } });
    expect([(await rig.destroy()).settled, accountsOf(rig).map(({ state }) => state)]).toEqual([true, ["CLOSED"]]);
  });

  it("leaves an account without closeOnDeletion untouched, and says that it keeps its unit", async () => {
    const rig = new Rig();
    await rig.settle([unit("apps"), account("shop", { ...under("apps"), closeOnDeletion: false })]);
    rig.clock.advance(DAY);
    const run = await rig.destroy();
    expect([run.calls.filter(({ write }) => write), run.problems]).toEqual([
      [],
      expect.stringContaining("still holds the account shop"),
    ]);
    expect(accountsOf(rig)).toEqual([
      expect.objectContaining({ state: "ACTIVE", tags: { [OWNER]: expect.any(String) } }),
    ]);
  });
});
