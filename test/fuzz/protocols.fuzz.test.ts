// What Pulumi, composition functions and the AWS provider send.

import fc from "fast-check";
import protobuf from "protobufjs";
import { describe, expect, it } from "vitest";
import ROUTES from "../../src/kinds/provider/generated/routes.json" with { type: "json" };
import { callOf } from "../../src/kinds/provider/proxy/request.ts";
import { canonicalJson } from "../../src/model/json.ts";
import { UserError } from "../../src/model/user-error.ts";
import { decodeStruct, encodeStruct } from "../../src/protobuf/struct.ts";
import { formatPath, parsePath } from "../../src/pulumi/names/paths.ts";
import { decodeProperties, encodeProperties } from "../../src/pulumi/protocol/properties.ts";
import { Secret, UNKNOWN } from "../../src/pulumi/values.ts";
import {
  anyKey,
  anyScalar,
  attempt,
  damagedBytes,
  damagedJson,
  damagedText,
  fuzz,
  mappingOf,
  nested,
  REFUSED,
  SECRET,
  textOf,
  unicodeText,
} from "../support/fuzz.ts";

describe("a protobuf Struct", () => {
  const struct = mappingOf(anyKey, nested(anyScalar));

  it("comes back as it was sent", () =>
    fuzz(
      200,
      fc.property(struct, (object) => {
        expect(canonicalJson(decodeStruct(encodeStruct(object)))).toBe(canonicalJson(object));
      }),
    ));

  it("is read as it is written by Google's own definition", () => {
    const Struct = protobuf.Root.fromJSON(protobuf.common.get("google/protobuf/struct.proto")).lookupType("Struct");
    const fieldsOf = (object) => ({
      fields: Object.fromEntries(Object.entries(object).map(([key, one]) => [key, valueIn(one)])),
    });
    const valueIn = (value) => {
      if (value === null) return { nullValue: 0 };
      if (Array.isArray(value)) return { listValue: { values: value.map(valueIn) } };
      if (typeof value === "object") return { structValue: fieldsOf(value) };
      return { [typeof value === "boolean" ? "boolValue" : `${typeof value}Value`]: value };
    };
    return fuzz(
      100,
      fc.property(struct, (object) => {
        expect(canonicalJson(decodeStruct(Struct.encode(fieldsOf(object)).finish()))).toBe(canonicalJson(object));
      }),
    );
  });

  it("that is damaged is refused, or is JSON that comes back the same", () =>
    fuzz(
      300,
      fc.property(damagedBytes(struct.map(encodeStruct)), (bytes) => {
        const object = attempt(() => decodeStruct(bytes), Error);
        if (object === REFUSED) return;
        const strictly = (_, one) =>
          one === undefined || (typeof one === "number" && !Number.isFinite(one)) ? "not JSON" : one;
        const again = decodeStruct(encodeStruct(JSON.parse(JSON.stringify(object))));
        expect(JSON.stringify(again)).toBe(JSON.stringify(object, strictly));
      }),
    ));
});

describe("Pulumi's", () => {
  const secret = nested(anyScalar).map((value) => new Secret({ [SECRET]: value }));
  const properties = mappingOf(anyKey, nested(fc.oneof(anyScalar, secret, fc.constant(UNKNOWN))));
  const shown = (value) =>
    canonicalJson(
      JSON.parse(
        JSON.stringify(value, (_, one) =>
          one instanceof Secret ? ["secret", one.reveal()] : one === UNKNOWN ? "unknown" : one,
        ),
      ),
    );

  it("properties come back with their secrets and their unknowns", () =>
    fuzz(
      150,
      fc.property(properties, (map) => {
        expect(shown(decodeProperties(encodeProperties(map)))).toBe(shown(map));
      }),
    ));

  it("properties with a damaged special value are refused without a secret's keys, or can be sent back", () => {
    const inner = fc.constantFrom(1, UNKNOWN, new Secret("text")).map((value) => new Secret({ [SECRET]: value }));
    const onTheWire = inner.map((password) => decodeStruct(encodeProperties({ password })));
    // Without its signature, what it holds is no secret.
    const isSecret = ({ password }) =>
      JSON.stringify(password ?? null).startsWith('{"4dabf18193072939515e22adb298388d":"1b47');
    const damaged = damagedJson(onTheWire)
      .filter((object) => isSecret(object) && !JSON.stringify(object).includes("[[["))
      .map(({ password }) => ({ password }));
    return fuzz(
      150,
      fc.property(damaged, (object) => {
        const map = attempt(() => decodeProperties(encodeStruct(object)), UserError);
        if (map !== REFUSED)
          expect([map.password instanceof Secret, shown(decodeProperties(encodeProperties(map)))]).toEqual([
            true,
            shown(map),
          ]);
      }),
    );
  });

  // Pulumi's syntax cannot tell a backslash at the end of a key from an escaped quotation mark.
  const path = fc.array(
    fc.oneof(
      anyKey.filter((key) => !key.endsWith("\\")),
      fc.nat(),
      fc.constant("*"),
    ),
    { minLength: 1, maxLength: 4 },
  );

  it("property paths are read back as they are written", () =>
    fuzz(
      300,
      fc.property(path, (keys) => {
        expect(parsePath(formatPath(keys))).toEqual(keys);
      }),
    ));

  it("property paths that are damaged are refused, or have lost none of their letters", () =>
    fuzz(
      300,
      fc.property(damagedText(fc.constantFrom("tags[0].key", 'map["a.\\"b"][*].c'), [...'.[]"\\*']), (text) => {
        const letters = (one: string) => one.replace(/[^a-z]/g, "");
        const keys = attempt(() => parsePath(text), UserError);
        if (keys !== REFUSED)
          expect(letters(keys.filter((key) => typeof key === "string").join(""))).toBe(letters(text));
      }),
    ));
});

describe("the provider's request", () => {
  const send = (sdkPackage: string, method: string, path: string, headers = {}, body = "") =>
    callOf(
      {
        method,
        path,
        hostname: "s3.eu-west-1.amazonaws.com",
        headers: { "user-agent": `sdk api/${sdkPackage}#1`, ...headers },
        body: Buffer.from(body),
      },
      "eu-west-1",
    );
  const actions = fc.constantFrom(
    ["GetItem", false],
    ["DescribeVpcs", false],
    ["DeleteTable", true],
    ["Listen", true],
    ["PutGetter", true],
  );

  it("is named by its action in each RPC protocol, whatever its parameters hold", () =>
    fuzz(
      200,
      fc.asyncProperty(
        actions,
        textOf(["Action", "=", "&", "GetItem", "."]),
        fc.nat(2),
        async ([action, isWrite], value, protocol) => {
          const form = new URLSearchParams([
            ["AAction", value],
            ["Action", action],
            ["Name", value],
          ]).toString();
          const call = await [
            () => send("dynamodb", "POST", "/", { "x-amz-target": `a.b.${action}` }, form),
            () =>
              send("cloudwatch", "POST", `/service/a/operation/${action}`, { "smithy-protocol": "rpc-v2-cbor" }, value),
            () => send("ec2", "POST", "/", { "content-type": "application/x-www-form-urlencoded" }, form),
          ][protocol]();
          expect([call.action, call.isWrite]).toEqual([action, isWrite]);
        },
      ),
    ));

  const routes = Object.entries(ROUTES).flatMap(([sdkPackage, lines]) =>
    lines.map((line) => [sdkPackage, ...line.split(" ")]),
  );
  const route = fc.noBias(fc.nat(routes.length - 1)).map((at) => routes[at]);

  it("to a REST route is named by that route, and is a write unless it is known as a read", () =>
    fuzz(
      60,
      fc.asyncProperty(route, unicodeText, async ([sdkPackage, method, uri, action], name) => {
        const label = encodeURIComponent(`id-${name}`);
        const call = await send(sdkPackage, method, uri.replaceAll("{}", label).replaceAll("{+}", `${label}/${label}`));
        const alike = routes.filter((other) => other[0] === sdkPackage && other[1] === method && other[2] === uri);
        expect(alike.map((other) => other[3])).toContain(call.action);
        if (/^(Create|Put|Update|Delete|Tag|Untag)/.test(action) && method !== "GET") expect(call.isWrite).toBe(true);
      }),
    ));

  it("that fits no route is a write, unless its method only reads", () =>
    fuzz(
      100,
      fc.asyncProperty(
        fc.constantFrom("lambda", "", "other"),
        fc.constantFrom("GET", "PUT", "DELETE"),
        textOf([..."/?&=%.a", "x-id=Get"]),
        async (sdkPackage, method, path) => {
          expect((await send(sdkPackage, method, `/${path}`)).isWrite).toBe(method !== "GET");
        },
      ),
    ));
});
