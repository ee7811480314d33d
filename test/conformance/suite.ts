import { describe, expect, it } from "vitest";
import { DAY } from "../../src/model/clock.ts";
import type { Sandbox } from "../../src/sandbox/index.ts";
import { illegal, load, type Manifests, Rig, type RunOptions } from "../support/rig.ts";

/** All that a kind must supply. */
export interface Sample {
  name: string;
  /** Applied in turn, with consent. They include whatever the kind needs to exist first. */
  versions: readonly Manifests[];
  /** How many things the last version makes in AWS, if that is not one for each manifest. */
  makes?: number;
  options?: RunOptions;
}

/** Everything that exists in the sandbox, whoever made it. */
function inventory(sandbox: Sandbox) {
  return [
    ...sandbox.tables().map(({ description }) => description.TableArn),
    ...sandbox
      .scalableTargets()
      .map(({ region, target }) => `${region} ${target.ResourceId} ${target.ScalableDimension}`),
    ...sandbox.scalingPolicies().map(({ region, policy }) => `${region} ${policy.ResourceId} ${policy.PolicyName}`),
  ].sort();
}

/** Runs `attempt` once for each point at which a process could die, until it lives to the end. */
async function atEveryKillPoint(attempt: (killAt: number) => Promise<boolean>) {
  let killAt = 0;
  while (await attempt(killAt)) killAt++;
  expect(killAt).toBeGreaterThan(4);
}

export function conform({ name, versions, makes, options: given }: Sample) {
  const options = { allowDestroy: "*", prune: true, ...given };
  const last = versions.at(-1) ?? [];
  const resources = load(last);
  const expected = makes ?? resources.length;
  const kept = resources.filter(({ policies }) => !policies.delete).length;

  async function rigAt(version: number) {
    const rig = new Rig();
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
      const rig = new Rig();
      for (const manifests of versions) {
        const before = rig.sandbox.calls.length;
        const plans = await rig.plan(manifests, options);
        expect(rig.sandbox.calls.slice(before).filter((call) => call.write)).toEqual([]);

        const sent = new Map<string, string[]>(plans.map(({ address }) => [address, []]));
        const run = await rig.settle(manifests, {
          ...options,
          onEvent: (event) =>
            event.type === "wrote" && !event.write.error && sent.get(event.address)?.push(event.write.call),
        });
        expect(run.writes.toSorted()).toEqual(plans.flatMap(({ calls }) => calls).sort());
        expect([...sent.values()]).toEqual(plans.map(({ calls }) => calls));
        expect(illegal(run.refused)).toEqual([]);

        for (const pause of [0, DAY]) {
          rig.clock.advance(pause);
          const storeWrites = rig.store.writes;
          expect((await rig.settle(manifests, options)).calls.filter((call) => call.write)).toEqual([]);
          if (pause > 0 || load(manifests).length === 1) expect(rig.store.writes).toBe(storeWrites);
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
      const unharmed = await rigAt(version - 1);
      const { writes } = await unharmed.settle(manifests, options);
      await atEveryKillPoint(async (killAt) => {
        const rig = await rigAt(version - 1);
        const first = await rig.apply(manifests, { ...options, killAt });
        const second = await rig.settle(manifests, options);
        const when = `killed at point ${killAt}`;
        expect(inventory(rig.sandbox), when).toEqual(inventory(unharmed.sandbox));
        expect([...first.writes, ...second.writes].sort(), when).toEqual(writes.toSorted());
        expect(illegal(second.refused), when).toEqual([]);
        if (version === versions.length) await expectDestroyed(rig, kept, when);
        return first.killed;
      });
    });

    it("can be planned and destroyed wherever its creation was killed", async () => {
      await atEveryKillPoint(async (killAt) => {
        const rig = new Rig();
        const { killed } = await rig.apply(last, { ...options, killAt });
        expect((await rig.plan(last, options)).flatMap(({ problems }) => problems)).toEqual([]);
        await expectDestroyed(rig, kept === 0 ? 0 : undefined, `killed at point ${killAt}`);
        return killed;
      });
    });

    it("finishes a destroy wherever that was killed", async () => {
      await atEveryKillPoint(async (killAt) => {
        const rig = new Rig();
        await rig.settle(last, options);
        const { killed } = await rig.destroy({ ...options, killAt });
        await expectDestroyed(rig, kept, `killed at point ${killAt}`);
        return killed;
      });
    });
  });
}
