import { describe, expect, it } from "vitest";
import { declaredPaths } from "../../../src/kinds/cloudcontrol/compare/owned-paths.ts";
import { compileSchema } from "../../../src/kinds/cloudcontrol/schema/type-schema.ts";
import { knownLater } from "../../../src/model/values.ts";
import { list, object, tags, text, WIDGET, widget } from "./widget.ts";

const withProperties = (properties, more = {}) => compileSchema({ typeName: "A::B::C", properties, ...more });
const faults = (state, complete = true) => widget.validate({ Name: "a", ...state }, { complete });

describe("a compiled schema", () => {
  it("refuses a document that is no resource schema", () => {
    expect(() => compileSchema({ message: "Rate exceeded" })).toThrow("typeName");
  });

  it("tells missing handlers from unknown ones", () => {
    expect([...widget.handlers]).toEqual(["create", "read", "delete"]);
    expect(compileSchema({ ...WIDGET, handlers: undefined }).handlers).toBeUndefined();
  });

  it("gives an identifier only when every part is known", () => {
    expect(widget.identifierOf({ Zone: "z", Name: "a" })).toBe("a|z");
    expect(widget.identifierOf({ Name: "a" })).toBeUndefined();
    expect(widget.identifierOf({ Name: "a", Zone: knownLater() })).toBeUndefined();
  });

  it("writes tags in the type's own form", () => {
    expect(widget.withTag({ Tags: tags({ a: "1", b: "1" }) }, "b", "2")).toEqual({ Tags: tags({ a: "1", b: "2" }) });
    const mapped = withProperties({ Labels: { type: "object" } }, { tagging: { tagProperty: "/properties/Labels" } });
    expect(mapped.withTag({}, "a", "1")).toEqual({ Labels: { a: "1" } });
    expect(mapped.tagsOf({ Labels: { a: 1 } })).toEqual({ a: "1" });
    const wrapped = withProperties({ Tags: object({ Items: list(object({ Key: text, Value: text })) }) });
    expect(wrapped.withTag({}, "a", "1")).toEqual({ Tags: { Items: tags({ a: "1" }) } });
    const tag = object({ TagKey: text, TagValue: text, Spread: { type: "boolean" } }, ["Spread"]);
    expect(withProperties({ Tags: list(tag) }).withTag({}, "a", "1")).toEqual({
      Tags: [{ TagKey: "a", TagValue: "1", Spread: false }],
    });
  });

  it("is untaggable when it says so or has no place for tags", () => {
    expect(widget.tagging).toEqual({ onCreate: true, updatable: true, readable: true });
    expect(compileSchema({ ...WIDGET, tagging: { taggable: false } }).tagging).toBeUndefined();
    expect(withProperties({ Name: text }).tagging).toBeUndefined();
  });

  it("hides, lists and hashes write-only values at any depth", () => {
    const state = { Password: "hunter-two", Users: [{ Name: "u", Password: "open-sesame" }] };
    expect(widget.redact(state)).toEqual({
      Password: "(write-only)",
      Users: [{ Name: "u", Password: "(write-only)" }],
    });
    expect(widget.secretsOf(state)).toEqual(["open-sesame", "hunter-two"]);
    const hashes = widget.writeOnlyHashes(state, "one");
    expect(Object.keys(hashes)).toEqual(["Password", "Users[u].Password"]);
    expect(widget.writeOnlyHashes(state, "two").Password).not.toBe(hashes.Password);
  });

  it("owns down to one tag and one member's property, but never the owner tag", () => {
    const state = { Indexes: [{ IndexName: "i", Read: 1 }], Tags: tags({ "a b": "1", "evenkeel.dev/owner": "x" }) };
    expect(declaredPaths(widget, state)).toEqual([
      ...["Indexes[i]", "Indexes[i].IndexName", "Indexes[i].Read"],
      ...['Tags["a b"]', 'Tags["a b"].Key', 'Tags["a b"].Value'],
    ]);
  });
});

describe("validation", () => {
  it("names the path at fault", () => {
    expect(faults({ Indexes: [{ IndexName: "i" }, { Read: "many" }] })).toMatchObject([
      { path: ["Indexes", 1, "IndexName"], message: "is required" },
      { path: ["Indexes", 1, "Read"], message: "must be of type integer" },
    ]);
  });

  it("suggests the property or value that was meant", () => {
    expect(faults({ Stream: { View: "v", Shard: 1 }, Tier: "ARCHIV" })).toMatchObject([
      { path: ["Tier"], remedy: "Did you mean ARCHIVE?" },
      { path: ["Stream", "Shard"], remedy: "Did you mean Shards?" },
    ]);
  });

  it("refuses read-only properties and repeated tags", () => {
    const state = { Indexes: [{ IndexName: "i", Status: "ACTIVE" }], Tags: [...tags({ a: "1" }), ...tags({ a: "2" })] };
    expect(faults(state).map(({ path }) => path.join("."))).toEqual(["Indexes.0.Status", "Tags.1"]);
  });

  it("demands nothing of an incomplete state, but still judges what is there", () => {
    expect(widget.validate({ Source: {}, Stream: {} }, { complete: false })).toEqual([]);
    expect(faults({ Size: 0 }, false)).toMatchObject([{ path: ["Size"], message: "must be >= 1" }]);
  });

  it("reports a failed choice once", () => {
    expect(faults({ Source: {} })).toMatchObject([
      { path: ["Source"], message: "fits none of its forms: Url is required, or Bucket is required" },
    ]);
  });

  it("judges a scalar as the type that it converts to", () => {
    expect(faults({ Size: "5", Public: "true", Note: 5 })).toEqual([]);
    expect(widget.coerce({ Size: "5", Public: "true", Note: 5 })).toEqual({ Size: 5, Public: true, Note: "5" });
    expect(["0", "1.5", "", true].map((Size) => faults({ Size }).length)).toEqual([1, 1, 1, 1]);
  });

  it("skips a value that is not known yet", () => {
    expect(faults({ Name: knownLater(), Size: knownLater() })).toEqual([]);
  });

  it("skips a pattern that JavaScript cannot read, and keeps the others", () => {
    const patterned = (pattern) => ({ type: "string", pattern });
    const schema = withProperties({ A: patterned("(?i)^x$"), B: patterned("\\Ax\\z"), C: patterned("^\\p{L}+$") });
    expect(schema.validate({ A: "X", B: "x", C: "1" }, { complete: true })).toMatchObject([{ path: ["C"] }]);
  });

  it("never quotes a write-only value", () => {
    const found = faults({ Password: "s3cret" });
    expect(found).toHaveLength(1);
    expect(JSON.stringify(found)).not.toContain("s3cret");
  });
});
