// How a manifest is merged with the live state, for shapes that moto has few examples of.

import { describe, expect, it } from "vitest";
import { changesBetween } from "../../src/kinds/provider/compare/changes.ts";
import { fieldsOf } from "../../src/kinds/provider/compare/fields.ts";
import { merge } from "../../src/kinds/provider/compare/merge.ts";
import type { JsonObject } from "../../src/model/json.ts";
import type { Attribute, ObjectType } from "../../src/tfplugin/schema.ts";

const text: Attribute = { type: { kind: "string" } };
const objectOf = (attributes: ObjectType["attributes"]): ObjectType => ({ kind: "object", attributes });
const blocks = (kind: "list" | "set", attributes: ObjectType["attributes"], maxItems?: number): Attribute => ({
  type: { kind, element: objectOf(attributes), maxItems },
  isBlock: true,
});

const names = {
  log_config: { name: "logConfig", isSingleton: true, fields: {} },
  rule: { name: "rule", fields: {} },
  ingress: { name: "ingress", fields: {} },
};
const fields = fieldsOf(
  objectOf({
    policy: text,
    password: { ...text, sensitive: true },
    zones: { type: { kind: "set", element: text.type } },
    command: { type: { kind: "list", element: text.type } },
    log_config: blocks("list", { level: text, format: text }, 1),
    rule: blocks("list", { id: text, days: text }),
    ingress: blocks("set", { port: text, cidr: text, note: text, arn: { ...text, computed: true, readOnly: true } }),
  }),
  names,
);

/** What changes when `next` is applied to `live`, after `previous` was applied and read back as `settled`. */
function changes(
  previous: JsonObject,
  next: JsonObject,
  live: JsonObject,
  settled = previous,
  exclusive: string[] = [],
) {
  const { declared: owned } = merge(fields, previous, settled, { owned: [] });
  const { config } = merge(fields, next, live, { owned, exclusive: { paths: exclusive } });
  return changesBetween(fields, names, live, config);
}

const [web, ssh, theirs] = [
  { port: "443", cidr: "a" },
  { port: "22", cidr: "b" },
  { port: "1", cidr: "z" },
];

describe("merging a manifest with the live state", () => {
  it("keeps another's member of a set, and removes its own", () => {
    expect(changes({ zones: ["a", "b"] }, { zones: ["a"] }, { zones: ["z", "b", "a"] })).toEqual([
      { path: "zones", from: ["a", "b", "z"], to: ["a", "z"] },
    ]);
  });

  it("removes another's member of an exclusive set", () => {
    expect(changes({}, { zones: ["a"] }, { zones: ["z", "a"] }, {}, ["zones"])).toEqual([
      { path: "zones", from: ["a", "z"], to: ["a"] },
    ]);
  });

  it("takes an ordered list of values as one value", () => {
    expect(changes({}, { command: ["b", "a"] }, { command: ["a", "b", "c"] })).toEqual([
      { path: "command", from: ["a", "b", "c"], to: ["b", "a"] },
    ]);
  });

  it("pairs named blocks by name, wherever they are", () => {
    const live = {
      rule: [
        { id: "theirs", days: "1" },
        { id: "old", days: "2" },
        { id: "ours", days: "3" },
      ],
    };
    expect(changes({ rule: live.rule.slice(1) }, { rule: [{ id: "ours", days: "4" }] }, live)).toEqual([
      { path: "rule[ours].days", from: "3", to: "4" },
      { path: "rule[old]", from: { id: "old", days: "2" }, to: null },
    ]);
  });

  it("removes its own named blocks when the whole list is no longer declared", () => {
    const live = { rule: [{ id: "theirs" }, { id: "ours" }] };
    expect(changes({ rule: [{ id: "ours" }] }, {}, live)).toEqual([
      { path: "rule[ours]", from: { id: "ours" }, to: null },
    ]);
  });

  it("finds an unnamed block by its declared values, whatever AWS has added to it", () => {
    const live = { ingress: [theirs, { ...web, note: "added", arn: "x" }] };
    expect(changes({ ingress: [web] }, { ingress: [web] }, live, live)).toEqual([]);
  });

  it("edits, adds and removes its own unnamed blocks, and never another's", () => {
    const after = (next: object[]) =>
      changes({ ingress: [web] }, { ingress: next } as JsonObject, { ingress: [theirs, web] })[0]?.to;
    expect(after([ssh])).toEqual([ssh, theirs]);
    expect(after([web, ssh])).toEqual([web, ssh, theirs]);
    expect(after([])).toEqual([theirs]);
  });

  it("puts back an unnamed block that someone has edited, in place of adding a second", () => {
    const live = { ingress: [theirs, { ...web, cidr: "edited" }] };
    expect(changes({ ingress: [web] }, { ingress: [web] }, live)[0]?.to).toEqual([web, theirs]);
  });

  it("puts back an unnamed block that someone has deleted, and leaves an unrelated one", () => {
    expect(changes({ ingress: [web] }, { ingress: [web] }, { ingress: [theirs] })[0]?.to).toEqual([web, theirs]);
  });

  it("resets its own field of a single block, and keeps the block for another's", () => {
    const live = { log_config: [{ level: "info", format: "json" }] };
    expect(changes({ log_config: [{ level: "info" }] }, {}, live)).toEqual([
      { path: "logConfig.level", from: "info", to: null },
    ]);
  });

  it("ignores the layout of JSON text", () => {
    expect(changes({}, { policy: '{ "b": 1,\n "a": 2 }' }, { policy: '{"a":2,"b":1}' })).toEqual([]);
  });

  it("shows that a secret changes, and neither value", () => {
    expect(changes({}, { password: "new" }, { password: "old" })).toEqual([
      { path: "password", from: "(sensitive)", to: "(sensitive)" },
    ]);
    expect(changes({}, { password: "old" }, { password: "old" })).toEqual([]);
  });
});
