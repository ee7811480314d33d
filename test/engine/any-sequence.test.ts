import fc from "fast-check";
import { expect, it } from "vitest";
import type { Engine } from "../../src/engine/engine.ts";
import { HOUR, MINUTE, SECOND } from "../../src/model/clock.ts";
import { addressOf, after, EngineRig, resource } from "./engine-rig.ts";

const NAMES = ["a", "b", "c", "d"];
const TABLES = ["one", "two", "three", "four", "five"];
const POLL = 20 * MINUTE;
/** A delete whose intent is being stored can no longer be stopped. */
const SLOWEST_STORE = 5 * SECOND;

const changes = fc.record({
  type: fc.constantFrom("edit", "edit", "retarget", "rename", "remove", "hold", "renew"),
  name: fc.constantFrom(...NAMES),
  other: fc.constantFrom(...NAMES),
  table: fc.constantFrom(...TABLES),
  providerConfig: fc.constantFrom("default", "default", "default", "slow", "other"),
  isDependent: fc.boolean(),
  storeDelay: fc.constantFrom(0, 0, SECOND, SLOWEST_STORE),
  readDelay: fc.constantFrom(0, 0, SECOND, 20 * SECOND),
  pause: fc.constantFrom(1, SECOND, 3 * SECOND, 30 * SECOND, 3 * MINUTE),
});
type Change = typeof changes extends fc.Arbitrary<infer Value> ? Value : never;

interface Declared extends Pick<Change, "table" | "providerConfig"> {
  readonly dependency?: string;
}

/** What the engine has been told. No two manifests name one table. */
class Manifests {
  readonly declared = new Map<string, Declared>();
  readonly #engine: Engine;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  names(table: string): boolean {
    return [...this.declared.values()].some((one) => one.table === table);
  }

  upsert(name: string, declared: Declared): void {
    const { table, providerConfig, dependency } = declared;
    this.declared.set(name, declared);
    this.#engine.upsert(resource(name, { providerConfig, ...(dependency && after(dependency)) }, {}, table));
  }

  change({ type, name, other, table, providerConfig, isDependent }: Change): void {
    const before = this.declared.get(name);
    const edit = { providerConfig, dependency: isDependent && other !== name ? other : undefined };
    if (type === "renew") this.#engine.renewCredentials(undefined, () => undefined);
    else if (!before || type === "retarget") {
      if (!this.names(table)) this.upsert(name, { ...edit, table });
    } else if (type === "edit") this.upsert(name, { ...before, ...edit });
    else if (type === "hold") {
      const held = resource(name, {}, {}, before.table);
      const claimant = { kind: held.kind, metadata: held.manifest.metadata, resource: held, isImminent: true };
      this.#engine.hold(held.address, claimant);
    } else {
      this.declared.delete(name);
      this.#engine.remove(addressOf(name));
      if (type === "rename" && !this.declared.has(other)) this.upsert(other, { table: before.table, providerConfig });
    }
  }
}

async function play(sequence: readonly Change[]): Promise<void> {
  const rig = new EngineRig();
  const checkedAt = new Map<string, number>();
  rig.onEvent = ({ address }) => checkedAt.set(address, rig.clock.now());
  await rig.withEngine(async (engine) => {
    const manifests = new Manifests(engine);
    const namedSince = new Map<string, number>();
    const wait = async (time: number) => {
      const before = rig.sandbox.calls.length;
      for (const table of TABLES)
        if (manifests.names(table)) namedSince.set(table, namedSince.get(table) ?? rig.clock.now());
        else namedSince.delete(table);
      await rig.clock.sleep(time);
      const deletes = rig.sandbox.calls.slice(before).filter(({ action }) => action === "DeleteTable");
      const isNamed = (table: string, at: number) => at > (namedSince.get(table) ?? at) + SLOWEST_STORE;
      expect(deletes.filter(({ input, at }) => isNamed(String(input.TableName), at))).toEqual([]);
    };
    for (const change of sequence) {
      Object.assign(rig, { storeDelay: change.storeDelay, readDelay: change.readDelay });
      manifests.change(change);
      await wait(change.pause);
    }

    Object.assign(rig, { storeDelay: 0, readDelay: 0 });
    engine.renewCredentials("other", () => Object.assign(rig, { isBroken: false }));
    for (const [name, one] of manifests.declared) manifests.upsert(name, { ...one, dependency: undefined });
    await wait(HOUR);
    for (const address of [...manifests.declared.keys()].map(addressOf)) {
      // One may be blocked, since a record holds one table at a time and adoption needs consent.
      expect([engine.faultOf(address), engine.outcomeOf(address)?.type]).toEqual([
        undefined,
        expect.stringMatching(/settled|blocked/),
      ]);
      expect(rig.clock.now() - (checkedAt.get(address) ?? 0)).toBeLessThan(1.1 * POLL);
    }
    const undeclared = NAMES.filter((name) => !manifests.declared.has(name));
    expect([undeclared.filter((name) => rig.record(name)), rig.storeErrors]).toEqual([[], []]);
  }, POLL);
}

it("deletes no table that a manifest names, and leaves no resource waiting, after any sequence of changes", async () => {
  const property = fc.asyncProperty(fc.array(changes, { minLength: 1, maxLength: 20, size: "max" }), play);
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 40) });
});
