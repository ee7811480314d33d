// A saved plan that was damaged on its way to the apply, or that someone has forged.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { fits } from "../../src/engine/review/known-later.ts";
import { UserError } from "../../src/model/user-error.ts";
import { knownLater } from "../../src/model/values.ts";
import { readPlanFile, writePlanFile } from "../../src/stack/saved-plan/file.ts";
import {
  anyKey,
  anyScalar,
  attempt,
  damagedJson,
  damagedText,
  fuzz,
  nested,
  REFUSED,
  SECRET,
} from "../support/fuzz.ts";
import { capacity, ON_DEMAND, table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";

const folder = mkdtempSync(join(tmpdir(), "evenkeel-fuzz-"));
const file = join(folder, "plan.json");
afterAll(() => rmSync(folder, { recursive: true }));

const HEADER = {
  target: { state: "state.db", sandbox: false, endpoint: "0".repeat(16), providerConfigs: {} },
  inputs: { files: ["tables.yaml"] },
};
const named = (name: string, fields: object = ON_DEMAND) => table(fields, { name });
const PLANNED = [named("orders", capacity(20, 5)), named("carts"), named("users", { ...ON_DEMAND, hashKey: "key" })];
/** Since the plan, carts has been edited, and orders has drifted. */
const NOW = PLANNED.with(1, named("carts", { ...ON_DEMAND, deletionProtectionEnabled: true }));

const world = new Rig();
let text = "";

function read(content: string) {
  writeFileSync(file, content);
  return attempt(() => readPlanFile(file), UserError);
}

async function writesUnder(reviewed) {
  const run = await world.fork().apply(NOW, { prune: true, reviewed });
  return run.accepted.map(({ action, input }) => `${action} ${input.TableName}`).sort();
}

beforeAll(async () => {
  await world.settle([named("orders", capacity(5)), named("users"), named("old")]);
  writePlanFile(file, { ...HEADER, ...(await world.planForReview(PLANNED, { prune: true })).reviewed });
  text = readFileSync(file, "utf8");
  const ProvisionedThroughput = { ReadCapacityUnits: 50, WriteCapacityUnits: 5 };
  await world.outsider((db) => db.updateTable({ TableName: "orders", ProvisionedThroughput }));
});

describe("a saved plan", () => {
  it("that is damaged is refused without being quoted, or is the plan that was saved", () => {
    const original = read(text);
    expect(original).not.toBe(REFUSED);
    const damaged = fc.oneof(
      damagedText(fc.constant(text), [...'{}[]",:\\0 ']),
      fc.constant(`key = ${SECRET}`),
      damagedJson(fc.constant(JSON.parse(text))).map((plan) => JSON.stringify(plan)),
    );
    return fuzz(
      100,
      fc.property(damaged, (content) => {
        const plan = read(content);
        if (plan !== REFUSED) expect(plan).toEqual(original);
      }),
    );
  });

  it("that is forged permits nothing that the manifests and the flags do not ask for", async () => {
    const original = read(text);
    const unconfined = await writesUnder(undefined);
    expect([await writesUnder(original), unconfined]).toEqual([[], ["CreateTable carts", "UpdateTable orders"]]);
    const { resources, id, keyId, moves } = original;
    const forged = damagedJson(fc.constant(resources))
      .map((changed) => {
        const isSaved = attempt(
          () => writePlanFile(file, { ...HEADER, id, keyId, moves, resources: changed }),
          UserError,
        );
        return isSaved === REFUSED ? REFUSED : attempt(() => readPlanFile(file), UserError);
      })
      .filter((plan) => plan !== REFUSED);
    await fuzz(
      5,
      fc.asyncProperty(forged, async (plan) => {
        expect(unconfined).toEqual(expect.arrayContaining(await writesUnder(plan)));
      }),
      0.02,
    );
  });
});

describe("a planned value", () => {
  const leaf = fc.oneof(anyScalar, fc.constant(knownLater("a#b")));
  const withUnknowns = (value, replace) => JSON.parse(JSON.stringify(value).replaceAll(knownLater("a#b"), replace));

  it("fits itself with anything in place of its unknowns", () =>
    fuzz(
      200,
      fc.property(nested(leaf), (planned) => {
        expect(fits(planned, withUnknowns(planned, "known"))).toBe(true);
      }),
    ));

  it("does not fit a mapping that has a member more, or one less", () =>
    fuzz(
      200,
      fc.property(
        anyKey,
        nested(anyScalar).filter((value) => value !== null),
        (key, value) => {
          const [without, whole] = [{ id: knownLater() }, { id: knownLater(), [key]: value }];
          expect([fits(without, { ...whole, id: "a" }), fits(whole, { id: "a" })]).toEqual([false, false]);
        },
      ),
    ));
});
