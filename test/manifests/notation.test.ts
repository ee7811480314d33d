import { describe, expect, it } from "vitest";
import { resolveAddress, resolvePatterns } from "../../src/model/address.ts";
import { parseDuration } from "../../src/model/duration.ts";

describe("a Go duration", () => {
  it.each([
    ["0", 0],
    ["90s", 90_000],
    ["1h30m", 5_400_000],
    ["1.5h", 5_400_000],
    [".5s", 500],
    ["1m5ms", 60_005],
    ["2000µs", 2],
  ])("%s is %d ms", (text, milliseconds) => {
    expect(parseDuration(text)).toBe(milliseconds);
  });

  it.each(["", "10", "1d", "-5s", "5 s", " 5s", "5S", "1h30", "h", "1e3s", "1,5h", "5sec", "9999999h"])(
    "is not %j",
    (text) => {
      expect(parseDuration(text)).toBeUndefined();
    },
  );
});

describe("an address", () => {
  const [ORDERS, CARTS_A, CARTS_B] = [
    "dynamodb.Table/orders",
    "dynamodb.Table/team-a/carts",
    "dynamodb.Table/team-b/carts",
  ];
  const known = [ORDERS, CARTS_A, CARTS_B];

  it.each([
    [ORDERS, ORDERS],
    ["table/orders", ORDERS],
    ["Table/orders", ORDERS],
    ["orders", ORDERS],
    ["team-a/carts", CARTS_A],
    ["table/team-b/carts", CARTS_B],
  ])("%s names %s", (text, address) => {
    expect(resolveAddress(text, known, "here")).toBe(address);
  });

  it("in full wins over a namespaced object of the same name", () => {
    expect(resolveAddress(ORDERS, ["dynamodb.Table/team-a/orders", ORDERS], "here")).toBe(ORDERS);
  });

  it("that is ambiguous is refused, with the choices", () => {
    expect(() => resolvePatterns(["table/carts"], known, "here")).toThrow(`${CARTS_A} or ${CARTS_B}`);
  });

  it("that is misspelt or partial is refused, with a suggestion", () => {
    expect(() => resolvePatterns(["table/order"], known, "here")).toThrow('Did you mean "table/orders"?');
  });

  it.each([
    ["*", known],
    ["table/*", known],
    ["team-a/*", [CARTS_A]],
    ["c*s", [CARTS_A, CARTS_B]],
    ["dyn*", []],
    ["or.er*", []],
    ["orders*s", []],
  ])("pattern %s matches %j", (pattern, matched) => {
    expect([...resolvePatterns([pattern], known, "here")]).toEqual(matched);
  });
});
