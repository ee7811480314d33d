import { describe, expect, it } from "vitest";
import { compileSchema } from "../../../src/kinds/cloudcontrol/schema/type-schema.ts";
import { knownLater } from "../../../src/model/values.ts";
import { drift, list, object, text } from "./widget.ts";

const typeWith = (properties: object, more: object = {}) => compileSchema({ typeName: "A::B::C", properties, ...more });
const number = { type: "number" };
const ordered = (more: object = {}) => list(text, { insertionOrder: true, ...more });
const described = (description: string, type = "string") => ({ type, description });
const GROUP = "arn:aws:logs:eu-west-1:111111111111:log-group:app";
const FUNCTION = "arn:aws:lambda:eu-west-1:111111111111:function:app";
const pem = (body: string) => `-----BEGIN CERTIFICATE-----\n${body}\n-----END CERTIFICATE-----`;
const selector = object({ Events: { enum: ["All"] }, Management: { type: "boolean" }, Resources: list(text) });
const condition = object({ Gte: number, GreaterThanOrEqual: number, GreaterThan: number });

describe("a value that reads back in another form", () => {
  it.each<[string, object, unknown, unknown, unknown]>([
    ["Cidr", text, "10.0.0.5/24", "10.0.0.0/24", "10.0.0.6/24"],
    ["Cidr", text, "10.0.0.5", "10.0.0.5/32", "10.0.0.4/31"],
    ["Cidr", text, "2001:0DB8:0:0::/64", "2001:db8::/64", "2001:db8:0:1::/64"],
    ["Protocol", text, "6", "TCP", "udp"],
    ["PortRange", text, "80-80", "80", "80-81"],
    ["StartTime", text, "3:00", "03:00:00", "03:00:01"],
    ["StartDate", text, "2026-01-01", "2026-01-01T01:00:00+01:00", "2026-01-01T01:00:00Z"],
    ["Timestamp", number, 1767225600, 1767225600000, 1767225601000],
    ["Schedule", text, "rate(60 minutes)", "rate(1 hour)", "rate(1 day)"],
    ["Duration", text, "PT90M", "PT1H30M", "P90M"],
    ["HostName", text, "*.Example.com", "\\052.example.com.", "a.example.com"],
    ["Target", text, "Mail.Example.com", "mail.example.com.", "mail.example.org."],
    ["Owner", text, "111111111111", "arn:aws:iam::111111111111:root", "arn:aws:iam::222222222222:root"],
    ["LogGroup", text, GROUP, `${GROUP}:*`, `${GROUP}2:*`],
    ["Function", text, FUNCTION, `${FUNCTION}:$LATEST`, `${FUNCTION}:2`],
    ["Url", text, "https://example.com", "https://example.com/", "https://example.com/a"],
    ["Certificate", text, pem("ab\ncd"), pem("abcd"), pem("abce")],
    ["Script", text, "a\r\nb", "a\nb\n", "ab"],
    ["AccessString", text, "on ~* +@read", "on ~* -@all +@read", "on ~* +@read -@all"],
    ["ZoneId", text, "Z1", "/hostedzone/Z1", "/hostedzone/Z2"],
    ["KafkaVersion", text, "3.x", "3.6.1", "30.1"],
    ["Version", text, "1.1", "1.1.4", "1.10"],
    ["Cost", text, "1", "1.0", "1.01"],
    ["Rate", number, 0.1, Math.fround(0.1), 0.1001],
    ["Plugin", { enum: ["test-decoding"] }, "test-decoding", "test_decoding", "pglogical"],
    ["State", described("Valid values: ENABLED | DISABLED"), "Enabled", "ENABLED", "DISABLED"],
    ["Content", text, "a: [1]", '{"a":[1]}', '{"a":[2]}'],
    ["Wait", described("How long. The default is 300 seconds.", "integer"), 300, undefined, 30],
    ["Attributes", ordered({ uniqueItems: true }), ["b", "a"], ["a", "b"], ["a", "b", "c"]],
    ["SubnetIds", ordered(), ["b", "a"], ["a", "b"], ["a"]],
    ["Selectors", list(selector), [], [{ Events: "All", Management: true, Resources: [] }], [{ Resources: ["a"] }]],
    ["Condition", condition, { Gte: 4 }, { GreaterThanOrEqual: 4 }, { GreaterThan: 4 }],
    ["Condition", condition, { Gte: 4 }, { GreaterThanOrEqual: 4 }, { GreaterThanOrEqual: 5 }],
  ])("is not drift: %s %j %j", async (name, property, declared, same, other) => {
    const schema = typeWith({ [name]: property });
    const drifts = async (live: unknown) => (await drift({ [name]: declared }, { [name]: live }, { schema })).length;
    expect([await drifts(same), await drifts(other)]).toEqual([0, 1]);
  });

  it.each<[string, object, unknown, unknown]>([
    ["IndexDocument", text, "Index.html", "index.html"],
    ["Issuer", text, "https://login.example.com/", "https://login.example.com"],
    ["AllowedOrigins", list(text), ["https://example.com"], ["https://example.com/"]],
    ["CallbackURLs", list(text), ["https://example.com"], ["https://example.com/"]],
    ["Url", text, "https://example.com?token=aB", "https://example.com?token=ab"],
    ["EventType", text, "order-placed", "order_placed"],
    ["PublishAuthModes", list(object({ AuthType: { enum: ["AWS_IAM", "API_KEY"] } })), [], [{ AuthType: "API_KEY" }]],
    ["Selectors", list(selector), [], [{ Events: "All", Management: false, Resources: [] }]],
    ["Prefix", text, "s3://bucket/logs", "s3://bucket/logs/"],
    ["Wait", described("The default is 300 for TCP, and 30 otherwise.", "integer"), 300, undefined],
    ["Wait", described("The default is 300. In a VPC the default is 30.", "integer"), 300, undefined],
    ["PathParameterValues", ordered({ uniqueItems: true }), ["b", "a"], ["a", "b"]],
    ["SubnetIds", ordered({ description: "In the order of the addresses." }), ["b", "a"], ["a", "b"]],
  ])("is drift where the form has a meaning: %s %j", async (name, property, declared, live) => {
    expect(await drift({ [name]: declared }, { [name]: live }, { schema: typeWith({ [name]: property }) })).toEqual([
      name,
    ]);
  });

  it("may be a write-only list of settings, among all the others", async () => {
    const Settings = list(object({ Space: text, Option: text, Value: text }));
    const schema = typeWith({ Settings }, { writeOnlyProperties: ["/properties/Settings"] });
    const setting = (Option: string, Value: string) => ({ Space: "a", Option, Value });
    const drifts = (Value: string) =>
      drift({ Settings: [setting("x", "1")] }, { Settings: [setting("y", "1"), setting("x", Value)] }, { schema });
    expect([await drifts("1"), await drifts("2")]).toEqual([[], ["Settings"]]);
  });
});

describe("validation", () => {
  const schema = typeWith({ Key: { ...text, pattern: "^[a-z]+$" }, Subnets: list(text, { uniqueItems: true }) });
  const faults = (state: object) => schema.validate({ ...state }, { complete: true }).length;

  it("lets a pattern's end match before one final line break, as Java does", () => {
    expect(["a\n", "a\n\n", "a\nb"].map((Key) => faults({ Key }))).toEqual([0, 1, 1]);
  });

  it("does not take two values that are not known yet for duplicates", () => {
    expect([knownLater(), "a"].map((subnet) => faults({ Subnets: [subnet, subnet] }))).toEqual([0, 1]);
  });
});
