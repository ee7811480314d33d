// Claims, the schemas of their definitions, and their Compositions.

import fc from "fast-check";
import { loadAll } from "js-yaml";
import { expect, it } from "vitest";
import { normalise } from "../../src/compose/definitions/normalise.ts";
import { parseRootSchema } from "../../src/compose/definitions/parse-schema.ts";
import { validate } from "../../src/compose/definitions/validate.ts";
import { read, workIn, write } from "../project/working-folder.ts";
import { damagedJson, fuzz, UNCLEAR } from "../support/fuzz.ts";
import { example } from "../support/manifests.ts";

const object = (properties: object, more = {}) => ({ type: "object", properties, ...more });
const SCHEMA = object({
  spec: object(
    {
      name: { type: "string", pattern: "^[a-z]+$", maxLength: 9 },
      size: { type: "integer", minimum: 1, multipleOf: 2, default: 4 },
      tier: { type: "string", enum: ["a", "b"], nullable: true },
      since: { type: "string", format: "date-time" },
      port: { "x-kubernetes-int-or-string": true, anyOf: [{ type: "integer" }, { type: "string" }] },
      tags: { type: "object", additionalProperties: { type: "string" } },
      rules: {
        type: "array",
        items: object({ id: { type: "string" } }),
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["id"],
      },
    },
    { required: ["name"] },
  ),
});
const CLAIM = {
  spec: { name: "a", tier: "a", since: "2026-01-02T03:04:05Z", port: 80, tags: { a: "b" }, rules: [{ id: "a" }] },
};

function admit(definition: object, claim: object) {
  const errors: string[] = [];
  const report = { error: (_, message) => errors.push(message), warn: () => undefined, onRules: () => undefined };
  const schema = parseRootSchema(definition, [], report);
  const normalised = (value) => normalise(value, schema, [], { onUnknownField: () => undefined });
  const value = normalised(claim);
  errors.push(...validate(value, schema, []).map(({ message }) => message));
  for (const message of errors) expect(message).not.toMatch(UNCLEAR);
  return { errors, value, again: normalised(value) };
}

it("a damaged claim is refused clearly, or has the types of its schema", () => {
  expect(admit(SCHEMA, CLAIM).errors).toEqual([]);
  return fuzz(
    200,
    fc.property(damagedJson(fc.constant(CLAIM)), (claim) => {
      const { errors, value } = admit(SCHEMA, claim);
      if (errors.length > 0 || !value.spec) return;
      const { name, size, tags = {}, rules = [], tier, since, port, ...others } = value.spec;
      expect([name, size, Object.keys(others)]).toEqual([expect.stringMatching(/^[a-z]{1,9}$/), 4, []]);
      for (const text of [...Object.values(tags), ...rules.map(({ id = "" }) => id)]) expect(text).toBeTypeOf("string");
    }),
  );
});

it("a damaged schema is refused clearly, or gives a claim that it does not change again", () =>
  fuzz(
    80,
    fc.property(damagedJson(fc.constant(SCHEMA)), (schema) => {
      const { errors, value, again } = admit(schema, CLAIM);
      if (errors.length === 0) expect(JSON.stringify(again)).toBe(JSON.stringify(value));
    }),
  ));

it("a damaged definition, Composition or claim renders, or is refused with a clear message", async () => {
  workIn({});
  const objects = ["definition", "composition", "claim"].flatMap((name) =>
    loadAll(example(`compositions/${name}.yaml`)),
  );
  const render = (all) => {
    write({ "all.yaml": all.map((one) => JSON.stringify(one, null, 1)).join("\n---\n") });
    return read({ file: ["all.yaml"], compose: true, offline: true });
  };
  expect((await render(objects)).names.length).toBeGreaterThan(0);
  await fuzz(
    15,
    fc.asyncProperty(damagedJson(fc.constant(objects)), async (all) => {
      const { names, messages } = await render(all);
      expect(names !== undefined || messages.length > 0).toBe(true);
      for (const message of messages) expect(message).not.toMatch(UNCLEAR);
    }),
    0.2,
  );
});
