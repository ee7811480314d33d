import { describe, expect, it } from "vitest";
import { compileSchema } from "../../../src/kinds/cloudcontrol/schema/type-schema.ts";
import { compare, drift, list, tags, text, WIDGET } from "./widget.ts";

const KEY = "arn:aws:kms:us-east-1:111111111111:key/";
const policy = (statement) => ({ Statement: [{ Effect: "Allow", Action: "s3:GetObject", ...statement }] });

describe("what is not drift", () => {
  it.each([
    ["undeclared properties at any depth", { Stream: { View: "v" } }, { Stream: { View: "v", Shards: 2 }, Size: 1 }],
    ["numbers and booleans as strings", { Size: 5, Public: true }, { Size: "5.0", Public: "True" }],
    ["a reordered set", { Subnets: ["a", "b"] }, { Subnets: ["b", "a"] }],
    [
      "members that fit several partners",
      { Rules: [{ Port: 1 }, { Port: 1, Cidr: "a" }] },
      {
        Rules: [
          { Port: 1, Cidr: "a" },
          { Port: 1, Cidr: "b" },
        ],
      },
    ],
    ["other people's tags", { Tags: tags({ a: "1" }) }, { Tags: tags({ z: "9", a: "1" }) }],
    ["the owner tag", { Tags: tags({ "evenkeel.dev/owner": "a" }) }, { Tags: tags({ "evenkeel.dev/owner": "b" }) }],
    ["a document as JSON text", { Settings: { a: [1], b: 2 } }, { Settings: '{"b": 2, "a": [1]}' }],
    ["a document as YAML text", { Settings: { a: [1] } }, { Settings: "a:\n  - 1\n" }],
    ["omitted empty, false and default values", { Subnets: [], Public: false, Timeout: 30, Note: "" }, {}],
    ["a name that reads back as its ARN", { Role: "r" }, { Role: "arn:aws:iam::111111111111:role/r" }],
    ["a keyword or a fixed name in another case", { Tier: "archive", Name: "Ab" }, { Tier: "ARCHIVE", Name: "ab" }],
    [
      "an equivalent policy",
      {
        Policy: policy({
          Principal: { AWS: ["111111111111"] },
          Resource: ["a", "b"],
          Condition: { Bool: { "aws:X": true } },
        }),
      },
      {
        Policy: JSON.stringify({
          Version: "2008-10-17",
          Statement: policy({
            Sid: "",
            Action: ["S3:GetObject"],
            Principal: { AWS: "arn:aws:iam::111111111111:root" },
            Resource: ["b", "a"],
            Condition: { Bool: { "aws:x": ["true"] } },
          }).Statement[0],
        }),
      },
    ],
  ])("%s", async (_, desired, live) => {
    expect(await drift(desired, live)).toEqual([]);
  });

  it("says what the read could not confirm", async () => {
    const result = await compare({ Password: "p", Public: false, KmsKeyId: "alias/a" }, { KmsKeyId: `${KEY}1` });
    expect(result).toMatchObject({ changes: [], unverified: ["Password", "Public", "KmsKeyId"] });
  });
});

describe("what is drift", () => {
  it.each([
    ["a property that is gone", { Stream: { View: "v" } }, {}, "Stream"],
    ["an omitted zero", { Size: 0 }, {}, "Size"],
    ["an omitted false whose default is true", { Cached: false }, {}, "Cached"],
    ["a reordered list that the schema calls ordered", { Hops: ["a", "b"] }, { Hops: ["b", "a"] }, "Hops"],
    ["a reordered command", { Command: ["a", "b"] }, { Command: ["b", "a"] }, "Command"],
    ["an extra member in a list without keys", { Subnets: ["a"] }, { Subnets: ["a", "b"] }, "Subnets"],
    ["a tag's value in another case", { Tags: tags({ a: "X" }) }, { Tags: tags({ a: "x" }) }, "Tags[a].Value"],
    ["versions that are equal only as numbers", { Version: "1.10" }, { Version: "1.1" }, "Version"],
    [
      "a condition added to a policy",
      { Policy: policy({}) },
      { Policy: policy({ Condition: { Bool: { a: "1" } } }) },
      "Policy",
    ],
    ["another choice of empty object", { Action: { Block: {} } }, { Action: { Allow: {} } }, "Action"],
    ["a write-only value that the read shows to differ", { Script: "a" }, { Script: "b" }, "Script"],
  ])("%s", async (_, desired, live, path) => {
    expect(await drift(desired, live)).toEqual([path]);
  });

  it("separates replacements from conditional changes", async () => {
    const state = (value) => ({ Zone: value, Engine: value, Note: value, Indexes: [{ IndexName: "i", Kind: value }] });
    const result = await compare(state("a"), state("b"));
    expect(result.replace.map(({ path }) => path)).toEqual(["Zone", "Indexes[i].Kind"]);
    expect(result.conditional).toEqual([{ path: "Engine", from: "b", to: "a" }]);
    expect(result.patchFor().map(({ path }) => path)).toEqual(["/Engine", "/Note"]);
  });
});

describe("propertyTransform", () => {
  const transforming = (path, expression) => ({
    schema: compileSchema({ ...WIDGET, propertyTransform: { [`/properties/${path}`]: expression } }),
  });

  it("accepts any alternative, and nothing else", async () => {
    const options = transforming("Note", '$uppercase(Note) $OR Note & "!"');
    const found = await Promise.all(["A", "a!", "a?"].map((Note) => drift({ Note: "a" }, { Note }, options)));
    expect(found).toEqual([[], [], ["Note"]]);
  });

  it.each(["Stream.View", "View"])("finds a nested value by the name %s", async (name) => {
    const options = transforming("Stream/View", `$join(["v[0-9]+-", ${name}])`);
    expect(await drift({ Stream: { View: "a" } }, { Stream: { View: "v12-a" } }, options)).toEqual([]);
    expect(await drift({ Stream: { View: "a" } }, { Stream: { View: "v12-ab" } }, options)).toEqual(["Stream.View"]);
  });

  it("does not let a pattern for any key hide a change of key", async () => {
    const options = transforming("KmsKeyId", '"arn:aws:kms:.+"');
    expect(await drift({ KmsKeyId: `${KEY}1` }, { KmsKeyId: `${KEY}2` }, options)).toEqual(["KmsKeyId"]);
  });

  it("later removes a member whose key AWS rewrote", async () => {
    const options = transforming("Indexes/*/IndexName", '"custom:" & IndexName');
    const live = { Indexes: [{ IndexName: "custom:a" }, { IndexName: "theirs" }] };
    const { changes, owned } = await compare({ Indexes: [{ IndexName: "a" }] }, live, options);
    expect(changes).toEqual([]);
    expect(await drift({}, live, { ...options, owned })).toEqual(["Indexes[custom:a]"]);
  });

  it.each(["$nonsense(", "($f := function($n) { $f($n + 1) }; $f(0))"])(
    "survives the expression %s",
    async (source) => {
      expect(await drift({ Note: "a" }, { Note: "b" }, transforming("Note", source))).toEqual(["Note"]);
    },
  );
});

it("takes a correction from the table unless told not to", async () => {
  const role = { typeName: "AWS::IAM::Role", properties: { ManagedPolicyArns: list(text) } };
  const states = [{ ManagedPolicyArns: ["a"] }, { ManagedPolicyArns: ["theirs", "a"] }];
  expect(await drift(...states, { schema: compileSchema(role) })).toEqual([]);
  expect(await drift(...states, { schema: compileSchema(role, { corrections: false }) })).toHaveLength(1);
});
