import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { chartKinds } from "../../scripts/kinds/chart.ts";
import { derivedFiles } from "../../scripts/kinds/derived-files.ts";
import { checkModules } from "../../scripts/kinds/modules.ts";
import { REFERENCE_FOLDER } from "../../scripts/kinds/reference.ts";
import { indexSource, repliesSource } from "../../scripts/kinds/sources.ts";
import table from "../../src/kinds/dynamodb/table/definition.ts";
import unit from "../../src/kinds/organizations/unit/definition.ts";

const REMEDY = "A definition has changed. Run `npm run api`, and commit what it writes";

describe("the files that are made from the definitions", () => {
  it("are current", async () => {
    for (const [path, text] of Object.entries(await derivedFiles()))
      expect(readFileSync(path, "utf8"), `${path}: ${REMEDY}`).toBe(text);
  });

  it("include no page for a kind that has gone", async () => {
    const pages = Object.keys(await derivedFiles()).filter((path) => path.startsWith(REFERENCE_FOLDER));
    const found = readdirSync(REFERENCE_FOLDER).map((name) => `${REFERENCE_FOLDER}/${name}`);
    expect(found.sort(), REMEDY).toEqual(pages.sort());
  });

  it("index every kind of a folder that exports several", () => {
    const source = indexSource([{ folder: "many", definitions: [table, unit] }]);
    expect(source.match(/import\("[^"]+"\)/g)).toEqual(['import("../many/definition.ts")']);
    expect(source.match(/(?<=kind: ")\w+/g)).toEqual(["Table", "DynamoTable", "OrganizationalUnit"]);
  });

  it("use a definition's own plural, for that kind's name alone", () => {
    const chart = chartKinds([{ ...table, plural: "tableaux" }]);
    expect(chart).toContain("dynamodb.evenkeel.dev:\n    managed: [tableaux]");
    expect(chart).toContain("clusterManaged: [dynamotables]");
  });
});

describe("the generator refuses", () => {
  it("a copied folder that still has the original's name", () => {
    const modules = ["unit", "copy"].map((folder) => ({ folder, definitions: [unit] }));
    expect(() => checkModules(modules)).toThrow("organizations.OrganizationalUnit is defined in both unit and copy");
  });

  it("a definition whose dialects translate to another kind", () => {
    expect(() => checkModules([{ folder: "copy", definitions: [{ ...unit, name: "organizations.Copy" }] }])).toThrow(
      "has a dialect whose target is organizations.OrganizationalUnit",
    );
  });

  it("two kinds that expect different replies to one action", () => {
    expect(() => repliesSource([table, { ...unit, replies: { DescribeTable: "Other" } }])).toThrow(
      "differ on the reply to DescribeTable",
    );
  });
});
