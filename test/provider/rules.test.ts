// The rules of each resource type, without the provider.

import { describe, expect, it } from "vitest";
import { TYPES_WITH_LISTED_EFFECTS } from "../../src/kinds/provider/types/effects.ts";
import type { UpstreamFunction } from "../../src/kinds/provider/types/facts.ts";
import { FINGERPRINTS } from "../../src/kinds/provider/types/fingerprints.ts";
import { TYPES_WITH_KNOWN_ARNS } from "../../src/kinds/provider/types/found.ts";
import { NAMING, rulesOf } from "../../src/kinds/provider/types/registry.ts";
import { IRREGULAR } from "../../src/kinds/provider/types/services/all.ts";
import type { JsonObject } from "../../src/model/json.ts";
import { isKnown, knownLater } from "../../src/model/values.ts";
import { needingNothing } from "./support/upstream-functions.ts";

const PLACE = { partition: "aws", account: "123456789012", region: "eu-west-1" };
const TYPES = Object.keys(NAMING);
const rules = (type: string) => rulesOf(`aws_${type}`);
const idOf = (type: string, declared: JsonObject, externalName?: string) =>
  rules(type).locate(rules(type).completeArguments(declared, { objectName: "app", externalName }), externalName, PLACE)
    ?.id;

describe("the tables of rules", () => {
  it("refuse only the types that the pinned provider lacks", () => {
    expect(TYPES.filter((type) => !rulesOf(type).refusal).length).toBeGreaterThanOrEqual(1010);
    expect(rules("mq_user").refusal).toMatch(/6\.\d+\.\d+ has no aws_mq_user/);
  });

  it("name only types that exist", () => {
    const named = [Object.keys(IRREGULAR), TYPES_WITH_LISTED_EFFECTS, TYPES_WITH_KNOWN_ARNS, [...FINGERPRINTS.keys()]];
    expect(named.flat().filter((type) => !NAMING[type])).toEqual([]);
  });

  it.each<[UpstreamFunction, string[]]>([
    ["externalName", ["id", "key", "externalName", "locate"]],
    ["diff", ["ignoreDifferences"]],
    ["injector", ["completeArguments"]],
    ["connection", ["connectionDetails"]],
  ])("have a rule, a refusal or a reason for each of upstream's %s functions", (kind, members) => {
    const open = TYPES.filter((type) => NAMING[type]?.functions?.includes(kind))
      .filter((type) => !rulesOf(type).refusal)
      .filter((type) => !members.some((member) => member in (IRREGULAR[type] ?? {})));
    expect(open.sort()).toEqual(needingNothing(kind).sort());
  });
});

describe("a resource is located", () => {
  it.each<[string, JsonObject, string | undefined]>([
    ["iam_role", {}, "app"],
    ["iam_policy", {}, "arn:aws:iam::123456789012:policy/app"],
    ["iam_policy", { path: "/team/" }, "arn:aws:iam::123456789012:policy/team/app"],
    ["kms_alias", {}, "alias/app"],
    ["s3_bucket_versioning", { bucket: "b" }, "b"],
    ["s3_bucket_versioning", { bucket: "b", expected_bucket_owner: "1" }, "b,1"],
    ["s3_bucket_acl", { bucket: "b", acl: "private" }, "b,private"],
    ["cloudwatch_event_rule", { event_bus_name: "default" }, "app"],
    ["cloudwatch_event_rule", { event_bus_name: "bus" }, "bus/app"],
    ["lambda_permission", { function_name: "f" }, undefined],
    ["route53_record", { zone_id: "Z1", name: "WWW.a.com.", type: "A", set_identifier: "eu" }, "Z1_www.a.com_A_eu"],
    ["route", { route_table_id: "rtb-1", destination_cidr_block: "0.0.0.0/0" }, "r-rtb-11080289494"],
    ["glue_catalog_database", {}, "123456789012:app"],
    ["vpc", { cidr_block: "10.0.0.0/16" }, undefined],
    ["kms_ciphertext", { key_id: "k" }, undefined],
  ])("by the id that a %s with %j would have", (type, declared, id) => {
    expect(idOf(type, declared)).toBe(id);
  });

  it("by what its create would write, even if its external name says otherwise", () => {
    expect(idOf("s3_bucket_policy", { bucket: "b" }, "my-policy")).toBe("b");
    expect(idOf("s3_bucket_policy", {}, "b")).toBe("b");
  });

  it("nowhere while its parent is unknown, even if its id lacks the parent", () => {
    const declared = { name: "s", log_group_name: knownLater("logs.Group/a") };
    expect(rules("cloudwatch_log_stream").keyOf(declared)).toBe("(known later: logs.Group/a)/s");
    expect(isKnown(idOf("cloudwatch_log_stream", declared))).toBe(false);
  });

  it.each([
    ["vpc", "vpc-1", "vpc-1"],
    ["kms_key", "arn:aws:kms:eu-west-1:1:key/1234", "1234"],
    ["lb", "arn:aws:elasticloadbalancing:eu-west-1:1:loadbalancer/app/a/1", undefined],
    ["sqs_queue", "arn:aws-cn:sqs:cn-north-1:1:jobs", "https://sqs.cn-north-1.amazonaws.com.cn/1/jobs"],
  ])("by one id when a search finds a %s", (type, arn, id = arn) => {
    expect(rules(type).locateFound(arn)).toEqual([{ id }]);
  });

  it("by several candidates where the form of its id is not known", () => {
    const found = rules("connect_queue").locateFound("arn:aws:connect:eu-west-1:1:instance/i/queue/q");
    expect(found).toContainEqual({ id: "i:q" });
    expect(found.length).toBeGreaterThan(1);
  });
});

describe("an external name is as Crossplane writes it", () => {
  it.each<[string, JsonObject, string]>([
    ["iam_policy", { id: "arn:aws:iam::123456789012:policy/a/b", name: "b", path: "/a/" }, "b"],
    ["kms_alias", { id: "alias/a", name: "alias/a" }, "a"],
    ["eks_node_group", { id: "c:n", cluster_name: "c", node_group_name: "n" }, "n"],
    ["identitystore_user", { id: "d-1/u-2", identity_store_id: "d-1" }, "u-2"],
    ["api_gateway_stage", { id: "ags-r-prod", rest_api_id: "r", stage_name: "prod" }, "r/prod"],
    ["db_instance", { id: "db-ABC", identifier: "main" }, "db-ABC"],
  ])("for a %s", (type, state, name) => {
    expect(rules(type).externalNameOf(state)).toBe(name);
    expect(idOf(type, state, name)).toBe(state.id);
  });
});

describe("a key", () => {
  const rule = { security_group_id: "sg-1", type: "ingress", from_port: 0, to_port: 0 };
  it.each<[string, JsonObject, JsonObject]>([
    [
      "security_group_rule",
      { ...rule, protocol: "all", to_port: 65535, self: true },
      { ...rule, protocol: "-1", source_security_group_id: "sg-1" },
    ],
    [
      "security_group_rule",
      { ...rule, protocol: "6", cidr_blocks: ["b", "a"] },
      { ...rule, protocol: "tcp", cidr_blocks: ["a", "b"], self: false },
    ],
    ["glue_catalog_database", { name: "d" }, { name: "d", catalog_id: "1" }],
    ["cloudwatch_event_rule", { name: "r" }, { name: "r", event_bus_name: "default" }],
    ["iam_openid_connect_provider", { url: "https://a.com/id" }, { url: "a.com/id" }],
  ])("is the same for a %s as it is declared and as it is read", (type, declared, state) => {
    expect(rules(type).keyOf(declared)).toBeDefined();
    expect(rules(type).keyOf(declared)).toBe(rules(type).keyOf(state));
  });
});

describe("a difference is ignored", () => {
  it.each([
    ["15.4", "15.10", "15.10"],
    ["15", "15.10", "15.10"],
    ["15.10", "15.4", "15.10"],
    [knownLater(), "15.4", knownLater()],
  ])("only if the live engine version is the newer: %s against %s", (declared, live, wanted) => {
    const result = rules("db_instance").ignoreDifferences?.({ engine_version: declared }, { engine_version: live });
    expect(result).toEqual({ engine_version: wanted });
  });

  it("in a parameter's apply method, unless its value changes", () => {
    const parameters = (apply_method: string, ...values: string[]) => ({
      parameter: values.map((value, at) => ({ name: `p${at}`, value, apply_method })),
    });
    const { ignoreDifferences } = rules("db_parameter_group");
    const result = ignoreDifferences?.(parameters("immediate", "1", "2"), parameters("pending-reboot", "1", "1"));
    expect(result?.parameter).toMatchObject([{ apply_method: "pending-reboot" }, { apply_method: "immediate" }]);
  });

  it("in the version that AWS adds to a policy", () => {
    const state = { policy: '{"Version":"2008-10-17","Statement":[]}' };
    expect(rules("sqs_queue").ignoreDifferences?.({ policy: '{"Statement":[]}' }, state)).toEqual(state);
  });
});

it("publishes connection details from nested lists", () => {
  const { instance_1_endpoint_1: valueIn } = rules("mq_broker").connectionDetails ?? {};
  expect(valueIn?.({ instances: [{ endpoints: ["a", "b"] }, { endpoints: ["c", "d"] }] })).toBe("d");
});

it("finishes a security group by removing only AWS's own egress rule", () => {
  const [all, theirs] = ["0.0.0.0/0", "10.0.0.0/8"].map((range) => ({ protocol: "-1", cidr_blocks: [range] }));
  expect(rules("security_group").finishCreate?.({ egress: [all ?? {}, theirs ?? {}] })).toEqual({ egress: [theirs] });
});

it.each<[string, JsonObject, JsonObject]>([
  [
    "s3_bucket_versioning",
    { versioning_configuration: [{ status: "Disabled" }] },
    { versioning_configuration: [{ status: "Enabled" }] },
  ],
  [
    "s3_bucket_ownership_controls",
    { rule: [{ object_ownership: "BucketOwnerEnforced" }] },
    { rule: [{ object_ownership: "ObjectWriter" }] },
  ],
  ["s3_bucket_notification", { eventbridge: false, queue: [] }, { queue: [{ id: "a" }] }],
  ["default_route_table", { route: [], tags_all: {} }, { route: [], tags_all: { team: "a" } }],
])("tells a %s that is as AWS leaves it from one that a person has set", (type, untouched, set) => {
  expect([untouched, set].map((state) => rules(type).isDefault?.(state))).toEqual([true, false]);
});
