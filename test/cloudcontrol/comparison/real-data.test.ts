import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { isAlreadyLive } from "../../../src/kinds/cloudcontrol/compare/stale-schema.ts";
import { CORRECTIONS } from "../../../src/kinds/cloudcontrol/schema/corrections.ts";
import { compileSchema } from "../../../src/kinds/cloudcontrol/schema/type-schema.ts";
import { UNIQUE_NAMES } from "../../../src/kinds/cloudcontrol/schema/unique-name-table.ts";
import { findThirdPartyData } from "../../support/third-party-data.ts";
import { declaredScalars, loadRecordings, withScalarChanged } from "./recordings.ts";
import { patched } from "./widget.ts";

const folder = findThirdPartyData("cloudformation-schemas");
const file = findThirdPartyData("cloudcontrol-recordings.jsonl");
const documentIn = (name) => JSON.parse(readFileSync(join(folder, name), "utf8"));
const report = (line) => process.stdout.write(`${line}\n`);

describe.skipIf(!folder)("the registry's schemas", () => {
  it("all compile, validate and carry a tag", () => {
    const names = readdirSync(folder).filter((name) => name.endsWith(".json"));
    expect(names).toHaveLength(1489);
    for (const name of names) {
      const schema = compileSchema(documentIn(name));
      expect(schema.validate({ NoSuchProperty: 1 }, { complete: true }), name).not.toEqual([]);
      if (schema.tagging) expect(schema.tagsOf(schema.withTag({}, "a", "b")), name).toEqual({ a: "b" });
    }
  });

  it("have a readable property for every part of a unique name, and treat no label as one", () => {
    const schemas = readdirSync(folder)
      .filter((name) => name.endsWith(".json"))
      .map((name) => compileSchema(documentIn(name)));
    const generated = schemas.filter(({ identifierIsGenerated }) => identifierIsGenerated);
    const named = generated.filter(({ uniqueName }) => uniqueName);
    report(`Types with a unique name: ${named.length} of the ${generated.length} whose identifier AWS chooses`);
    for (const { typeName, root, uniqueName } of named) {
      for (const route of uniqueName) {
        const shape = route.split("/").reduce((outer, name) => outer.property(name), root);
        expect(shape.isDescribed && !shape.is("readOnly") && !shape.is("writeOnly"), `${typeName} ${route}`).toBe(true);
      }
    }
    const names = named.map(({ typeName }) => typeName);
    expect(names).toEqual(expect.arrayContaining([...Object.keys(UNIQUE_NAMES), "AWS::MSK::Topic"]));
    const labelled = ["ApiGateway::ApiKey", "Cognito::UserPool", "IVS::PublicKey", "Route53::HostedZone"];
    for (const name of labelled) expect(names).not.toContain(`AWS::${name}`);
  });

  it("have every property that the table corrects", () => {
    for (const [typeName, corrections] of Object.entries(CORRECTIONS)) {
      const { root } = compileSchema(documentIn(`${typeName.replaceAll("::", "_")}.json`));
      for (const route of Object.keys(corrections)) {
        const child = (shape, name) => shape.property(name);
        expect(route.split("/").reduce(child, root).isDescribed, `${typeName} ${route}`).toBe(true);
      }
    }
  });
});

describe.skipIf(!folder || !file)("the recordings", () => {
  let corrected = [];
  beforeAll(async () => {
    corrected = await loadRecordings(file, folder, true);
  });
  const isClean = (recording) => recording.drifted.length === 0;
  const drifts = (recording) => recording.observe(recording.live).changes.length > 0;
  const isRefused = ({ schema, declared, live, observe }) =>
    schema
      .validate(declared, { complete: false })
      .some((violation) => !isAlreadyLive(violation, schema, declared, live, observe(live)));

  it.each([
    ["with", true],
    ["without", false],
  ])("rarely show false drift or are refused %s the table, and show every real drift", async (word, corrections) => {
    const recordings = corrections ? corrected : await loadRecordings(file, folder, false);
    const clean = recordings.filter(isClean);
    const wrong = clean.filter(drifts);
    report(`False drift ${word} the table: ${wrong.length} of ${clean.length}`);
    const refused = clean.filter(isRefused);
    report(`Refused ${word} the table: ${refused.length} of ${clean.length}`);
    expect(clean).toHaveLength(521);
    expect(new Set([...wrong, ...refused]).size / clean.length).toBeLessThan(0.01);

    const drifted = recordings.filter((recording) => !isClean(recording));
    expect(drifted).toHaveLength(8);
    // The recordings number list members, and a change names them.
    const withoutMembers = (path) => path.replace(/\[[^\]]*\]|\.\d+/g, "");
    for (const { observe, live, drifted: paths } of drifted) {
      const found = observe(live).changes.map(({ path }) => withoutMembers(path));
      expect(found.sort()).toEqual(paths.map(withoutMembers).sort());
    }
    report(`Real drifts found ${word} the table: ${drifted.filter(drifts).length} of ${drifted.length}`);
  });

  it("show a change to any one declared scalar, and the patch corrects it", () => {
    let [tries, found] = [0, 0];
    for (const { declared, live, observe, typeName } of corrected.filter((recording) => !drifts(recording))) {
      for (const path of declaredScalars(declared, live)) {
        const changed = withScalarChanged(live, path);
        const { changes, replace, patchFor } = observe(changed);
        tries++;
        if (changes.length > 0) found++;
        if (replace.length === 0)
          expect(observe(patched(changed, patchFor())).changes, `${typeName} ${path}`).toEqual([]);
      }
    }
    report(`Changed scalars found: ${found} of ${tries}`);
    expect(tries).toBeGreaterThan(3000);
    expect(found / tries).toBeGreaterThanOrEqual(0.99);
  });
});
