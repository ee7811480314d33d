import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { Accounts } from "../../src/aws/accounts.ts";
import type { Caller } from "../../src/model/api.ts";
import { systemClock } from "../../src/model/clock.ts";
import { type FunctionContext, getSchema, invoke } from "../../src/pulumi/functions/index.ts";
import { type PropertyMap, Secret, UNKNOWN } from "../../src/pulumi/values.ts";
import { schemaOf, shown, TEXT } from "./names/schemas.ts";

const CONTEXT: FunctionContext = {
  region: "cn-north-1",
  accountId: async () => "123456789012",
  schemaOf: async (typeName) =>
    schemaOf(typeName, { Id: TEXT, VPCId: TEXT }, { primaryIdentifier: ["/properties/VPCId", "/properties/Id"] }),
  read: async (typeName, identifier) =>
    typeName === "AWS::EC2::VPCCidrBlock" && identifier === "v|a" ? { Id: "a", VPCId: "v" } : undefined,
  withAws: () => Promise.reject(new Error("no call was expected")),
};
const GET = "aws-native:ec2:getVpcCidrBlock";
const index = (name: string, args: PropertyMap = {}, context = CONTEXT) =>
  invoke(`aws-native:index:${name}`, args, context);

/** The sandbox has neither EC2's own API nor SSM's. */
async function answering(replyTo: (body: string) => string): Promise<FunctionContext> {
  const server = createServer(async (request, response) => response.end(replyTo(await text(request))));
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const accounts = new Accounts({
    clock: systemClock,
    endpointUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    credentials: { accessKeyId: "test", secretAccessKey: "test" },
  });
  onTestFinished(() => {
    accounts.close();
    server.close();
  });
  const caller: Caller = { signal: new AbortController().signal, idle: (work) => work, read: (_, send) => send() };
  return { ...CONTEXT, withAws: (work) => work({ aws: accounts.of(), caller }) };
}

describe("a type's get function", () => {
  it("reads by the parts of the identifier, in the schema's order", async () => {
    expect((await invoke(GET, { id: "a", vpcId: "v" }, CONTEXT)).result).toEqual({ id: "a", vpcId: "v" });
  });

  it("keeps a secret argument out of its result and its errors", async () => {
    const { result } = await invoke(GET, { id: new Secret("a"), vpcId: "v" }, CONTEXT);
    expect(shown(result.id)).toEqual({ secret: "a" });
    await expect(invoke(GET, { id: new Secret("b"), vpcId: "v" }, CONTEXT)).rejects.toThrow(
      'vpcId "v" and id [secret]',
    );
  });

  it("names a missing or extra argument, and waits for an unknown one", async () => {
    expect((await invoke(GET, { id: "a" }, CONTEXT)).failures).toMatchObject([{ property: "vpcId" }]);
    expect((await invoke(GET, { name: "a" }, CONTEXT)).failures).toMatchObject([{ property: "name" }]);
    expect(await invoke(GET, { id: UNKNOWN }, CONTEXT)).toEqual({ result: {}, failures: [] });
  });
});

describe("the package's own functions", () => {
  it.for([
    ["getAccountId", { accountId: "123456789012" }],
    ["getRegion", { region: "cn-north-1" }],
    ["getPartition", { partition: "aws-cn", dnsSuffix: "amazonaws.com.cn" }],
    ["getUrlSuffix", { urlSuffix: "amazonaws.com.cn" }],
  ] as const)("answers %s", async ([name, expected]) => {
    expect((await index(name)).result).toEqual(expected);
  });

  it("names one that it does not serve", async () => {
    await expect(index("getFuture")).rejects.toThrow("aws-native:index:getFuture");
  });

  it.for([
    ["192.168.0.77/24", 5, ["192.168.0.0/27", "192.168.0.32/27"]],
    ["2001:db8:0:ff00::/56", 64, ["2001:db8:0:ff00::/64", "2001:db8:0:ff01::/64"]],
  ] as const)("splits %s", async ([ipBlock, cidrBits, subnets]) => {
    expect((await index("cidr", { ipBlock, cidrBits, count: 2 })).result).toEqual({ subnets });
  });

  it.for([{ ipBlock: "10.0.0.0" }, { ipBlock: "10.0.0.0/33" }, { count: 3 }, { count: 0 }, { cidrBits: 9 }])(
    "refuses to split with %j",
    async (wrong) => {
      const { failures } = await index("cidr", { ipBlock: "10.0.0.0/24", cidrBits: 7, count: 2, ...wrong });
      expect(failures.map(({ property }) => property)).toEqual(Object.keys(wrong));
    },
  );

  it("lists the region's zones", async () => {
    const context = await answering((body) => {
      const zone = `<item><zoneName>${new URLSearchParams(body).get("Filter.1.Value.1")}a</zoneName></item>`;
      return `<DescribeAvailabilityZonesResponse><availabilityZoneInfo>${zone}</availabilityZoneInfo></DescribeAvailabilityZonesResponse>`;
    });
    expect((await index("getAzs", {}, context)).result).toEqual({ azs: ["cn-north-1a"] });
  });

  it("reads a parameter only as the type that it has", async () => {
    const context = await answering((body) =>
      JSON.stringify({ Parameter: { Type: "StringList", Value: `${JSON.parse(body).Name},b` } }),
    );
    expect((await index("getSsmParameterList", { name: "a" }, context)).result).toEqual({ value: ["a", "b"] });
    await expect(index("getSsmParameterString", { name: "a" }, context)).rejects.toThrow('"a" is not a String.');
  });

  it("finds an export on a later page", async () => {
    const context = await answering((body) => {
      const page = body.includes("NextToken=t")
        ? "<Exports><member><Name>n</Name><Value>007</Value></member></Exports>"
        : "<Exports/><NextToken>t</NextToken>";
      return `<ListExportsResponse><ListExportsResult>${page}</ListExportsResult></ListExportsResponse>`;
    });
    expect((await index("importValue", { name: "n" }, context)).result).toEqual({ value: "007" });
    await expect(index("importValue", { name: "other" }, context)).rejects.toThrow('exports "other"');
  });
});

it("gives pulumi import each type's inputs, with no configuration", () => {
  const { inputProperties } = JSON.parse(getSchema()).resources["aws-native:dynamodb:Table"];
  expect(inputProperties).toHaveProperty("sseSpecification");
  expect(inputProperties).not.toHaveProperty("arn");
}, 30_000);
