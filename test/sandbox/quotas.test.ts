import { describe, expect, it } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/model/clock.ts";
import {
  encryptWith,
  expectRefusal,
  Harness,
  LIMIT,
  ON_DEMAND,
  PROVISIONED,
  resizeIndex,
  START,
  units,
  withIndexes,
} from "./harness.ts";

function advanceTo(harness: Harness, instant: number): void {
  harness.clock.advance(instant - harness.clock.now());
}

describe("switches to on-demand (D12)", () => {
  const LIMITED = "Update to PayPerRequest mode are limited";

  it("allows four in a rolling day", async () => {
    const harness = await Harness.withTable(PROVISIONED);
    for (let n = 0; n < 4; n++) {
      await harness.change(ON_DEMAND);
      await harness.change(PROVISIONED);
    }
    advanceTo(harness, START + MINUTE + DAY - 1);
    const message = await expectRefusal(harness.update(ON_DEMAND), LIMIT, LIMITED);
    expect(message).toContain("Next update can be made at Tue Mar 03 09:01:00 UTC 2026");
    harness.clock.advance(1);
    expect((await harness.change(ON_DEMAND)).BillingModeSummary).toMatchObject(ON_DEMAND);
  });

  it("can allow one, as AWS used to", async () => {
    const harness = await Harness.withTable(PROVISIONED, { quirks: { onDemandSwitchesPerDay: 1 } });
    await harness.change(ON_DEMAND);
    await harness.change(PROVISIONED);
    await expectRefusal(harness.update(ON_DEMAND), LIMIT, `${LIMITED} to once in 1 day(s)`);
  });
});

describe("capacity decreases (D13)", () => {
  const LIMITED = "Provisioned throughput decreases are limited within a given UTC day";

  async function afterFourDecreases(harness: Harness): Promise<Harness> {
    for (const size of [9, 8, 7, 6]) await harness.change(units(size));
    return harness;
  }

  it("allows four, then one an hour after the last", async () => {
    const harness = await afterFourDecreases(await Harness.withTable(PROVISIONED));
    const last = START + 31 * MINUTE;
    expect((await harness.describe()).ProvisionedThroughput).toMatchObject({
      NumberOfDecreasesToday: 4,
      LastDecreaseDateTime: new Date(last),
    });
    advanceTo(harness, last + HOUR - 1);
    const message = await expectRefusal(harness.update(units(100, 5)), LIMIT, LIMITED);
    expect(message).toContain(
      "Next decrease can be made at Monday, March 2, 2026 at 10:31:00 AM Coordinated Universal Time",
    );
    harness.clock.advance(1);
    await harness.change(units(5));
    await expectRefusal(harness.update(units(4)), LIMIT, "Number of decreases today: 5");
    expect(await harness.change(units(50))).toMatchObject(units(50));
  });

  it("starts afresh at midnight UTC", async () => {
    const harness = await Harness.withTable(PROVISIONED);
    advanceTo(harness, Date.parse("2026-03-02T23:15:00Z"));
    await afterFourDecreases(harness);
    await expectRefusal(
      harness.update(units(5)),
      LIMIT,
      "made at Tuesday, March 3, 2026 at 12:00:00 AM Coordinated Universal Time",
    );
    expect((await harness.describeAfter(5 * MINUTE)).ProvisionedThroughput?.NumberOfDecreasesToday).toBe(0);
    expect(await harness.change(units(5))).toMatchObject(units(5));
  });

  it("counts each index apart from the table", async () => {
    const harness = await afterFourDecreases(
      await Harness.withTable({ ...PROVISIONED, ...withIndexes(["a"], units(10)) }),
    );
    for (const size of [9, 8, 7, 6]) await harness.change(resizeIndex("a", size));
    await expectRefusal(harness.update(resizeIndex("a", 5)), LIMIT, LIMITED);
  });

  it("needs both capacities", async () => {
    const harness = await Harness.withTable(PROVISIONED);
    const update = { ProvisionedThroughput: { ReadCapacityUnits: 5, WriteCapacityUnits: undefined } };
    await expectRefusal(harness.update(update), "ValidationException", "'provisionedThroughput.writeCapacityUnits'");
  });

  it("never binds at infinite speed", async () => {
    const harness = await Harness.withTable(PROVISIONED, { speed: Infinity });
    for (let size = 9; size > 0; size--) await harness.update(units(size));
    expect(await harness.describe()).toMatchObject(units(1));
  });
});

describe("class and encryption changes (D14)", () => {
  it("allows two class changes in 30 days, then not even a no-op", async () => {
    const harness = await Harness.withTable();
    await harness.change({ TableClass: "STANDARD_INFREQUENT_ACCESS" });
    await harness.change({ TableClass: "STANDARD" });
    advanceTo(harness, START + MINUTE + 30 * DAY - 1);
    const limited = "Updates to TableClass are limited to 2 times in 30 day(s)";
    await expectRefusal(harness.update({ TableClass: "STANDARD" }), LIMIT, limited);
    harness.clock.advance(1);
    const table = await harness.change({ TableClass: "STANDARD_INFREQUENT_ACCESS" });
    expect(table.TableClassSummary?.TableClass).toBe("STANDARD_INFREQUENT_ACCESS");
  });

  it("spends an encryption change on each re-sent alias: four, then one in six hours", async () => {
    const sameKey = encryptWith("alias/mine");
    const harness = await Harness.withTable(sameKey);
    const { SSEDescription } = await harness.describe();
    expect(SSEDescription?.KMSMasterKeyArn).toMatch(/^arn:aws:kms:us-east-1:123456789012:key\/[0-9a-f-]{36}$/);
    for (let n = 0; n < 4; n++) expect((await harness.change(sameKey)).SSEDescription).toEqual(SSEDescription);
    const next = START + 31 * MINUTE + 6 * HOUR;
    advanceTo(harness, next - 1);
    const message = await expectRefusal(harness.update(sameKey), LIMIT, "Encryption mode changes are limited");
    expect(message).toContain(`Next changes can be made at ${new Date(next).toISOString()}`);
    harness.clock.advance(1);
    await harness.change(sameKey);
    await expectRefusal(harness.update(sameKey), LIMIT, "Number of updates today: 5");
    advanceTo(harness, START + MINUTE + DAY);
    for (let n = 0; n < 4; n++) await harness.change(sameKey);
  });
});
