import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { CliFolder } from "../support/cli.ts";
import { findThirdPartyData } from "../support/third-party-data.ts";

const root = findThirdPartyData("crossplane-examples");

/** Each Table as its authors typed it, without the other kinds in its file. */
function tablesIn(folder: string) {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => /\.ya?ml$/.test(file));
  return files.sort().flatMap((file) =>
    readFileSync(join(folder, file), "utf8")
      .split(/^---.*$/m)
      .map((text, at) => ({ name: `${file}, document ${at + 1}`, text }))
      .filter(({ text }) => /^kind: (Dynamo)?Table\s*$/m.test(text)),
  );
}

describe.skipIf(!root).concurrent("the tables in Crossplane's own examples", () => {
  const tables = root ? tablesIn(root) : [];
  const standalone = tables.filter(({ text }) => !/kmsKeyArn(Ref|Selector)/.test(text));

  it("are found", () => {
    expect(standalone.length).toBeGreaterThanOrEqual(14);
    expect(tables.length).toBeGreaterThan(standalone.length);
  });

  it.for(tables)("validate: $name", async ({ text }, test) => {
    const cli = new CliFolder(test);
    cli.write("tables.yaml", text);
    const { stdout } = await cli.ok("validate", "-f", "tables.yaml", "--json");
    expect(JSON.parse(stdout).resources).toHaveLength(1);
  });

  it.for(standalone)("settle, then stay quiet: $name", async ({ text }, test) => {
    const cli = new CliFolder(test);
    cli.write("tables.yaml", text);
    const apply = async () => JSON.parse((await cli.apply("--sandbox", "--json")).stdout);
    expect(await apply()).toMatchObject({
      resources: [{ outcome: "settled", calls: expect.arrayContaining(["CreateTable"]) }],
      failedWrites: 0,
    });
    expect(await apply()).toMatchObject({ resources: [{ outcome: "settled" }], writes: 0 });
  });
});
