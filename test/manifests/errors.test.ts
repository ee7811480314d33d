import { describe, expect, it } from "vitest";
import { load, loadSources, ORDERS } from "./load.ts";

const annotated = (annotation: string) => ORDERS.replace("spec:", `  annotations:\n    ${annotation}\nspec:`);
const withField = (field: string) => `${ORDERS}    ${field}\n`;

describe("an error names the file, the line, the field and the remedy", () => {
  it.each([
    ["a misspelt field", withField("streamEnable: true"), 13, "spec.forProvider.streamEnable", '"streamEnabled"'],
    ["a field in snake case", withField("table_class: STANDARD"), 13, "spec.forProvider.table_class", '"tableClass"'],
    ["a misspelt nested field", withField("ttl:\n      enabld: true"), 14, "spec.forProvider.ttl.enabld", '"enabled"'],
    [
      "a misspelt value",
      ORDERS.replace("REQUEST", "REQEST"),
      12,
      "spec.forProvider.billingMode",
      "mean PAY_PER_REQUEST",
    ],
    ["a value in lower case", ORDERS.replace("type: N", "type: n"), 11, "spec.forProvider.attribute[0].type", "mean N"],
    ["a misspelt kind", ORDERS.replace("Table", "Tabel"), 2, "kind", '"Table"'],
    ["a misspelt group", ORDERS.replace("dynamodb", "dynamdb"), 1, "apiVersion", '"dynamodb.aws.upbound.io/v1beta2"'],
    ["an unknown version", ORDERS.replace("v1beta2", "v1"), 1, "apiVersion", "dynamodb.aws.upbound.io/v1beta2"],
    [
      "a misspelt annotation",
      annotated('evenkeel.dev/protcet: "true"'),
      6,
      'metadata.annotations["evenkeel.dev/protcet"]',
      '"evenkeel.dev/protect"',
    ],
    [
      "a control that is not true or false",
      annotated("evenkeel.dev/protect: yes"),
      6,
      'metadata.annotations["evenkeel.dev/protect"]',
      '"true"',
    ],
    [
      "a field at the wrong depth",
      withField("deletionPolicy: Orphan"),
      13,
      "spec.forProvider.deletionPolicy",
      "one level up",
    ],
    [
      "a tag that would be lost",
      withField("tags:\n      __proto__: a"),
      14,
      "spec.forProvider.tags.__proto__",
      "another key",
    ],
    [
      "a label that would be lost",
      ORDERS.replace("spec:", "  labels:\n    __proto__: a\nspec:"),
      6,
      "metadata.labels.__proto__",
      "another key",
    ],
    [
      "a selector that would lose a label, in a block that is a list",
      withField("serverSideEncryption:\n      - kmsKeyArnSelector:\n          matchLabels: { __proto__: a }").replace(
        "v1beta2",
        "v1beta1",
      ),
      15,
      "spec.forProvider.serverSideEncryption[0].kmsKeyArnSelector.matchLabels.__proto__",
      "another key",
    ],
    ["a number as a tag", withField("tags:\n      version: 1.10"), 14, "spec.forProvider.tags.version", "in quotes"],
    [
      "a block of another version",
      withField("ttl:\n      - enabled: false"),
      13,
      "spec.forProvider.ttl",
      'remove the "- "',
    ],
    ["a missing field", ORDERS.replace(/ +region.*\n/, ""), 6, "spec.forProvider.region", "required"],
  ])("for %s", (_name, text, line, field, remedy) => {
    expect(load(text).diagnostics).toEqual([
      { severity: "error", file: "a.yaml", line, field, message: expect.stringContaining(remedy) },
    ]);
  });

  it.each([
    ["importTable", "{ s3BucketSource: { bucket: exports } }", ".inputFormat: is required"],
    ["restoreSourceName", "old", ": needs a point in time"],
    ["restoreBackupArn", "arn", ": must be a DynamoDB backup's ARN"],
    ["restoreDateTime", "2025-01-01T00:00:00Z", ": needs restoreSourceName or restoreSourceTableArn"],
    ["restoreToLatestTime", "true", ": needs restoreSourceName or restoreSourceTableArn"],
    [
      "globalTableWitness",
      "{ regionName: us-west-2 }",
      ".regionName: needs one replica whose consistencyMode is STRONG",
    ],
  ])("for %s, when it lacks what it needs", (field, value, message) => {
    expect(load(withField(`${field}: ${value}`)).messages).toEqual([
      expect.stringContaining(`a.yaml:13: error: spec.forProvider.${field}${message}`),
    ]);
  });

  it("for a name that is declared twice", () => {
    const { messages } = loadSources(["a.yaml", "b.yaml"].map((file) => ({ file, text: ORDERS })));
    expect(messages).toEqual([expect.stringMatching(/^b\.yaml:4: error: metadata\.name: .*a\.yaml:1/)]);
  });

  it("for a key that is given twice", () => {
    expect(load(withField("region: us-east-1")).messages).toEqual([
      expect.stringMatching(/^a\.yaml:13: error: .*duplicate/),
    ]);
  });
});

describe("errors come all at once", () => {
  it("across fields, documents and files", () => {
    const { diagnostics } = loadSources([
      {
        file: "a.yaml",
        text: `${withField("tableClas: STANDARD").replace("type: N", "type: X")}---\n${ORDERS.replace("Table", "Tabel")}`,
      },
      { file: "b.yaml", text: "kind: Table\n\tname: x\n" },
      { file: "c.yaml", text: withField("tag: {}") },
    ]);
    expect(diagnostics.map(({ file, line }) => `${file}:${line}`)).toEqual([
      "a.yaml:11",
      "a.yaml:13",
      "a.yaml:16",
      "b.yaml:2",
      "c.yaml:13",
    ]);
  });

  it("for a misspelt annotation beside a misspelt field", () => {
    const { diagnostics } = load(`${annotated('evenkeel.dev/protcet: "true"')}    tableClas: STANDARD\n`);
    expect(new Set(diagnostics.map(({ line }) => line))).toEqual(new Set([6, 15]));
  });
});

describe("what is not an error", () => {
  it("includes other people's kinds, which are counted", () => {
    const others =
      "---\napiVersion: apps/v1\nkind: Deployment\n---\napiVersion: kms.aws.upbound.io/v1beta1\nkind: Key\n";
    const { messages, skipped, resources } = load(ORDERS + others);
    expect([messages, Object.fromEntries(skipped), resources.length]).toEqual([[], { Deployment: 1, Key: 1 }, 1]);
  });

  it("includes a near miss of Crossplane's annotation, which gets a warning", () => {
    expect(load(annotated("crossplane.io/externalname: other")).messages).toEqual([
      expect.stringMatching(/^a\.yaml:6: warning: .*"crossplane\.io\/external-name"/),
    ]);
  });
});

describe("a key with no value is not silently dropped", () => {
  it.each([
    ["protect", annotated("evenkeel.dev/protect:"), "error", 6],
    ["a tag", withField("tags:\n      team:"), expect.any(String), 14],
  ])("when it is %s", (_name, text, severity, line) => {
    expect(load(text).diagnostics).toMatchObject([{ severity, line }]);
  });
});
