import { describe, expect, it } from "vitest";
import { waysToApprove } from "../../src/cli/render/consent.ts";
import type { RunEvent } from "../../src/engine/events.ts";
import { MINUTE } from "../../src/model/clock.ts";
import { describeProblems } from "../../src/model/outcome.ts";
import { setFrontDoor } from "../../src/model/wording.ts";
import { LINK, link, propertiesOf, rigWithTypes } from "../support/cloud-control.ts";
import { foreignTable, index, indexNames, ON_DEMAND, table } from "../support/manifests.ts";
import { Rig, type RunOptions } from "../support/rig.ts";

interface Manifest {
  metadata: { name?: string };
}

interface Loss {
  readonly manifests: Manifest[];
  readonly options?: RunOptions;
  /** A rig in which applying the manifests loses data. */
  prepare(): Promise<Rig>;
  isLost(rig: Rig): boolean;
}

async function applied(...manifests: object[]) {
  const rig = rigWithTypes();
  await rig.settle(manifests);
  return rig;
}

const indexed = table({ ...ON_DEMAND, globalSecondaryIndex: [index("a")] });
const carts = table(ON_DEMAND, { name: "carts" });

const LOSSES: Record<string, Loss> = {
  "a dropped index": {
    manifests: [table()],
    prepare: () => applied(indexed),
    isLost: (rig) => indexNames(rig).length === 0,
  },
  "a removal": {
    manifests: [carts],
    options: { prune: true },
    prepare: () => applied(table(), carts),
    isLost: (rig) => rig.sandbox.tables().length === 1,
  },
  "a deposed instance whose successor has since been edited": {
    manifests: [link({ Zone: "b", Target: "edited" })],
    prepare: async () => {
      const rig = await applied(link());
      await rig.apply([link({ Zone: "b" })], { allowDestroy: "*", killAfter: ({ write }) => write });
      return rig;
    },
    isLost: (rig) => propertiesOf(rig, LINK).length === 1,
  },
};

/** What a user has after doing each thing that a text offers. It throws for an offer that cannot be taken up. */
function waysIn(text: string, manifests: Manifest[]): { manifests: object[]; options: RunOptions }[] {
  const approving = (pattern: RegExp) =>
    [...text.matchAll(pattern)].map(([, address = "", digest = ""]) => ({
      manifests,
      options: { approvals: new Map([[address, digest]]) },
    }));
  const annotating = [...text.matchAll(/evenkeel.dev\/approve: "(\w+)"(?: on \S+\/([\w-]+))?/g)].map(
    ([, digest, name]) => {
      const manifest = name === undefined ? manifests[0] : manifests.find(({ metadata }) => metadata.name === name);
      if (!manifest) throw new Error(`there is no manifest ${name}`);
      const annotated = {
        ...manifest,
        metadata: { ...manifest.metadata, annotations: { "evenkeel.dev/approve": digest } },
      };
      return { manifests: manifests.map((one) => (one === manifest ? annotated : one)), options: {} };
    },
  );
  const allowing = [...text.matchAll(/--allow-destroy ([^\s,]+)/g)].map(([, allowDestroy]) => ({
    manifests,
    options: { allowDestroy },
  }));
  return [
    ...approving(/--approve (\S+)=(\w+)/g),
    ...approving(/\.evenkeel\.yaml: (\S+): "(\w+)"/g),
    ...annotating,
    ...allowing,
  ];
}

function forkOf(rig: Rig) {
  const fork = rig.fork();
  fork.sandbox.addSchema(LINK);
  return fork;
}

async function problemsUnderWatch(rig: Rig, manifests: object[], options: RunOptions = {}) {
  const problems = new Map<string, string>();
  const onEvent = (event: RunEvent) => {
    if (event.type === "outcome" && event.outcome.type === "blocked")
      problems.set(event.address, describeProblems(event.outcome.problems));
  };
  await rig.watch(manifests, () => rig.clock.sleep(5 * MINUTE), { ...options, onEvent });
  return [...problems.values()].join("\n");
}

describe.for(Object.entries(LOSSES))("for %s", ([, { manifests, options, prepare, isLost }]) => {
  it("every remedy that plan and apply print works, and plan then shows the loss as approved", async () => {
    const rig = await prepare();
    const context = { project: { flags: {}, reread: () => expect.unreachable() } };
    const losing = (await rig.plan(manifests, options)).filter(({ destructive }) => destructive);
    const { problems } = await rig.apply(manifests, options);
    expect([isLost(rig), losing.map(({ approved }) => approved)]).toEqual([false, [false]]);
    for (const text of [losing.flatMap((plan) => waysToApprove(plan, context)).join("\n"), problems]) {
      const ways = waysIn(text, manifests);
      expect(ways.length, text).toBeGreaterThan(0);
      for (const way of ways) {
        const [fork, given] = [forkOf(rig), { ...options, ...way.options }];
        const approved = (await fork.plan(way.manifests, given)).some((plan) => plan.approved);
        const run = await fork.settle(way.manifests, given);
        expect([isLost(fork), approved, run.unusedApprovals], text).toEqual([true, !given.allowDestroy, []]);
      }
    }
  });

  it("the remedy that watch prints works under watch", async () => {
    const rig = await prepare();
    const text = await problemsUnderWatch(rig, manifests, options);
    const [way, ...others] = waysIn(text, manifests);
    expect([isLost(rig), others, way?.options.allowDestroy], text).toEqual([false, [], undefined]);
    await problemsUnderWatch(rig, way?.manifests ?? [], { ...options, ...way?.options });
    expect(isLost(rig)).toBe(true);
  });
});

describe("an approval that fits no loss", () => {
  it("loses nothing, and is reported with the reason", async () => {
    const rig = await applied(indexed, carts, table(ON_DEMAND, { name: "old" }));
    const stale = "0123456789abcdef";
    const approvals = new Map(["orders", "table/carts", "old", "nothing"].map((address) => [address, stale]));
    const [{ approvalDigest } = {}] = await rig.plan([table(), carts]);
    const run = await rig.apply([table(), carts], { approvals });
    expect([run.writes, run.unusedApprovals?.map(({ reason }) => reason)]).toEqual([
      [],
      [
        `what dynamodb.Table/orders would lose now has the digest ${approvalDigest}`,
        "dynamodb.Table/carts loses no data",
        "that resource is removed only with --prune",
        "this run has no resource at that address",
      ],
    ]);
  });

  it("does not remove a later table of the same name", async () => {
    const rig = await applied(table());
    const [{ approvalDigest = "" } = {}] = await rig.plan([], { prune: true });
    const options = { prune: true, approvals: new Map([["orders", approvalDigest]]) };
    await rig.settle([], options);
    await rig.settle([table()]);
    expect((await rig.apply([], options)).writes).toEqual([]);
  });
});

describe("a plan against the operator's records", () => {
  it("offers the annotation alone, which works for an engine that takes no flags", async () => {
    const rig = await applied(indexed);
    const text = (await rig.plan([table()])).flatMap((plan) => waysToApprove(plan, { cluster: true })).join("\n");
    const ways = waysIn(text, [table()]);
    await problemsUnderWatch(rig, ways[0]?.manifests ?? []);
    expect([ways.length, indexNames(rig)]).toEqual([1, []]);
  });
});

describe("a remedy under watch", () => {
  it("offers adoption by the annotation alone, which works", async ({ onTestFinished }) => {
    const before = setFrontDoor("watch");
    onTestFinished(() => void setFrontDoor(before));
    const rig = new Rig();
    await rig.outsider((db) => db.createTable(foreignTable()));
    const text = await problemsUnderWatch(rig, [table()]);
    const [, name = "", value = ""] = /annotation (\S+): "(\w+)"/.exec(text) ?? [];
    expect(text).not.toContain("--");
    await problemsUnderWatch(rig, [table(ON_DEMAND, { annotations: { [name]: value } })]);
    expect(Object.keys(rig.table().tags)).toEqual(["evenkeel.dev/owner"]);
  });
});
