import assert from "node:assert/strict";
import { DAY } from "../model/clock.ts";
import type { Resource } from "../model/resource.ts";
import { everythingIn, illegal } from "./inventory.ts";
import { loadAll, type Manifests, type Rig, type RunOptions, type RunResult } from "./rig.ts";
import type { TestApi } from "./types.ts";

/** All that a kind must supply. */
export interface ConformanceCase {
  /** Applied in turn, with consent. They include whatever the kind needs to exist first. */
  readonly versions: readonly Manifests[];
  /** How many things the last version makes, if that is not one for each manifest. */
  readonly makes?: number;
  /** How many of those outlive a destroy, if that is not one for each manifest that is kept by policy. */
  readonly keeps?: number;
  /** Calls whose effect no read shows. One that a kill leaves in doubt has to be sent again. */
  readonly unverifiable?: readonly string[];
  readonly options?: RunOptions;
  readonly api?: TestApi;
  newRig(): Rig;
}

function same(actual: unknown, expected: unknown, claim: string): void {
  const [found, wanted] = [actual, expected].map((value) => JSON.stringify(value));
  assert.ok(found === wanted, `${claim}: expected ${wanted}, but found ${found}`);
}

const writesIn = (rig: Rig): number => [...rig.sandbox.calls, ...rig.customCalls].filter(({ write }) => write).length;

/** What every kind must do. Each method throws at the first failure. */
class Checks {
  readonly #testCase: ConformanceCase;
  readonly #options: RunOptions;
  readonly #last: Manifests;
  readonly #kept: number;

  constructor(testCase: ConformanceCase) {
    this.#testCase = testCase;
    this.#options = { allowDestroy: "*", prune: true, ...testCase.options };
    this.#last = testCase.versions.at(-1) ?? [];
    this.#kept = testCase.keeps ?? this.#load(this.#last).filter(({ policies }) => !policies.delete).length;
  }

  async converges(): Promise<void> {
    const rig = await (await this.#after([]))();
    for (const [at, manifests] of this.#testCase.versions.entries()) {
      const [when, before] = [`in version ${at + 1}`, writesIn(rig)];
      const plans = await rig.plan(manifests, this.#options);
      same(writesIn(rig) - before, 0, `${when}, plan sends no write`);

      const sent = new Map<string, string[]>(plans.map(({ address }) => [address, []]));
      const run = await rig.settle(manifests, {
        ...this.#options,
        onEvent: (event) =>
          event.type === "wrote" &&
          !event.write.error &&
          sent.get(event.address.replace(/~.*/, ""))?.push(event.write.call),
      });
      same(run.writes.toSorted(), plans.flatMap(({ calls }) => calls).sort(), `${when}, apply sends what plan listed`);
      same(
        [...sent.values()],
        plans.map(({ calls }) => calls),
        `${when}, it does so in the order listed`,
      );
      same(illegal(run.refused), [], `${when}, no write is refused`);
      await this.#staysQuiet(rig, manifests, when);
    }
    const found = await this.#inventory(rig);
    same(
      found.length,
      this.#testCase.makes ?? this.#load(this.#last).length,
      `the sandbox's inventory (everythingIn) lists one thing for each resource, or as many as "makes" says (${found})`,
    );
    await this.#destroys(rig, this.#kept, "at the end");
  }

  async survivesKills(version: number): Promise<void> {
    const { versions, unverifiable = [] } = this.#testCase;
    const manifests = versions[version - 1] ?? [];
    const start = await this.#after(versions.slice(0, version - 1));
    const unharmed = await start();
    const { writes } = await unharmed.settle(manifests, this.#options);
    const expected = await this.#inventory(unharmed);
    await atEveryKillPoint(start, this.#applying(manifests), async (rig, first, when) => {
      const second = await rig.settle(manifests, this.#options);
      same(await this.#inventory(rig), expected, `${when}, the next run leaves no orphan and no duplicate`);
      // A call that is sent again under its token has no second effect.
      const extra = [
        ...new Map(
          [...first.accepted, ...second.accepted].map((call) => [call.input.ClientToken ?? call, call.action]),
        ).values(),
      ];
      for (const call of writes)
        same(extra.splice(extra.indexOf(call) >>> 0, 1), [call], `${when}, each write is still made`);
      const inDoubt = (call: string): boolean => unverifiable.includes(call) && first.writes.includes(call);
      same(
        extra.filter((call) => !inDoubt(call)),
        [],
        `${when}, no write is made twice`,
      );
      assert.ok(extra.length <= first.writes.filter(inDoubt).length, `${when}, only a write in doubt is repeated`);
      same(illegal(second.refused), [], `${when}, the next run has no write refused`);
      if (version === versions.length) await this.#destroys(rig, this.#kept, when);
    });
  }

  async undoesKilledCreation(): Promise<void> {
    await atEveryKillPoint(await this.#after([]), this.#applying(this.#last), async (rig, _killed, when) => {
      same(
        (await rig.plan(this.#last, this.#options)).flatMap(({ problems }) => problems),
        [],
        `${when}, plan finds no problem`,
      );
      await this.#destroys(rig, this.#kept === 0 ? 0 : undefined, when);
    });
  }

  async finishesKilledDestroy(): Promise<void> {
    const destroying = (rig: Rig, killing: KillOptions): Promise<RunResult> =>
      rig.destroy({ ...this.#options, ...killing });
    await atEveryKillPoint(await this.#after([this.#last], 0), destroying, (rig, _killed, when) =>
      this.#destroys(rig, this.#kept, when),
    );
  }

  /** Status may need one more run to catch up with what AWS shows late. After that the store is quiet too. */
  async #staysQuiet(rig: Rig, manifests: Manifests, when: string): Promise<void> {
    const resources = this.#load(manifests);
    for (const [round, pause] of [0, DAY, DAY].entries()) {
      rig.clock.advance(pause);
      const [stored, sent] = [rig.store.writes, writesIn(rig)];
      await rig.settle(manifests, this.#options);
      same(writesIn(rig) - sent, 0, `${when}, a further apply sends no write`);
      if (round === 2 || resources.length === 1)
        same(
          rig.store.writes - stored,
          0,
          `${when}, a further apply stores nothing, so no output may change by itself`,
        );
    }
    same(
      (await rig.plan(manifests, this.#options)).map(({ action }) => action),
      resources.map(() => "none"),
      `${when}, the plan is then empty`,
    );
  }

  async #destroys(rig: Rig, left: number | undefined, when: string): Promise<void> {
    const run = await rig.destroy(this.#options);
    same(
      [run.problems, illegal(run.refused), rig.store.records().map(({ address }) => address)],
      ["", [], []],
      `${when}, destroy finishes`,
    );
    rig.clock.advance(DAY);
    const found = await this.#inventory(rig);
    if (left !== undefined) same(found.length, left, `${when}, destroy leaves only what is kept (${found})`);
  }

  /** Gives worlds in which these versions have been applied. The sandbox can be copied, and another API must be led there again. */
  async #after(versions: readonly Manifests[], pause = DAY): Promise<() => Promise<Rig>> {
    const { api, newRig } = this.#testCase;
    const lead = async (): Promise<Rig> => {
      await api?.reset();
      const rig = newRig();
      for (const manifests of versions) {
        await rig.settle(manifests, this.#options);
        rig.clock.advance(pause);
      }
      return rig;
    };
    if (api) return lead;
    const original = await lead();
    return async () => original.fork();
  }

  #applying(manifests: Manifests): (rig: Rig, killing: KillOptions) => Promise<RunResult> {
    return (rig, killing) => rig.apply(manifests, { ...this.#options, ...killing });
  }

  async #inventory({ sandbox }: Rig): Promise<string[]> {
    return [...everythingIn(sandbox, this.#options.account), ...((await this.#testCase.api?.list()) ?? []).toSorted()];
  }

  #load(manifests: Manifests): readonly Resource[] {
    return loadAll(manifests, this.#options.kinds).resources;
  }
}

type KillOptions = Pick<RunOptions, "killAt" | "onPoint">;

/**
 * Kills a run at each point in turn, and gives `check` each result, and that of a run that is not killed. Adjacent points
 * often have the very same store, world and time, and one of those stands for the rest.
 */
async function atEveryKillPoint(
  start: () => Promise<Rig>,
  run: (rig: Rig, killing: KillOptions) => Promise<RunResult>,
  check: (rig: Rig, killed: RunResult, when: string) => Promise<void>,
): Promise<void> {
  const points = new Map<string, number>();
  const unharmed = await start();
  const onPoint = (point: number): void => {
    const situation = [unharmed.store.writes, writesIn(unharmed), unharmed.clock.now()].join();
    if (!points.has(situation)) points.set(situation, point);
  };
  await check(unharmed, await run(unharmed, { onPoint }), "with no kill");
  assert.ok(points.size > 1, "each version must change something");
  for (const killAt of points.values()) {
    const rig = await start();
    await check(rig, await run(rig, { killAt }), `killed at point ${killAt}`);
  }
}

/** The suite, as tests for any runner. Its case is made only when one of them runs. */
export function suiteOf(
  versions: number,
  caseOf: () => ConformanceCase | Promise<ConformanceCase>,
): { readonly name: string; run(): Promise<void> }[] {
  const test = (name: string, check: (checks: Checks) => Promise<void>): { name: string; run(): Promise<void> } => ({
    name,
    run: async () => check(new Checks(await caseOf())),
  });
  return [
    test("converges by the writes that plan listed, has none refused, and then only reads", (checks) =>
      checks.converges()),
    ...Array.from({ length: versions }, (_, at) =>
      test(`ends the same wherever it is killed in version ${at + 1}`, (checks) => checks.survivesKills(at + 1)),
    ),
    test("can be planned and destroyed wherever its creation was killed", (checks) => checks.undoesKilledCreation()),
    test("finishes a destroy wherever that was killed", (checks) => checks.finishesKilledDestroy()),
  ];
}
