import { describe, expect, it } from "vitest";
import { namePropertyOf, withAutoName, withDefaultTags } from "../../../src/pulumi/names/index.ts";
import { Secret, UNKNOWN } from "../../../src/pulumi/values.ts";
import { schemaOf, shown, TEXT } from "./schemas.ts";

const REQUEST = { name: "orders", olds: {}, news: {}, seed: "seed" };
const limited = (limits: object) => schemaOf("AWS::Test::Thing", { Name: { ...TEXT, ...limits } });

describe("automatic names", () => {
  it.for([
    [{ Name: TEXT, ScalingPolicyName: TEXT }, "name"],
    [{ PolicyName: TEXT, ScalingPolicyName: TEXT }, "scalingPolicyName"],
    [{ PolicyName: TEXT, GroupName: TEXT }, "policyName"],
    [{ Name: { ...TEXT, enum: ["a"] }, GroupName: TEXT }, undefined],
  ] as const)("chooses among %j", ([properties, expected]) => {
    expect(namePropertyOf(schemaOf("AWS::Test::ScalingPolicy", properties))?.name).toBe(expected);
  });

  it("prefers the program's name, then the earlier one, and else follows the seed", () => {
    const nameOf = (request: object) => withAutoName(limited({}), { ...REQUEST, ...request }).name;
    expect(nameOf({ news: { name: UNKNOWN }, olds: { name: "old" } })).toBe(UNKNOWN);
    expect(nameOf({ olds: { name: "old" } })).toBe("old");
    expect(nameOf({})).toBe(nameOf({}));
    expect(nameOf({})).not.toBe(nameOf({ seed: "other" }));
  });

  it.for([
    [{}, undefined, /^orders-[\da-f]{7}$/],
    [{ maxLength: 9 }, undefined, /^orders-[\da-f]{2}$/],
    [{ minLength: 20 }, undefined, /^orders-[\da-f]{13}$/],
    [{}, { randomSuffixMinLength: 10 }, /^orders-[\da-f]{10}$/],
    [{ maxLength: 7 }, { autoTrim: true, randomSuffixMinLength: 2 }, /^orrs-[\da-f]{2}$/],
  ] as const)("fits %j with %j", ([limits, autoNaming, form]) => {
    expect(withAutoName(limited(limits), { ...REQUEST, autoNaming }).name).toMatch(form);
  });

  it("says what to set when no name fits, by a limit that the schema lacks too", () => {
    const role = schemaOf("AWS::IAM::Role", { RoleName: TEXT });
    expect(() => withAutoName(role, { ...REQUEST, name: "x".repeat(63) })).toThrow("Set roleName, or set autoTrim");
  });

  it.for([
    ["propose", "shop", "shop.fifo"],
    ["propose", "shop.fifo", "shop.fifo"],
    ["enforce", "shop", "shop"],
    ["disable", "", undefined],
  ] as const)("follows pulumi:autonaming, which says to %s %j, for a new resource only", ([mode, name, expected]) => {
    const queue = schemaOf("AWS::SQS::Queue", { QueueName: TEXT });
    const request = { ...REQUEST, news: { fifoQueue: true }, naming: { mode, name } };
    expect(withAutoName(queue, request).queueName).toBe(expected);
    expect(withAutoName(queue, { ...request, olds: { queueName: "old" } }).queueName).toBe("old");
    expect(() => withAutoName(queue, { ...request, autoNaming: {} })).toThrow("Remove one of them");
  });

  it("ends a FIFO queue's name as SQS demands", () => {
    const queue = schemaOf("AWS::SQS::Queue", { QueueName: TEXT });
    const named = withAutoName(queue, { ...REQUEST, news: { fifoQueue: true } });
    expect(named.queueName).toMatch(/^orders-[\da-f]{7}\.fifo$/);
  });
});

describe("default tags", () => {
  const DEFAULTS = { team: "a", env: "prod" };
  const PAIRS = { type: "array", items: { properties: { Key: TEXT, Value: TEXT } } };
  const pairs = schemaOf("AWS::Test::Thing", { Tags: PAIRS });

  it("appends those that a list lacks, in order of key", () => {
    const own = { key: "team", value: "b" };
    expect(withDefaultTags(pairs, { tags: [own] }, DEFAULTS).tags).toEqual([own, { key: "env", value: "prod" }]);
    expect(withDefaultTags(pairs, {}, DEFAULTS).tags).toMatchObject([{ key: "env" }, { key: "team" }]);
  });

  it("merges into a map under the schema's own name, and keeps it secret", () => {
    const tagging = { tagProperty: "/properties/PoolTags" };
    const map = schemaOf("AWS::Test::Thing", { PoolTags: { patternProperties: { ".*": TEXT } } }, { tagging });
    const merged = withDefaultTags(map, { poolTags: new Secret({ team: "b" }) }, DEFAULTS);
    expect(shown(merged)).toEqual({ poolTags: { secret: { team: "b", env: "prod" } } });
  });

  it("leaves unknown, untyped and nested tags alone", () => {
    expect(withDefaultTags(pairs, { tags: UNKNOWN }, DEFAULTS)).toEqual({ tags: UNKNOWN });
    for (const Tags of [{ type: "object" }, { properties: { Items: PAIRS } }]) {
      expect(withDefaultTags(schemaOf("AWS::Test::Thing", { Tags }), {}, DEFAULTS)).toEqual({});
    }
  });
});
