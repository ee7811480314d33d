// The smallest input for each fault that a fuzzer has found, with the right result.

import { encode } from "@msgpack/msgpack";
import { Command } from "commander";
import { describe, expect, it } from "vitest";
import { withEngine } from "../../src/cli/flags.ts";
import { checkPatches } from "../../src/compose/patches/index.ts";
import { fits } from "../../src/engine/review/known-later.ts";
import { stringsIn } from "../../src/kinds/workspace/tofu/hcl.ts";
import { parseGitSource } from "../../src/kinds/workspace/working-dir/git-source.ts";
import { SILENT } from "../../src/manifests/diagnostic.ts";
import { fill, partsOf } from "../../src/manifests/templates.ts";
import { knownLater, knownPartsOf } from "../../src/model/values.ts";
import { isFromLaterVersion } from "../../src/operator/objects/identity.ts";
import { outputAt, templateOf, textOfOutput } from "../../src/program/tokens.ts";
import { decodeStruct, encodeStruct } from "../../src/protobuf/struct.ts";
import { PRIVATE_OUTPUT, privateOutputIn } from "../../src/pulumi/state/private-output.ts";
import { sharedLocationOf } from "../../src/stores/state-url.ts";
import { parseExport } from "../../src/stores/transfer.ts";
import { DecodingError, decodeValue, encodeValue } from "../../src/tfplugin/values.ts";
import { BASE } from "../compose/patches-support.ts";
import { read, workIn } from "../project/working-folder.ts";
import { example } from "../support/manifests.ts";

const [REF, SECRET_REF] = ["${ref:", "${secret:"];
/** Neither `String` nor `Number` can convert it. */
const OPAQUE = { toString: 1, valueOf: 1 };

describe("a template", () => {
  const filled = (text: string) =>
    fill(
      { at: [], parts: partsOf(text, [], SILENT) },
      () => undefined,
      () => 'a"b',
    );

  it.for([
    ['{"@":1}', '{"a\\"b":1}'],
    ['{"a":"@","a":1}', '{"a":"a\\"b","a":1}'],
    ['["7391000@"]', '["7391000a\\"b"]'],
  ])("escapes the secret in %s", ([text, expected]) => {
    expect(filled(text.replace("@", `${SECRET_REF}db#password}`))).toBe(expected);
  });

  it("keeps a program's text that has one sign inside another", () => {
    expect(filled(templateOf(`${REF}${SECRET_REF}a}}`, "name"))).toBe(`${REF}${SECRET_REF}a}}`);
  });

  it("refuses a program's output that would be sent as text", () => {
    const text = `${REF}${textOfOutput(outputAt("orders", ["arn"]))}}`;
    expect(() => templateOf(text, "name")).toThrow("name has an output inside the text");
  });
});

describe("a provider's value", () => {
  const text = { kind: "string" };
  const map = { kind: "map", element: text };

  it("keeps a byte order mark, and the key __proto__", () => {
    const value = { ["__proto__"]: "\ufeff".padEnd(300, "x") };
    expect(Object.entries(decodeValue(map, encodeValue(map, value)))).toEqual(Object.entries(value));
  });

  it("may leave out an attribute named constructor", () => {
    const type = { kind: "object", attributes: { constructor: { type: text } } };
    expect(decodeValue(type, encodeValue(type, {}))).toEqual({ constructor: null });
  });

  it.for([{ a: "\ud800" }, { "\ud800": "a" }])("is refused if it is not Unicode: %j", (value) => {
    expect(() => encodeValue(map, value)).toThrow("is not valid Unicode");
  });

  it("that cannot be decoded is no TypeError, which would mean that the provider was not called", () => {
    const list = { kind: "list", element: text };
    expect(() => decodeValue(list, encode("a"))).toThrow(new DecodingError("the value is not a list in the reply"));
    expect(() => decodeValue(map, encode("a"))).toThrow(DecodingError);
    expect(() => decodeValue(list, Uint8Array.of(0xdd, 1, 0, 0, 0))).toThrow(DecodingError);
  });
});

it("a planned value does not fit one that has gained the key constructor", () => {
  expect(fits({ id: knownLater() }, { id: "a", constructor: "b" })).toBe(false);
});

it("a placeholder that is not closed is plain text", () => {
  const unclosed = "(known later".repeat(100_000);
  expect(knownPartsOf(`a${knownLater()}b)${unclosed}`)).toEqual(["a", `b)${unclosed}`]);
});

it("a Struct has a replacement character for half of a surrogate pair", () => {
  expect(decodeStruct(encodeStruct({ "\ud800": "😀\udc00" }))).toEqual({ "\ufffd": "😀\ufffd" });
});

it("a mapping in place of a text or a number is refused like any other wrong value", () => {
  const resource = { name: OPAQUE, base: BASE, patches: [{ fromFieldPath: OPAQUE }] };
  const refused = checkPatches({ resources: [resource, resource] }, [], "function").map(({ at }) => at.join("."));
  expect(refused).toEqual(expect.arrayContaining(["resources.1.name", "resources.0.patches.0.fromFieldPath"]));
  const exported = JSON.stringify({ kind: "evenkeel-operator-state", operator: OPAQUE });
  expect(() => parseExport(exported, "a.json")).toThrow("Cannot import a.json");
  expect(() => privateOutputIn({ [PRIVATE_OUTPUT]: JSON.stringify({ version: OPAQUE }) })).toThrow("is malformed");
  expect(isFromLaterVersion(JSON.stringify({ format: OPAQUE }))).toBe(false);
});

it("a composed resource whose apiVersion is a mapping is refused at its line", async () => {
  const [definition, composition, claim] = ["definition", "composition", "claim"].map((name) =>
    example(`compositions/${name}.yaml`),
  );
  const damaged = composition.replace("dynamodb.aws.upbound.io/v1beta2", JSON.stringify(OPAQUE));
  workIn({ "definition.yaml": definition, "composition.yaml": damaged, "claim.yaml": claim });
  const { names, messages } = await read({ file: ["."], compose: true, offline: true });
  expect([names, messages.join("\n")]).toEqual([
    undefined,
    expect.stringMatching(/apiVersion: is required, as text .*composition.yaml:\d+/),
  ]);
});

it("a rate limit must be finite", () => {
  const { parseArg } = withEngine(new Command()).options.find(({ long }) => long === "--rate-limit");
  expect(() => parseArg(`dynamodb=${"9".repeat(400)}/s`)).toThrow("Give service");
});

it("no part of a password is quoted as the name of a URL's parameter", () => {
  expect(() => sharedLocationOf("dynamodb://states/prod?endpoint=http://a:b&hunter2@127.0.0.1")).toThrow(
    /^It takes region, profile, endpoint, and no others. Write an "&" in a password as %26.$/,
  );
  expect(parseGitSource("git::https://a:b@c?hunter2&d@git.test/a")).toBe(
    'seems to have a "?" in its password. Write it as %3F.',
  );
});

it.for(["git::", `git::${"//a".repeat(100_000)}\nb`])("a Git source needs a URL on one line: %#", (address) => {
  expect(parseGitSource(address)).toContain("has no URL, or has a line break");
});

it("a heredoc may have a marker of any length", () => {
  const marker = "A".repeat(100_000);
  expect(stringsIn(`a = <<${marker}\ntext\n${marker}\nb = "more"`)).toEqual(["text\n", "more"]);
});
