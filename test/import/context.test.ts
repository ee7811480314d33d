import { setImmediate as nextTurn } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { validationErrorsIn, yamlOf } from "../../src/cli/import/output.ts";
import { tablesSource } from "../../src/kinds/dynamodb/import/tables.ts";
import { catalogue } from "../../src/kinds/registry.ts";
import type { ImportSource } from "../../src/kinds/shared/import/context.ts";
import { objectNamesOf } from "../../src/kinds/shared/import/names.ts";
import { table } from "../support/manifests.ts";
import { Rig } from "../support/rig.ts";
import { importFrom } from "./support.ts";

describe("any import", () => {
  it("works on no more resources at once than --parallel allows", async () => {
    const running = { now: 0, most: 0 };
    const work = async () => {
      running.most = Math.max(running.most, ++running.now);
      await nextTurn();
      running.now--;
      return [];
    };
    const source: ImportSource = { ...tablesSource, read: (context) => context.each(Array(40).fill(0), String, work) };
    await importFrom(new Rig(), source);
    expect(running).toEqual({ now: 0, most: 10 });
  });

  it.for([
    ["orders.v2", "orders.v2"],
    ["_Orders..V2_", "orders-v2"],
    ["Équipe Données", "equipe-donnees"],
    ["開発", "account"],
    ["x".repeat(255), "x".repeat(240)],
  ] as const)("makes a Kubernetes name of %s", ([label, name]) => {
    expect([...objectNamesOf([{ kind: "organizations.Account", id: "1", label }]).values()]).toEqual([name]);
  });

  it("points to the line of a value that validate would refuse", () => {
    const text = yamlOf([JSON.parse(JSON.stringify(table({ billingMode: "PREPAID" })))]);
    const line = text.split("\n").findIndex((other) => other.includes("PREPAID")) + 1;
    expect(validationErrorsIn(text, "out.yaml", catalogue)).toEqual([
      { subject: `out.yaml:${line}`, message: expect.stringContaining("spec.forProvider.billingMode") },
    ]);
  });
});
