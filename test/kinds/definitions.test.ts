import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { fieldSchemaOf } from "../../src/kinds/catalogue/outputs.ts";
import { summaryOf } from "../../src/kinds/catalogue/summary.ts";
import { DEFINITIONS } from "../../src/kinds/generated/preloaded.ts";
import { catalogue } from "../../src/kinds/registry.ts";
import { mapSchema, type SchemaNode, specSchemaOf } from "../../src/manifests/json-schema.ts";
import { KindRegistry } from "../../src/model/kind-registry.ts";
import { checkOutput } from "../../src/model/outputs.ts";
import { SAMPLES } from "../conformance/samples.ts";
import { ON_DEMAND, table } from "../support/manifests.ts";
import { load, Rig, type RunOptions } from "../support/rig.ts";

/** The paths in a schema at which `isWanted` is true. */
function pathsIn(schema: SchemaNode, isWanted: (node: SchemaNode, path: readonly string[]) => boolean): string[] {
  const paths: string[] = [];
  mapSchema(schema, (node, path) => {
    if (isWanted(node, path)) paths.push(path.filter((name) => name !== "*").join("."));
    return node;
  });
  return paths;
}

const testedBy = (suite: string) =>
  DEFINITIONS.filter((definition) => definition.testedBy.some((other) => other === suite))
    .map(({ name }) => name)
    .sort();

describe("the built-in definitions", () => {
  it("describe the kind and every field, in every dialect", () => {
    const undescribed = [...catalogue.dialects, ...catalogue.configs].flatMap((dialect) =>
      pathsIn(specSchemaOf(dialect), ({ description }, path) => !description && path.at(-1) !== "*").map(
        (path) => `${dialect.apiVersion} ${dialect.kind} ${path}`,
      ),
    );
    expect(undescribed).toEqual([]);
  });

  it.each(DEFINITIONS)("list a reference for each selector of $name, and no other", (definition) => {
    const selectors = pathsIn(fieldSchemaOf(definition), (_, path) => path.at(-1)?.endsWith("Selector") === true);
    const listed = Object.keys(definition.references ?? {}).map((path) => `${path}Selector`);
    expect(listed.sort()).toEqual(selectors.sort());
  });

  it("refer only to kinds and outputs that exist, unless they say that the kind is skipped", () => {
    const targets = DEFINITIONS.flatMap(({ references = {} }) => Object.values(references).flat());
    expect(targets).not.toEqual([]);
    for (const { kind, output, skipped = false } of targets) {
      const dialect = catalogue.dialects.find(({ target }) => target === kind);
      expect(dialect === undefined, kind).toBe(skipped);
      const shape = dialect?.outputs?.({ forProvider: {}, config: undefined, mayUpdate: true });
      if (shape && output) expect(checkOutput(shape, kind, output)).toBeUndefined();
    }
  });

  it("claim the conformance suite exactly where it has samples", () => {
    const sampled = SAMPLES.flatMap(({ versions }) => versions.flatMap(load)).map(({ kind }) => kind);
    expect(testedBy("conformance")).toEqual([...new Set(sampled)].sort());
  });

  it("claim the simulation exactly where it declares the kind", () => {
    const source = readFileSync(new URL("../simulation/stack/declared.ts", import.meta.url), "utf8");
    const declared = DEFINITIONS.map(({ name }) => name).filter((name) => source.includes(`"${name}"`));
    expect(testedBy("simulation")).toEqual(declared.sort());
  });

  it("list the connection details that a table publishes", async () => {
    const keys = new Set<string>();
    class ObservingRig extends Rig {
      protected override process(options: RunOptions) {
        const process = super.process(options);
        const { kinds: real } = process.runtime;
        const kinds = new KindRegistry(async (name) => {
          await real.load([name]);
          const kind = real.require(name);
          const observe: typeof kind.observe = async (request) => {
            const found = await kind.observe(request);
            for (const key of Object.keys(found.state === "present" ? (found.connection ?? {}) : {})) keys.add(key);
            return found;
          };
          return { ...kind, observe };
        });
        return { ...process, runtime: { ...process.runtime, kinds } };
      }
    }
    await new ObservingRig().settle([table(ON_DEMAND)]);
    const listed = DEFINITIONS.map(summaryOf).find(({ name }) => name === "dynamodb.Table")?.connectionDetails;
    expect(Object.keys(listed ?? {})).toEqual(["id", "arn", ...keys]);
  });
});
