import { describe, expect, it } from "vitest";
import { DAY } from "../../src/model/clock.ts";
import type { Sandbox } from "../../src/sandbox/index.ts";
import { treeOf } from "../support/organizations.ts";
import { illegal, load, type Manifests, Rig, type RunOptions } from "../support/rig.ts";

/** All that a kind must supply. */
export interface Sample {
  name: string;
  /** Applied in turn, with consent. They include whatever the kind needs to exist first. */
  versions: readonly Manifests[];
  /** How many things the last version makes in AWS, if that is not one for each manifest. */
  makes?: number;
  /** Calls whose effect no read shows. One that a kill leaves in doubt has to be sent again. */
  unverifiable?: readonly string[];
  /** How many of those outlive a destroy, if that is not one for each manifest that is kept by policy. */
  keeps?: number;
  /** Cloud Control types that the sandbox does not have by itself. */
  schemas?: readonly object[];
  options?: RunOptions;
}

/** Everything that exists in the sandbox, whoever made it. */
function everythingIn(sandbox: Sandbox, account?: string) {
  return [
    ...treeOf(sandbox, account),
    ...sandbox.cloudResources().map(({ typeName, properties }) => `${typeName} ${properties.Name ?? properties.Zone}`),
    // The default account has its organization from the start.
    ...(account && sandbox.organization(account) ? ["organization"] : []),
    ...sandbox.tables().map(({ description }) => description.TableArn),
    ...sandbox
      .scalableTargets()
      .map(({ region, target }) => `${region} ${target.ResourceId} ${target.ScalableDimension}`),
    ...sandbox.scalingPolicies().map(({ region, policy }) => `${region} ${policy.ResourceId} ${policy.PolicyName}`),
  ].sort();
}

/**
 * Kills a run at each point in turn, until one lives to the end, and hands each wreck to `check`. Neighbouring points
 * often leave the very same store, world and time; the run is deterministic, so those are checked once.
 */
async function atEveryKillPoint<Run extends { killed: boolean }>(
  start: Rig,
  run: (rig: Rig, killAt: number) => Promise<Run>,
  check: (rig: Rig, killed: Run, when: string) => Promise<void>,
) {
  const checked = new Set<string>();
  for (let killAt = 0, killed = true; killed; killAt++) {
    const rig = start.fork();
    const result = await run(rig, killAt);
    ({ killed } = result);
    const wreck = [rig.store.writes, rig.sandbox.calls.filter((call) => call.write).length, rig.clock.now()].join();
    if (!checked.has(wreck)) await check(rig, result, `killed at point ${killAt}`);
    checked.add(wreck);
  }
  expect(checked.size).toBeGreaterThan(1);
}

export function conform({ name, versions, makes, keeps, schemas = [], unverifiable = [], options: given }: Sample) {
  const options = { allowDestroy: "*", prune: true, ...given };
  const last = versions.at(-1) ?? [];
  const resources = load(last);
  const expected = makes ?? resources.length;
  const kept = keeps ?? resources.filter(({ policies }) => !policies.delete).length;

  const inventory = (sandbox: Sandbox) => everythingIn(sandbox, options.account);
  const applying = (manifests: Manifests) => (rig: Rig, killAt: number) => rig.apply(manifests, { ...options, killAt });

  function newRig() {
    const rig = new Rig();
    for (const schema of schemas) rig.sandbox.addSchema(schema);
    return rig;
  }

  async function rigAt(version: number) {
    const rig = newRig();
    for (const manifests of versions.slice(0, version)) {
      await rig.settle(manifests, options);
      rig.clock.advance(DAY);
    }
    return rig;
  }

  async function expectDestroyed(rig: Rig, left: number | undefined, when: string) {
    const run = await rig.destroy(options);
    expect([run.problems, illegal(run.refused), rig.store.records()], when).toEqual(["", [], []]);
    rig.clock.advance(DAY);
    if (left !== undefined) expect(inventory(rig.sandbox), when).toHaveLength(left);
  }

  describe(name, () => {
    it("converges by the writes that plan listed, has none refused, and then only reads", async () => {
      const rig = newRig();
      for (const manifests of versions) {
        const before = rig.sandbox.calls.length;
        const plans = await rig.plan(manifests, options);
        expect(rig.sandbox.calls.slice(before).filter((call) => call.write)).toEqual([]);

        const sent = new Map<string, string[]>(plans.map(({ address }) => [address, []]));
        const run = await rig.settle(manifests, {
          ...options,
          onEvent: (event) =>
            event.type === "wrote" &&
            !event.write.error &&
            sent.get(event.address.replace(/~.*/, ""))?.push(event.write.call),
        });
        expect(run.writes.toSorted()).toEqual(plans.flatMap(({ calls }) => calls).sort());
        expect([...sent.values()]).toEqual(plans.map(({ calls }) => calls));
        expect(illegal(run.refused)).toEqual([]);

        // Status may need one more run to catch up with what AWS shows late. After that the store is quiet too.
        for (const [round, pause] of [0, DAY, DAY].entries()) {
          rig.clock.advance(pause);
          const storeWrites = rig.store.writes;
          expect((await rig.settle(manifests, options)).calls.filter((call) => call.write)).toEqual([]);
          if (round === 2 || load(manifests).length === 1) expect(rig.store.writes).toBe(storeWrites);
        }
        expect((await rig.plan(manifests, options)).map(({ action }) => action)).toEqual(
          load(manifests).map(() => "none"),
        );
      }
      expect(inventory(rig.sandbox)).toHaveLength(expected);
      await expectDestroyed(rig, kept, "at the end");
    });

    it.each(versions.map((_, at) => at + 1))("ends the same wherever it is killed in version %i", async (version) => {
      const manifests = versions[version - 1] ?? [];
      const start = await rigAt(version - 1);
      const unharmed = start.fork();
      const { writes } = await unharmed.settle(manifests, options);
      await atEveryKillPoint(start, applying(manifests), async (rig, first, when) => {
        const second = await rig.settle(manifests, options);
        expect(inventory(rig.sandbox), when).toEqual(inventory(unharmed.sandbox));
        // A call that is sent again under its token has no second effect.
        const effects = new Map(
          [...first.accepted, ...second.accepted].map((call) => [call.input.ClientToken ?? call, call.action]),
        );
        const extra = [...effects.values()];
        for (const call of writes) expect(extra.splice(extra.indexOf(call) >>> 0, 1), when).toEqual([call]);
        const inDoubt = (call: string) => unverifiable.includes(call) && first.writes.includes(call);
        expect(
          extra.filter((call) => !inDoubt(call)),
          when,
        ).toEqual([]);
        expect(extra.length, when).toBeLessThanOrEqual(first.writes.filter(inDoubt).length);
        expect(illegal(second.refused), when).toEqual([]);
        if (version === versions.length) await expectDestroyed(rig, kept, when);
      });
    });

    it("can be planned and destroyed wherever its creation was killed", async () => {
      await atEveryKillPoint(newRig(), applying(last), async (rig, _killed, when) => {
        expect(
          (await rig.plan(last, options)).flatMap(({ problems }) => problems),
          when,
        ).toEqual([]);
        await expectDestroyed(rig, kept === 0 ? 0 : undefined, when);
      });
    });

    it("finishes a destroy wherever that was killed", async () => {
      const start = newRig();
      await start.settle(last, options);
      const destroying = (rig: Rig, killAt: number) => rig.destroy({ ...options, killAt });
      await atEveryKillPoint(start, destroying, (rig, _killed, when) => expectDestroyed(rig, kept, when));
    });
  });
}
