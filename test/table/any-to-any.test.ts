import fc from "fast-check";
import { expect, it } from "vitest";
import { DAY } from "../../src/model/clock.ts";
import type { TableState } from "../../src/sandbox/index.ts";
import { OWNER, table } from "../support/manifests.ts";
import { illegal, Rig } from "../support/rig.ts";

const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const rarely = <T>(usual: T, rare: T) => fc.oneof({ arbitrary: fc.constant(usual), weight: 7 }, fc.constant(rare));

const throughput = {
  read: fc.integer({ min: 1, max: 4 }),
  write: fc.integer({ min: 1, max: 4 }),
  maxRead: maybe(fc.constantFrom(100, 200)),
  maxWrite: maybe(fc.constantFrom(100, 200)),
  warmRead: rarely<number | undefined>(undefined, 13_000),
  warmWrite: rarely<number | undefined>(undefined, 10),
};
const globalIndex = fc.record({
  name: fc.constantFrom("one", "two", "three", "four"),
  hashKey: fc.constantFrom("x", "y"),
  rangeKey: maybe(fc.constantFrom("id", "z")),
  include: fc.constantFrom<string[] | "ALL" | "KEYS_ONLY">("ALL", "KEYS_ONLY", ["p", "q"], ["q", "p"]),
  ...throughput,
});
const anyTable = fc.record({
  onDemand: fc.boolean(),
  rangeKey: rarely<string | undefined>("at", undefined),
  local: rarely(false, true),
  typeOfX: rarely("S", "N"),
  ...throughput,
  indexes: fc.uniqueArray(globalIndex, { maxLength: 3, selector: ({ name }) => name }),
  stream: maybe(fc.constantFrom<string | false>(false, "KEYS_ONLY", "NEW_IMAGE")),
  ttl: maybe(fc.constantFrom<string | false>(false, "expires", "expires", "until")),
  recovery: maybe(fc.constantFrom<number | boolean>(false, true, 7, 20)),
  key: maybe(fc.constantFrom<string | boolean>(false, true, "alias/one", "11111111-2222-3333-4444-555555555555")),
  tableClass: maybe(fc.constantFrom("STANDARD", "STANDARD_INFREQUENT_ACCESS")),
  protection: maybe(fc.boolean()),
  tags: fc.dictionary(fc.constantFrom("a", "b", "c"), fc.constantFrom("", "1", "2")),
});

type Generated = typeof anyTable extends fc.Arbitrary<infer T> ? T : never;
type Part = Pick<Generated, keyof typeof throughput>;

function manifestOf(t: Generated) {
  const throughputOf = (part: Part) => ({
    ...(t.onDemand
      ? { onDemandThroughput: { maxReadRequestUnits: part.maxRead, maxWriteRequestUnits: part.maxWrite } }
      : { readCapacity: part.read, writeCapacity: part.write }),
    warmThroughput: { readUnitsPerSecond: part.warmRead, writeUnitsPerSecond: part.warmWrite },
  });
  const when = (value: unknown, block: object) =>
    value === undefined ? undefined : { enabled: value !== false, ...(value && block) };
  return table({
    attribute: ["id", "at", "alt", "x", "y", "z"].map((name) => ({ name, type: name === "x" ? t.typeOfX : "S" })),
    rangeKey: t.rangeKey,
    billingMode: t.onDemand ? "PAY_PER_REQUEST" : "PROVISIONED",
    ...throughputOf(t),
    localSecondaryIndex: t.local && t.rangeKey ? [{ name: "local", rangeKey: "alt", projectionType: "ALL" }] : [],
    globalSecondaryIndex: t.indexes.map(({ name, hashKey, rangeKey, include, ...part }) => ({
      name,
      hashKey,
      rangeKey,
      ...(Array.isArray(include)
        ? { projectionType: "INCLUDE", nonKeyAttributes: include }
        : { projectionType: include }),
      ...throughputOf(part),
    })),
    streamEnabled: t.stream === undefined ? undefined : t.stream !== false,
    streamViewType: t.stream || undefined,
    ttl: when(t.ttl, { attributeName: t.ttl }),
    pointInTimeRecovery: when(t.recovery, { recoveryPeriodInDays: t.recovery === true ? undefined : t.recovery }),
    serverSideEncryption: when(t.key, { kmsKeyArn: t.key === true ? undefined : t.key }),
    tableClass: t.tableClass,
    deletionProtectionEnabled: t.protection,
    tags: t.tags,
  });
}

/** Judges by the sandbox's own state, and shares no code with the kind. */
function expectToMatch(
  { description: live, tags, timeToLive, pointInTimeRecovery }: TableState,
  t: Generated,
  before?: Generated,
) {
  const expectThroughput = (
    found: Pick<typeof live, "ProvisionedThroughput" | "OnDemandThroughput" | "WarmThroughput">,
    part: Part,
  ) => {
    const { ReadCapacityUnits, WriteCapacityUnits } = found.ProvisionedThroughput ?? {};
    expect([ReadCapacityUnits, WriteCapacityUnits]).toEqual(t.onDemand ? [0, 0] : [part.read, part.write]);
    const caps = [found.OnDemandThroughput?.MaxReadRequestUnits, found.OnDemandThroughput?.MaxWriteRequestUnits];
    if (t.onDemand) expect(caps.map((cap) => (cap === -1 ? undefined : cap))).toEqual([part.maxRead, part.maxWrite]);
    expect(found.WarmThroughput?.ReadUnitsPerSecond).toBeGreaterThanOrEqual(part.warmRead ?? 0);
    expect(found.WarmThroughput?.WriteUnitsPerSecond).toBeGreaterThanOrEqual(part.warmWrite ?? 0);
  };
  const names = (keys: typeof live.KeySchema) => keys?.map((key) => key.AttributeName);
  expect(live.TableStatus).toBe("ACTIVE");
  expect(names(live.KeySchema)).toEqual(["id", t.rangeKey].filter(Boolean));
  expect(live.LocalSecondaryIndexes?.length ?? 0).toBe(t.local && t.rangeKey ? 1 : 0);
  expectThroughput(live, t);
  expect(live.GlobalSecondaryIndexes?.length ?? 0).toBe(t.indexes.length);
  for (const index of t.indexes) {
    const found = live.GlobalSecondaryIndexes?.find(({ IndexName }) => IndexName === index.name) ?? {};
    expect([found.IndexStatus, names(found.KeySchema)]).toEqual([
      "ACTIVE",
      [index.hashKey, index.rangeKey].filter(Boolean),
    ]);
    expect(found.Projection?.NonKeyAttributes ?? found.Projection?.ProjectionType).toEqual(
      Array.isArray(index.include) ? ["p", "q"] : index.include,
    );
    if (index.hashKey === "x")
      expect(live.AttributeDefinitions).toContainEqual({ AttributeName: "x", AttributeType: t.typeOfX });
    expectThroughput(found as Parameters<typeof expectThroughput>[0], index);
  }
  expect(live.StreamSpecification?.StreamViewType).toBe(t.stream || undefined);
  expect(timeToLive.TimeToLiveStatus === "ENABLED" && timeToLive.AttributeName).toBe(t.ttl ?? false);
  expect(live.TableClassSummary?.TableClass ?? "STANDARD").toBe(t.tableClass ?? "STANDARD");
  expect(tags).toEqual({ ...t.tags, [OWNER]: expect.stringMatching(/^stack-a\//) });

  // A protection that the manifest stops naming stays as it was.
  const recovery = t.recovery ?? before?.recovery ?? false;
  expect(pointInTimeRecovery.RecoveryPeriodInDays ?? false).toBe(recovery === true ? 35 : recovery);
  expect(live.SSEDescription !== undefined).toBe(Boolean(t.key ?? before?.key));
  if (typeof t.key === "string" && !t.key.startsWith("alias"))
    expect(live.SSEDescription?.KMSMasterKeyArn).toContain(t.key);
  expect(live.DeletionProtectionEnabled ?? false).toBe(t.protection ?? before?.protection ?? false);
}

it("takes any table to any other, in one apply unless a quota or a protection forbids it", async () => {
  const options = { allowDestroy: "*" };
  const property = fc.asyncProperty(anyTable, anyTable, async (from, to) => {
    const rig = new Rig();
    expect(illegal((await rig.settle([manifestOf(from)])).refused)).toEqual([]);
    expectToMatch(rig.table(), from);
    const { TableId } = rig.table().description;
    rig.clock.advance(DAY);

    const [plan] = await rig.plan([manifestOf(to)]);
    const run = await rig.apply([manifestOf(to)], options);
    const replaced = from.rangeKey !== to.rangeKey || (from.local !== to.local && to.rangeKey !== undefined);
    if (replaced && from.protection && to.protection !== false) {
      expect([run.problems, run.writes]).toEqual([expect.stringContaining("deletion protection"), []]);
      return;
    }
    const writes = [...run.writes];
    if (!replaced && from.ttl && to.ttl && from.ttl !== to.ttl && !run.settled) {
      expect(run.outcome).toMatchObject({ type: "retry", class: "quota" });
      rig.clock.advance(DAY);
      writes.push(...(await rig.settle([manifestOf(to)], options)).writes);
    } else {
      expect([run.problems, run.settled]).toEqual(["", true]);
    }
    expect(illegal(run.refused).filter((refusal) => !refusal.includes("modified multiple times"))).toEqual([]);
    expect(writes.toSorted()).toEqual(plan?.calls.toSorted());
    expect(rig.table().description.TableId !== TableId).toBe(replaced);
    expectToMatch(rig.table(), to, replaced ? undefined : from);
    expect((await rig.settle([manifestOf(to)])).calls.filter((call) => call.write)).toEqual([]);
  });
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 40) });
});
