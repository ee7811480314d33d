import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { TYPE_TABLE, typeTable } from "../../../scripts/pulumi/type-table.ts";
import {
  checkNames,
  fieldToPulumi,
  formatPath,
  parsePath,
  pathToCloudFormation,
  pathToPulumi,
  toCloudFormation,
  toPulumi,
  typeNameOf,
  withAwsId,
  withoutNulls,
} from "../../../src/pulumi/names/index.ts";
import { Secret, UNKNOWN } from "../../../src/pulumi/values.ts";
import { schemaOf, shown, TEXT } from "./schemas.ts";

const RULE = { $ref: "#/definitions/Rule" };
const schema = schemaOf(
  "AWS::Test::Thing",
  {
    Id: TEXT,
    Arn: TEXT,
    Rules: { type: "array", items: RULE },
    ByName: { type: "object", patternProperties: { "^[A-Z]": RULE } },
    Policy: { type: ["object", "string"] },
  },
  {
    definitions: { Rule: { oneOf: [{ properties: { Id: TEXT, KMSKeyId: TEXT } }, { properties: { Not: RULE } }] } },
    readOnlyProperties: ["/properties/Arn"],
  },
);
const POLICY = { Statement: [{ Effect: "Allow", lowerCase: 1 }] };

describe("tokens", () => {
  it("has a table that is current", () => {
    expect(readFileSync(TYPE_TABLE, "utf8")).toBe(typeTable());
  }, 30_000);

  it("takes a newer type of a known service as it is spelled", () => {
    expect(typeNameOf("aws-native:dynamodb:FutureThing")).toBe("AWS::DynamoDB::FutureThing");
  });

  it.for([
    "aws-native:future:Thing",
    "aws-native:index:ExtensionResource",
    "aws-native:cloudformation:CustomResourceEmulator",
    "aws:s3/bucket:Bucket",
  ])("refuses %s by name", (token) => {
    expect(() => typeNameOf(token)).toThrow(token);
  });
});

describe("values", () => {
  it("keeps secrets, unknowns, the keys of maps and free-form JSON, both ways", () => {
    const pulumi = {
      awsId: UNKNOWN,
      rules: [new Secret({ not: { id: "a", kmsKeyId: UNKNOWN } }), UNKNOWN],
      byName: { MyURL: { kmsKeyId: new Secret("k") } },
      policy: POLICY,
    } as const;
    const cloud = toCloudFormation(schema, pulumi);
    expect(shown(cloud)).toEqual({
      Id: UNKNOWN,
      Rules: [{ secret: { Not: { Id: "a", KMSKeyId: UNKNOWN } } }, UNKNOWN],
      ByName: { MyURL: { KMSKeyId: { secret: "k" } } },
      Policy: POLICY,
    });
    expect(shown(toPulumi(schema, cloud))).toEqual(shown(pulumi));
  });

  it("gives JSON back in the form that the program used", () => {
    const text = JSON.stringify(POLICY, null, 2);
    expect(toPulumi(schema, { Policy: POLICY }, { policy: text })).toEqual({ policy: text });
    expect(toPulumi(schema, { Policy: text }, { policy: POLICY })).toEqual({ policy: POLICY });
    expect(toPulumi(schema, { Policy: { A: 1 } }, { policy: text })).toEqual({ policy: '{"A":1}' });
  });

  it("serves an object that an older SDK left in CloudFormation's spelling", () => {
    const inputs = { rules: [{ KMSKeyId: "k" }] };
    expect(checkNames(schema, inputs)).toEqual([]);
    expect(toPulumi(schema, toCloudFormation(schema, inputs), inputs)).toEqual(inputs);
  });

  it("takes an object for a map where the schema allows either, and one key is not a property", () => {
    const anyOf = [{ properties: { SourceColumn: TEXT } }, { patternProperties: { ".+": TEXT } }];
    const either = schemaOf("AWS::Test::Thing", { Parameters: { anyOf } });
    const sent = (parameters: Record<string, string>) => toCloudFormation(either, { parameters }).Parameters;
    expect(sent({ sourceColumn: "a" })).toEqual({ SourceColumn: "a" });
    expect(sent({ sourceColumn: "a", other: "b" })).toEqual({ sourceColumn: "a", other: "b" });
  });

  it("reads the older id as awsId", () => {
    expect(toCloudFormation(schema, { id: "a" })).toEqual({ Id: "a" });
    expect(withAwsId(schema, { id: "a" })).toEqual({ awsId: "a" });
  });

  it("names each input that is unknown, read-only or given twice, but no key of a secret", () => {
    const rules = [{ kmsKeyID: "k" }, { id: "a", Id: "b" }, new Secret({ hush: 1 })];
    const failures = checkNames(schema, { arn: "a", Policy: {}, rules });
    expect(failures.map(({ property }) => property)).toEqual([
      "Policy",
      "rules[0].kmsKeyID",
      "rules[1].Id",
      "rules[2]",
      "arn",
    ]);
    expect(failures[1]?.reason).toContain("Did you mean kmsKeyId?");
    expect(JSON.stringify(failures)).not.toContain("hush");
  });

  it("takes null for not set", () => {
    expect(withoutNulls({ a: null, b: [null, { c: null, d: 0 }] })).toEqual({ b: [{ d: 0 }] });
  });
});

describe("paths", () => {
  it.for([
    ["rules[0].not.kmsKeyId", "Rules[0].Not.KMSKeyId"],
    ["rules[*].id", "Rules[*].Id"],
    ["byName[*].kmsKeyId", "ByName[*].KMSKeyId"],
    ['byName["A.\\"b"].id', 'ByName["A.\\"b"].Id'],
    ["policy.Statement[0].lowerCase", "Policy.Statement[0].lowerCase"],
  ] as const)("maps %s both ways", ([pulumi, cloud]) => {
    expect(formatPath(pathToCloudFormation(schema, parsePath(pulumi)) ?? [])).toBe(cloud);
    expect(formatPath(pathToPulumi(schema, parsePath(cloud)))).toBe(pulumi);
  });

  it("has no path for an unknown property, and refuses a malformed one", () => {
    expect(pathToCloudFormation(schema, ["rules", 0, "nope"])).toBeUndefined();
    for (const text of ["", ".a", "a..b", "a[", "a[b]"]) expect(() => parsePath(text)).toThrow("not a property path");
  });

  it("keeps the labels of list members in a message", () => {
    expect(fieldToPulumi(schema, "Rules[By.Name].KMSKeyId")).toBe("rules[By.Name].kmsKeyId");
    expect(fieldToPulumi(schema, "Rules[#1].Id")).toBe("rules[1].id");
  });
});
