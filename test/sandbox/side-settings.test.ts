import { describe, expect, it } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/model/clock.ts";
import {
  expectRefusal,
  Harness,
  IN_USE,
  INVALID,
  LIMIT,
  REGION,
  ResourceArn,
  TableName,
  THROTTLED,
} from "./harness.ts";

describe("time to live (D6, D18)", () => {
  const TOO_SOON = "Time to live has been modified multiple times within a fixed interval";
  const setTtl = ({ db }: Harness, Enabled: boolean, AttributeName = "expires") =>
    db.updateTimeToLive({ TableName, TimeToLiveSpecification: { Enabled, AttributeName } });
  const readTtl = async ({ db }: Harness) => (await db.describeTimeToLive({ TableName })).TimeToLiveDescription;

  it("refuses no-ops and another attribute", async () => {
    const harness = await Harness.withTable();
    await expectRefusal(setTtl(harness, false), INVALID, "TimeToLive is already disabled");
    await setTtl(harness, true);
    harness.clock.advance(HOUR);
    await expectRefusal(setTtl(harness, true), INVALID, "TimeToLive is already enabled");
    for (const enabled of [true, false]) {
      await expectRefusal(
        setTtl(harness, enabled, "other"),
        INVALID,
        "TimeToLive is active on a different AttributeName",
      );
    }
  });

  it.each([
    [31 * MINUTE, {}],
    [HOUR, { timeToLiveCooldown: HOUR }],
  ])("refuses a second change for %d ms, with no status to show it", async (cooldown, quirks) => {
    const harness = await Harness.withTable({}, { quirks });
    await setTtl(harness, true);
    expect(await readTtl(harness)).toEqual({ TimeToLiveStatus: "ENABLED", AttributeName: "expires" });
    harness.clock.advance(cooldown - 1);
    await expectRefusal(setTtl(harness, false), INVALID, TOO_SOON);
    harness.clock.advance(1);
    await setTtl(harness, false);
    expect(await readTtl(harness)).toEqual({ TimeToLiveStatus: "DISABLED" });
  });
});

describe("point-in-time recovery (D19)", () => {
  const setRecovery = ({ db }: Harness, PointInTimeRecoveryEnabled: boolean, RecoveryPeriodInDays?: number) =>
    db.updateContinuousBackups({
      TableName,
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled, RecoveryPeriodInDays },
    });
  const readBackups = async ({ db }: Harness) =>
    (await db.describeContinuousBackups({ TableName })).ContinuousBackupsDescription;

  it("is unavailable for three seconds after ACTIVE, then defaults to 35 days", async () => {
    const harness = new Harness();
    await harness.create();
    expect((await harness.describeAfter(8 * SECOND - 1)).TableStatus).toBe("ACTIVE");
    await expectRefusal(
      setRecovery(harness, true),
      "ContinuousBackupsUnavailableException",
      "Backups are being enabled",
    );
    harness.clock.advance(1);
    await setRecovery(harness, true);
    expect((await readBackups(harness))?.PointInTimeRecoveryDescription).toMatchObject({
      PointInTimeRecoveryStatus: "ENABLED",
      RecoveryPeriodInDays: 35,
    });
  });

  it("takes 1 to 35 days, but none when disabling", async () => {
    const harness = await Harness.withTable();
    await expectRefusal(setRecovery(harness, true, 36), INVALID, "less than or equal to 35");
    await expectRefusal(setRecovery(harness, true, 0), INVALID, "greater than or equal to 1");
    await setRecovery(harness, true, 7);
    await expectRefusal(setRecovery(harness, false, 7), INVALID, "RecoveryPeriodInDays");
    expect(harness.sandbox.table(REGION, TableName)?.pointInTimeRecovery.RecoveryPeriodInDays).toBe(7);
  });

  it("accepts a no-op, and reports continuous backups as ENABLED regardless", async () => {
    const harness = await Harness.withTable();
    await setRecovery(harness, false);
    expect(await readBackups(harness)).toEqual({
      ContinuousBackupsStatus: "ENABLED",
      PointInTimeRecoveryDescription: { PointInTimeRecoveryStatus: "DISABLED" },
    });
  });
});

describe("tags (D21)", () => {
  const tags = (...keys: string[]) => keys.map((Key) => ({ Key, Value: "v" }));
  const numbered = (count: number) => tags(...Array.from({ length: count }, (_, n) => `key${n}`));
  const tag = ({ db }: Harness, Tags: { Key: string; Value: string }[]) => db.tagResource({ ResourceArn, Tags });
  const readTags = async ({ db }: Harness) => (await db.listTagsOfResource({ ResourceArn })).Tags;

  it("shows a write late, and is locked meanwhile", async () => {
    const harness = await Harness.withTable({ Tags: tags("a") });
    const untag = () => harness.db.untagResource({ ResourceArn, TagKeys: ["a", "absent"] });
    await tag(harness, tags("b"));
    harness.clock.advance(2 * SECOND - 1);
    expect(await readTags(harness)).toEqual(tags("a"));
    expect(harness.sandbox.table(REGION, TableName)?.tags).toEqual({ a: "v", b: "v" });
    await expectRefusal(untag(), LIMIT, "Table tags are being updated");
    await expectRefusal(harness.delete(), IN_USE, "Table tags are being updated");
    harness.clock.advance(1);
    expect(await readTags(harness)).toEqual(tags("b", "a"));
    await untag();
    expect(harness.sandbox.table(REGION, TableName)?.tags).toEqual({ b: "v" });
  });

  it("holds 50, which may be overwritten and come back in pages", async () => {
    const harness = await Harness.withTable({ Tags: numbered(50) });
    await expectRefusal(tag(harness, tags("extra")), INVALID, "exceed the current limit");
    await tag(harness, numbered(2));
    const pages = [];
    let NextToken: string | undefined;
    do {
      const page = await harness.db.listTagsOfResource({ ResourceArn, NextToken });
      pages.push(page.Tags ?? []);
      NextToken = page.NextToken;
    } while (NextToken);
    expect(pages.map((page) => page.length)).toEqual([10, 10, 10, 10, 10]);
    expect(new Set(pages.flat())).toEqual(new Set(numbered(50)));
    await expectRefusal(harness.db.listTagsOfResource({ ResourceArn, NextToken: "x" }), INVALID, "NextToken");
  });

  it.each([
    ["cannot be prefixed with aws:", tags("aws:cost")],
    ["Duplicate Tag Keys", tags("a", "a")],
    ["Tag Value provided is invalid", [{ Key: "a", Value: "50%" }]],
    ["less than or equal to 128", tags("k".repeat(129))],
    ["Atleast one Tag", []],
  ])("refuses with '%s'", async (fragment, Tags) => {
    await expectRefusal(tag(await Harness.withTable(), Tags), INVALID, fragment);
  });

  it("takes five writes a second", async () => {
    const harness = await Harness.withTable({}, { rateLimits: true });
    await tag(harness, tags("a"));
    for (let n = 0; n < 4; n++) await expectRefusal(tag(harness, tags("a")), LIMIT, "being updated");
    await expectRefusal(tag(harness, tags("a")), THROTTLED, "rate of control plane requests");
  });
});
